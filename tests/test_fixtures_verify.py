"""`verify` fails for every break that `check` refuses in the data, and for none that it accepts."""

import shutil

import pytest
from golden_support import CONFIG, CRATE, advance, assert_verifies, contents, generations, start, update, verify
from support import guard, proto

WIRE = 'level = "wire"'
TONE = "message Crate { Tone tone = 1; } enum Tone { NONE = 0; RED = 1; BLUE = 2; }"
NESTED = "message Crate { Lid lid = 1; } message Lid { int32 width = 1; }"


def old(body):
    return {"depot.proto": proto(body, "proto2")}


def allow(rule, symbol, change=None):
    return f"\n// proto-guard: allow {rule} {symbol} {change or ''} -- agreed\n"


@pytest.mark.parametrize(
    ("before", "after", "said"),
    [
        (CRATE, CRATE.replace("int64", "int32"), "it records qty: 5000000001, today's schema reads qty: 705032705"),
        (CRATE, CRATE.replace("int64", "string"), "depot.Crate.qty"),
        (CRATE, "message Crate { int64 qty = 1; }", "depot.Crate.tag"),
        (CRATE.replace("int64", "string"), "message Crate { string qty = 2; string tag = 1; }", "swapped"),
        (CRATE.replace("int64", "int32"), CRATE, "the past schema reads qty: 705032705"),
        (CRATE, "message Crate { oneof way { int64 qty = 1; string tag = 2; } }", "reads no qty"),
        (CRATE.replace("string", "bytes"), CRATE, "depot.Crate.tag"),
        (TONE, TONE.replace("RED = 1; BLUE = 2", "RED = 2; BLUE = 1"), "depot.Tone.RED"),
        (NESTED, NESTED.replace("int32", "sint32"), "depot.Lid.width"),
        (NESTED, NESTED.replace("Lid lid", "Cap lid") + "message Cap { string width = 1; }", "depot.Crate.lid"),
        (old("message Crate { }"), old("message Crate { required int32 qty = 1; }"), "required qty is missing"),
        (
            old("message Crate { optional int32 qty = 1; }"),
            old("message Crate { optional int32 qty = 1 [default = 2]; }"),
            "default",
        ),
        (
            old("message Crate { extensions 9; } extend Crate { optional int32 toll = 9; }"),
            old("message Crate { extensions 9; } extend Crate { optional string toll = 9; }"),
            "depot.toll",
        ),
        (
            old("message Crate { required Tone tone = 1; } enum Tone { RED = 1; }"),
            old("message Crate { required Tone tone = 1; } enum Tone { RED = 1; BLUE = 2; }"),
            "depot.Tone.BLUE",
        ),
    ],
)
def test_break_committed_past_the_hook_fails_after_update(repo, before, after, said):
    start(repo, before, WIRE)
    advance(repo, after)
    result = verify(repo)
    assert result.code == 1 and said in result.out and ".binpb" in result.out and "fix:" in result.out
    assert repo.guard("fixtures", "retire", "--reason", "nothing was stored").code == 0
    assert_verifies(repo)


