"""Types from an import that is missing are known by name, and everything around them is judged."""

import pytest
from golden_support import files, samples
from protoc_here import protoc
from support import guard, proto, write

from proto_guard.schema.outline import Outline

IMPORT = 'import "mint/v1/token.proto";\n'
BREAK = ["field-type-changed"]


def edit(repo, before, after, *flags, syntax="proto3", imports=IMPORT):
    repo.commit({"till.proto": proto(imports + before, syntax)})
    repo.write({"till.proto": proto(imports + after, syntax)})
    return repo.check(*flags)


def sale(fields):
    return f"message Sale {{ {fields} }}"


@pytest.mark.parametrize(
    "use",
    [
        "message A { mint.v1.Token a = 1; .mint.v1.Token b = 2; mint.v1.Token.Kind c = 3; }",
        "message A { map<string, mint.v1.Token> a = 1; oneof o { mint . v1\n.Token b = 2; } }",
        "message A { message B { repeated Token a = 1 [packed = true]; Outer.Inner b = 2; } }",
        "service S { rpc Pay(stream mint.v1.Token) returns (.mint.v1.Token) { option (x.y) = { a: 1 }; } }",
        'message A { mint.v1.Token a = 1 [(gogo.nullable) = false, json_name = "b"]; }',
    ],
)
def test_an_edit_beside_opaque_types_is_judged_with_no_notice(repo, use):
    result = edit(repo, use + sale("int64 qty = 1;"), use + sale("int32 qty = 1;"))
    assert (result.rules, result.err) == (BREAK, "")
    assert result.findings[0]["witness"]


def test_proto2_may_extend_an_opaque_type_and_give_it_a_default(repo):
    uses = "extend mint.v1.Token { optional int32 tip = 100; }"
    uses += "message A { optional group G = 1 { optional mint.v1.Kind kind = 2 [default = GOLD]; } }"
    assert edit(repo, uses, uses + "// more", syntax="proto2").findings == []
    result = edit(repo, uses, uses.replace("GOLD", "TIN"), syntax="proto2")
    assert [(it["rule"], it["change"]) for it in result.findings] == [("field-default-changed", "GOLD -> TIN")]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("mint.v1.Token", "mint.v1.Coin"),
        ("mint.v1.Token", "bytes"),
        ("int32", "mint.v1.Token"),
        ("mint.v1.Token", "Empty"),
        ("map<string, mint.v1.Token>", "map<string, mint.v1.Coin>"),
    ],
)
def test_a_change_to_from_or_between_opaque_types_blocks_at_wire(repo, before, after):
    texts = (sale(f"{kind} price = 1;") + "message Empty { }" for kind in (before, after))
    [finding] = edit(repo, *texts, "--level", "wire").findings
    assert (finding["rule"], finding["severity"], finding["witness"]) == ("field-type-changed", "error", None)
    assert "unknown" in finding["message"]


def test_an_rpc_that_changes_between_opaque_types_blocks_at_wire(repo):
    service = "service S { rpc Pay(mint.v1.Token) returns (mint.v1.Token); }"
    result = edit(repo, service, service.replace("Token", "Coin", 1), "--level", "wire")
    assert result.rules == ["rpc-request-changed"]


SAME, UNSURE, OTHER = [], ["warning"], ["error"]
PLACES = {
    "field": "message Sale { optional TYPE price = 1; }",
    "map": "message Sale { map<string, TYPE> prices = 1; }",
    "rpc": "message Sale { } service Till { rpc Pay(Sale) returns (TYPE); }",
    "extension": "extend TYPE { optional int32 tip = 100; }",
}


def severities(tmp_path, old, new):
    """Of the findings at `wire`. Each side is the body of till.proto, and then any other files."""
    for side, (body, *others) in (("old", old), ("new", new)):
        write(tmp_path / side, {"till.proto": proto(body, "proto2", "mint.till"), **dict(others)})
    result = guard(tmp_path, "compare", "old", "new", "--level", "wire", "--format", "json")
    return [finding["severity"] for finding in result.findings]