NARROWED = allow("field-type-changed", "depot.Crate.qty", "int64 -> int32") + CRATE.replace("int64", "int32")
ACCEPTED = {
    "renamed at wire": (WIRE, CRATE, CRATE.replace("qty", "amount")),
    "deleted and reserved": (WIRE, CRATE, "message Crate { int64 qty = 1; reserved 2; }"),
    "widened for new readers": (f'{WIRE}\nreaders = "new"', CRATE.replace("int64", "int32"), CRATE),
    "narrowed for old readers": (f'{WIRE}\nreaders = "old"', CRATE, CRATE.replace("int64", "int32")),
    "rule off": ('[rules]\nfield-type-changed = "off"', CRATE, CRATE.replace("int64", "string")),
    "rule warns": ('[rules]\nfield-deleted = "warning"', CRATE, "message Crate { }"),
    "override": (f'[[override]]\npaths = ["depot.proto"]\n{WIRE}', CRATE, CRATE.replace("qty", "amount")),
    "waived in settings": (
        '[[allow]]\nrule = "field-deleted"\nsymbol = "depot.Crate.tag"\nreason = "unused"',
        CRATE,
        "message Crate { int64 qty = 1; }",
    ),
    "chain of waivers": (
        "",
        CRATE,
        NARROWED,
        NARROWED.replace("int32 qty", "string qty") + allow("field-type-changed", "depot.Crate.qty", "int32 -> string"),
    ),
    "name taken after a rename": (
        WIRE,
        CRATE,
        CRATE.replace("qty", "amount"),
        CRATE.replace("qty", "amount").replace("}", "bool qty = 3; }"),
    ),
    "waived inside an embedded type": (
        "",
        NESTED.replace("int32", "bytes"),
        NESTED.replace("int32", "string") + allow("field-type-changed", "depot.Lid.width", "bytes -> string"),
    ),
    "message deleted at wire": (WIRE, CRATE + "message Lid { message Seal { } }", CRATE),
    "message deleted with a waiver": (
        "",
        CRATE + "message Lid { message Seal { } }",
        CRATE + allow("message-deleted", "depot.Lid"),
    ),
    "type renamed": (WIRE, NESTED, NESTED.replace("Lid", "Cap")),
    "enum value retired": (WIRE, TONE, TONE.replace("BLUE = 2", "reserved 2")),
    "closed enum grows, then is required": (
        "",
        old("message Crate { repeated Tone tone = 1; } enum Tone { RED = 1; }"),
        old("message Crate { repeated Tone tone = 1; optional Tone b = 2; } enum Tone { RED = 1; BLUE = 2; }"),
        old(
            "message Crate { repeated Tone tone = 1; optional Tone b = 2; } enum Tone { RED = 1; BLUE = 2; }"
            "message Lid { required Tone tone = 1; }"
        ),
    ),
    "field became an extension": (
        WIRE,
        old("message Crate { optional int32 toll = 9; }"),
        old("message Crate { extensions 9; } extend Crate { optional int32 toll = 9; }"),
    ),
    "presence gained": (WIRE, CRATE, CRATE.replace("int64", "optional int64")),
    "became a list for new readers": (f'{WIRE}\nreaders = "new"', CRATE, CRATE.replace("string", "repeated string")),
    "file moved, then waived": (
        WIRE,
        CRATE,
        {"depot.proto": None, "yard/depot.proto": proto(CRATE, package="yard")},
        {"yard/depot.proto": proto(NARROWED.replace("depot.", "yard."), package="yard")},
    ),
    "file excluded": ("", CRATE, {"proto-guard.toml": f'exclude = ["depot.proto"]\n{CONFIG}', "depot.proto": "?"}),
}


@pytest.mark.parametrize("case", ACCEPTED)
def test_what_check_accepted_is_never_refused(repo, case):
    settings, first, *steps = ACCEPTED[case]
    start(repo, first, settings)
    for step in steps:
        repo.write({"depot.proto": proto(step)} if isinstance(step, str) else step)
        result = repo.guard("check")
        assert result.code == 0, result.out + result.err
        advance(repo, {})
        assert_verifies(repo)


def test_level_decides_whether_a_rename_fails(repo):
    start(repo, CRATE)
    advance(repo, CRATE.replace("qty", "amount"))
    assert [verify(repo, "--level", level).code for level in ("wire", "json")] == [0, 1]


@pytest.mark.parametrize("gap", ["reserved 2;", allow("field-deleted", "depot.Crate.tag")])
def test_number_that_comes_back_with_another_meaning_fails(repo, gap):
    start(repo, CRATE, WIRE)
    advance(repo, f"message Crate {{ int64 qty = 1; {gap} }}")
    assert_verifies(repo)
    advance(repo, CRATE.replace("tag", "owner") + allow("field-deleted", "depot.Crate.tag"))
    result = verify(repo)
    assert result.code == 1 and "owner reuses" in result.out


def test_earlier_name_does_not_excuse_a_renumbering(repo):
    start(repo, TONE.replace("RED", "Red").replace("BLUE", "Blue"), WIRE)
    advance(repo, TONE)
    advance(repo, TONE.replace("RED = 1; BLUE = 2", "RED = 2; BLUE = 1"))
    assert "depot.Tone.RED" in verify(repo).out


def test_swapped_type_is_compared_whole_though_samples_hold_part_of_it(repo):
    wide = " ".join(f"int32 f{number} = {number};" for number in range(1, 10))
    types = f"message Lid {{ {wide} }} message Cap {{ {wide.replace('int32 f9', 'float f9')} }}"
    start(repo, f"message Crate {{ Lid lid = 1; }} {types}", WIRE)
    advance(repo, f"message Crate {{ Cap lid = 1; }} {types}")
    assert "depot.Crate.lid" in verify(repo).out


def test_waiver_and_retirement_hide_no_later_break(repo):
    start(repo, CRATE)
    advance(repo, NARROWED.replace("tag", "label"))
    repo.guard("fixtures", "retire", "--reason", "JSON is not used")
    assert_verifies(repo)
    assert any(b"JSON is not used" in data for data in contents(repo).values())
    advance(repo, NARROWED.replace("tag", "label").replace("int32 qty", "float qty"))
    assert verify(repo).code == 1