@pytest.mark.parametrize(
    ("place", "before", "after", "expected"),
    [
        ("field", "mint.v1.Token", ".mint.v1.Token", SAME),
        ("field", "mint.v1.Token", "v1.Token", UNSURE),
        ("field", "Token.Kind", "till.Token.Kind", UNSURE),
        ("field", "Token", "other.Token", OTHER),
        ("field", "mint.till.Token", "mint.Token", OTHER),
        ("field", ".Token", "mint.Token", OTHER),
        *((place, "Token", ".mint.Token", UNSURE) for place in PLACES),
        *((place, "mint.v1.Token", "mint.v2.Token", OTHER) for place in PLACES),
    ],
)
def test_two_names_differ_unless_they_can_mean_one_type(tmp_path, place, before, after, expected):
    old, new = ([IMPORT + PLACES[place].replace("TYPE", kind)] for kind in (before, after))
    assert severities(tmp_path, old, new) == expected


@pytest.mark.parametrize(
    ("imports", "written", "expected"),
    [
        (IMPORT + 'import "till/v1/more.proto";', "v1.Token", SAME),
        (IMPORT + 'import "near.proto";', "v1.Token", SAME),
        (IMPORT + "message More { optional mint.v1.Coin coin = 1; }", "v1.Token", SAME),
        ('import "mint/token.proto";', "mint.v1.Token", SAME),
        ('import "mint/token.proto";', "Token", UNSURE),
    ],
)
def test_a_name_that_stays_as_written_never_blocks(tmp_path, imports, written, expected):
    near = ("near.proto", proto("", package="mint.v1"))
    body = sale(f"optional {written} price = 1;")
    assert severities(tmp_path, [IMPORT + body, near], [imports + body, near]) == expected


@pytest.mark.parametrize(
    ("place", "written", "package", "definition"),
    [
        *((place, "Token", "mint", "message Token { extensions 100; }") for place in PLACES),
        ("field", "v1.Token", "mint.v1", "enum Token { NONE = 0; }"),
        ("map", "Token", "", "enum Token { NONE = 0; }"),
    ],
)
def test_finding_the_import_changes_no_type(tmp_path, place, written, package, definition):
    body = 'import "lib.proto";' + PLACES[place].replace("TYPE", written)
    assert severities(tmp_path, [body], [body, ("lib.proto", proto(definition, "proto2", package))]) == SAME


def test_a_namesake_of_ones_own_is_another_type(tmp_path):
    body = IMPORT + sale("optional Token a = 1;")
    assert severities(tmp_path / "top", [body], [body + "message Token { }"]) == OTHER
    assert severities(tmp_path / "nested", [body], [body.replace("{", "{ enum Token { NONE = 0; }")]) == OTHER


def test_correcting_the_path_of_an_import_does_not_block(tmp_path):
    library = ("lib.proto", proto("message Token { }", package="mint"))
    old, new = ([f'import "{name}.proto";' + sale("optional Token a = 1;"), library] for name in ("lbi", "lib"))
    assert severities(tmp_path, old, new) == UNSURE


@pytest.mark.parametrize("home", ["till.proto", "price.proto"])
def test_ones_own_type_does_not_turn_opaque_when_it_is_deleted(repo, home):
    files = {"till.proto": proto(IMPORT + 'import "price.proto";' + sale("Price a = 1;")), "price.proto": proto("")}
    repo.commit({**files, home: files[home] + "enum Price { FREE = 0; }"})
    repo.write(files)
    result = repo.check("--level", "wire")
    assert (result.code, f"depot.Price, which is gone from {home}" in result.err) == (2, True)


def test_moving_ones_own_type_to_a_missing_import_is_a_break(repo):
    before, after = sale("Price a = 1;") + "message Price { }", IMPORT + sale("Price a = 1;")
    findings = edit(repo, before, after, "--level", "wire", imports="").findings
    assert ("field-type-changed", "error") in [(it["rule"], it["severity"]) for it in findings]


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ("strng a = 1; Token b = 2;", '"strng" is not defined'),
        ("String a = 1;", "did you mean string?"),
        ("Slae a = 1;", "did you mean Sale?"),
        ("Sales a = 1; Token b = 2;", None),
        ("depot.Sales a = 1; uuid b = 2;", None),
    ],
)
def test_a_slip_in_a_known_name_is_refused_before_it_is_committed(repo, fields, said):
    result = edit(repo, sale(""), sale(fields))
    assert (result.code, (said or "import not found") in result.err) == (2 if said else 0, True)


def test_a_name_like_a_known_one_is_borne_once_it_is_committed(repo):
    assert edit(repo, sale("Sales a = 1;"), sale("Sales a = 1; bool paid = 2;")).code == 0


def test_a_misspelt_scalar_that_was_committed_may_be_corrected(repo):
    repo.commit({"till.proto": proto(IMPORT + sale(""))})
    assert edit(repo, sale("strng note = 1;"), sale("string note = 1;")).code == 0


def test_an_opaque_type_may_have_the_features_of_an_enum(repo):
    fields = "Kind a = 1 [features.field_presence = IMPLICIT];"
    fields += "repeated Kind b = 2 [features.repeated_field_encoding = PACKED];"
    [finding] = edit(repo, sale(fields), sale(fields.replace("IMPLICIT", "EXPLICIT")), syntax="2023").findings
    assert (finding["rule"], finding["severity"]) == ("field-presence-changed", "warning")


def test_a_witness_leaves_an_opaque_field_unset(repo):
    [finding] = edit(repo, sale("mint.v1.Token price = 1;"), sale("mint.v1.Token price = 2;")).findings
    assert (finding["severity"], finding["witness"]) == ("error", None)


@pytest.mark.parametrize("written", ["mint.v1.Token", "Token"])
def test_fixtures_leave_an_opaque_field_unset_and_outlive_the_imports_arrival(repo, written):
    repo.write({"proto-guard.toml": '[fixtures]\ndir = "golden"'})
    repo.write({"till.proto": proto(IMPORT + sale(f"int64 qty = 1; {written} price = 2;"))})
    assert repo.guard("fixtures", "update").code == 0
    assert {name for sample in samples(repo) for name in sample.values} == {"qty"}
    repo.commit()
    assert repo.guard("fixtures", "verify").code == 0
    package = written.rpartition(".")[0] or "depot"
    repo.write({"mint/v1/token.proto": proto("enum Token { NONE = 0; }", package=package)})
    assert repo.guard("fixtures", "update").code == 0
    assert repo.guard("fixtures", "verify").code == 0
    assert len(files(repo)) == 2


@pytest.mark.parametrize("definition", ["message Token { int32 id = 1; }", "enum Token { NONE = 0; }"])
def test_vendoring_the_import_is_no_break_and_removing_it_is_an_error(repo, definition):
    repo.commit({"proto-guard.toml": 'exclude = ["lib"]', "till.proto": proto(IMPORT + sale("mint.v1.Token a = 1;"))})
    repo.write({"lib/mint/v1/token.proto": proto(definition, package="mint.v1")})
    assert repo.check("--all").findings == []
    repo.commit()
    repo.write({"lib/mint/v1/token.proto": None})
    result = repo.check()
    assert result.code == 2
    assert "lib/mint/v1/token.proto is gone" in result.err


@pytest.mark.parametrize(
    ("imports", "field"),
    [
        ("", "mint.v1.Token price = 1;"),
        ('import "gogoproto/gogo.proto"; option (gogoproto.equal_all) = true;', "Tokn price = 1;"),
        (IMPORT, "Sale.Tokn price = 1;"),
        (IMPORT, "google.protobuf.Timestmp at = 1;"),
        (IMPORT + 'import "google/type/date.proto";', "google.type.Dat on = 1;"),
    ],
)
def test_an_unknown_type_that_no_missing_import_can_hold_is_an_error(repo, imports, field):
    result = edit(repo, sale(""), sale(field), imports=imports)
    assert result.code == 2
    assert "till.proto does not compile" in result.err


def test_a_bare_name_may_come_from_any_missing_import(repo):
    fields = "mint.v1.Token a = 1; Money b = 2 [(mint.v1.secret) = true];"
    assert edit(repo, sale(fields), sale(fields + "bool paid = 3;")).code == 0


def test_misspelling_an_import_that_was_found_is_an_error(repo):
    repo.commit({"mint/v1/token.proto": proto("message Token { }", package="mint.v1")})
    repo.commit({"till.proto": proto(IMPORT + sale("mint.v1.Token price = 1;"))})
    repo.write({"till.proto": repo.read("till.proto").replace("token.proto", "tokn.proto")})
    result = repo.check()
    assert (result.code, "mint/v1/tokn.proto" in result.err) == (2, True)