@pytest.mark.parametrize(
    ("path", "package"), [("yard/crate.proto", "depot"), ("depot.proto", "yard"), ("v2/depot.proto", "v2")]
)
def test_break_inside_a_move_is_found(repo, path, package):
    start(repo, CRATE, WIRE)
    repo.commit({"depot.proto": None, path: proto(CRATE.replace("int64", "sint64"), package=package)})
    update(repo)
    result = verify(repo)
    assert result.code == 1 and "golden/depot/depot.Crate/" in result.out and "sint64" in result.out


def test_break_in_a_type_that_is_only_embedded_is_found(repo):
    start(repo, NESTED, fixtures='messages = ["depot.Crate"]')
    advance(repo, NESTED.replace("int32", "string"))
    result = verify(repo)
    assert result.code == 1 and "depot.Lid.width" in result.out and "golden/depot/depot.Crate/" in result.out


def test_deleted_message_orphans_its_fixtures_until_retired(repo):
    start(repo, CRATE + "message Lid { }")
    advance(repo, CRATE)
    result = verify(repo)
    assert result.code == 1 and "fixture-orphaned" in result.out and "depot.Lid" in result.out
    repo.guard("fixtures", "retire", "--reason", "never used", "depot.Lid")
    assert_verifies(repo)
    advance(repo, CRATE + "message Lid { }")
    assert_verifies(repo)


def rewrite(path, old, new):
    path.write_bytes(path.read_bytes().replace(old, new))


@pytest.mark.parametrize(
    ("harm", "kind"),
    [
        (lambda folder: rewrite(folder / "typical.binpb", b"tag", b"gat"), "altered"),
        (lambda folder: rewrite(folder / "typical.json", b"tag 2", b"tag 3"), "altered"),
        (lambda folder: rewrite(folder / "generation.json", b"TYPE_INT64", b"TYPE_INT32"), "altered"),
        (lambda folder: (folder / "generation.json").write_text("[]"), "altered"),
        (lambda folder: (folder / "lowest.binpb").unlink(), "missing"),
        (lambda folder: (folder / "generation.json").unlink(), "missing"),
        (shutil.rmtree, "missing"),
        (lambda folder: (folder / "stray.binpb").write_bytes(b""), "orphaned"),
    ],
)
def test_damage_to_a_past_generation_is_found_without_git(repo, harm, kind):
    start(repo, CRATE)
    (folder,) = generations(repo, "depot.Crate")
    advance(repo, CRATE.replace("}", "bool wet = 3; }"))
    (repo.root / ".git").rename(repo.root.parent / "history")
    assert guard(folder, "fixtures", "verify").code == 0
    harm(folder)
    result = verify(repo)
    assert result.code == 1 and f"fixture-{kind}" in result.out and folder.name in result.out


def test_deleting_a_whole_history_is_found_against_the_last_commit(repo):
    start(repo, CRATE + "message Lid { }")
    repo.write({"depot.proto": proto(CRATE)})
    shutil.rmtree(generations(repo, "depot.Lid")[0].parent)
    assert "a generation of depot.Lid is missing" in verify(repo).out


def test_prune_removes_past_generations_for_good(repo):
    start(repo, "message Crate { }")
    for body in ("int64 qty = 1;", "int64 qty = 1; string tag = 2;"):
        advance(repo, f"message Crate {{ {body} }}")
    assert repo.guard("fixtures", "prune", "--dry-run").out.count("would remove") == 2
    assert "did you mean depot.Crate?" in repo.guard("fixtures", "prune", "Crate").err
    for keep in (1, 0):
        assert repo.guard("fixtures", "prune", "--keep", keep).code == 0
        update(repo)
        left = generations(repo, "depot.Crate")
        assert len(left) == keep + 1 and all(b"qty" in (folder / "typical.json").read_bytes() for folder in left)
        assert_verifies(repo)


def test_excluded_file_may_be_deleted(repo):
    start(repo, {"lab/depot.proto": proto(CRATE), "lid.proto": proto("message Lid {}")})
    advance(repo, {"proto-guard.toml": 'exclude = ["lab/**"]\n' + repo.read("proto-guard.toml")})
    repo.write({"lab/depot.proto": None})
    assert repo.check().code == 0
    assert_verifies(repo)


def test_field_added_to_a_group_is_guarded(repo):
    def crate(more):
        body = f"message Crate {{ optional group Lid = 1 {{ optional int32 width = 1; {more} }} }}"
        return {"depot.proto": proto(body, "proto2")}

    start(repo, crate(""))
    advance(repo, crate("optional int32 depth = 2;"))
    assert_verifies(repo)
    advance(repo, crate("optional string depth = 2;"))
    assert "depot.Crate.Lid.depth" in verify(repo).out