def test_a_public_import_must_stay_although_it_is_missing(repo):
    public = IMPORT.replace("import", "import public")
    assert edit(repo, public, IMPORT, imports="").rules == ["public-import-removed"]
    assert edit(repo, IMPORT, "", imports="").rules == []


def test_optional_on_an_opaque_field_is_a_warning(repo):
    [finding] = edit(repo, sale("optional mint.v1.Kind a = 1;"), sale("mint.v1.Kind a = 1;")).findings
    assert (finding["rule"], finding["severity"]) == ("field-presence-changed", "warning")


def test_a_commit_that_forgets_to_add_the_import_is_an_error(repo):
    repo.commit({"till.proto": proto(sale(""))})
    repo.write({"till.proto": proto(IMPORT + sale("mint.v1.Token price = 1;"))})
    repo.git("add", "till.proto")
    repo.write({"mint/v1/token.proto": proto("message Token { }", package="mint.v1")})
    result = repo.check("--staged")
    assert result.code == 2
    assert "git add mint/v1/token.proto" in result.err


def test_a_file_that_has_the_real_type_is_compiled_apart_from_one_that_lacks_it(repo):
    files = {
        "till.proto": proto(IMPORT + sale("mint.v1.Token price = 1; int64 qty = 2;")),
        "other/coins.proto": proto("message Token { int64 qty = 1; }", package="mint.v1"),
    }
    repo.commit(files)
    repo.write({path: text.replace("int64", "int32") for path, text in files.items()})
    assert repo.check().rules == BREAK * 2


def test_an_option_whose_definition_has_an_opaque_type_does_not_stop_the_check(repo):
    option = 'import "google/protobuf/descriptor.proto"; extend google.protobuf.FieldOptions { mint.v1.Kind k = 5001; }'
    repo.write({"option.proto": proto(IMPORT + option)})
    texts = (sale(f"{kind} qty = 1 [(k) = GOLD];") for kind in ("int64", "int32"))
    assert edit(repo, *texts, imports='import "option.proto";').rules == BREAK


@pytest.mark.parametrize(
    ("files", "name", "remedy"),
    [
        ({}, "mint/v1/token.proto", "-I DIR"),
        ({"buf.yaml": "version: v2\ndeps:\n  - buf.build/mint/mint\n"}, "mint/v1/token.proto", "`deps`"),
        ({"go.mod": "module example.com/till\n"}, "example.com/mint/v1/token.proto", "go mod vendor"),
    ],
)
def test_an_edit_that_names_an_opaque_type_gets_one_notice_with_a_fitting_remedy(repo, files, name, remedy):
    repo.write(files)
    result = edit(repo, sale(""), sale("mint.v1.Token price = 1;"), imports=f'import "{name}";')
    [notice] = result.err.splitlines()
    assert (result.code, name in notice, remedy in notice) == (0, True, True)
    assert name in repo.guard("init").err


def test_providing_the_import_lets_the_structures_be_compared(repo, tmp_path):
    assert edit(repo, sale("mint.v1.Token a = 1;"), sale("mint.v1.Coin a = 1;"), "--level", "wire").code == 1
    library = tmp_path / "library"
    write(library, {"mint/v1/token.proto": proto("message Token { } message Coin { }", package="mint.v1")})
    assert repo.check("--level", "wire", "-I", library).code == 0
    protoc(library, "-I.", f"-o{repo.root}/deps.binpb", "mint/v1/token.proto")
    for included in ("../library", "deps.binpb"):
        repo.write({"proto-guard.toml": f'include = ["{included}"]'})
        assert repo.check("--level", "wire").code == 0


def test_the_outline_is_not_misled_by_options_comments_or_keywords_as_names():
    outline = Outline(
        b"""option (a) = { message: "x" b { enum: 1 } };  // message Fake { }
        message M { option (b) = { c: [{ d: 1 }] }; extensions 5 to 9 [(e) = 1]; reserved 3;
          optional string message = 1 [default = "} enum E {"]; optional T option = 2;
          enum E { rpc = 0; } extend X { optional int32 tip = 5; } }""",
        "p",
    )
    assert (outline.types, outline.extensions) == ({"p.M", "p.M.E"}, {"p.M.tip"})
    assert [(use.written, use.scope) for use in outline.uses] == [("T", "p.M"), ("X", "p.M")]
