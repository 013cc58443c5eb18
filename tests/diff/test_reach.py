"""One row for each way in which a change reaches a file that did not change. `«old|new»` marks the edit."""

import re

import pytest
from support import proto

from proto_guard.sources.git import Repository
from proto_guard.sources.tracked import Checkout, IndexSnapshot, WorkTreeSnapshot

GONE = "(no file)"
OPTIONS = (
    'import "google/protobuf/descriptor.proto"; import "a.proto";'
    "extend google.protobuf.FileOptions { optional Note note = 5000; }"
)
OPEN = "enum Tone { NONE = 0; RED = 1; }"
GROWS = "enum Tone { NONE = 0; «|RED = 1;» }"
HOLDS_TONE = 'import "a.proto"; message User { optional Tone tone = 1; }'
HOLDS_LID = 'import "a.proto"; message User { optional Lid lid = 1; }'


def p2(body, package="depot"):
    return proto(body, "proto2", package)


def uses(changed, user, **others):
    """`user.proto` is the unchanged file at stake."""
    return {"a.proto": changed, "user.proto": user} | {f"{name}.proto": text for name, text in others.items()}


def option(note, value):
    """The option's value names members of a file that its user does not import."""
    return uses(p2(note), p2(f'import "options.proto"; option (note) = {{ {value} }};'), options=p2(OPTIONS))


def extending(changed, body="optional int32 toll = 150;"):
    return uses(changed, p2(f'import "a.proto"; extend Base {{ {body} }}'))


ROWS = {
    "an import goes": uses(f"«{p2('message Lid { }')}|{GONE}»", p2(HOLDS_LID)),
    "a nearer file takes an import's name": {
        "proto/lib/a.proto": p2("message Lid { }"),
        "proto/app/lib/a.proto": f"«{GONE}|{p2('message Cap { }')}»",
        "proto/app/user.proto": p2('import "lib/a.proto"; message User { optional Lid lid = 1; }'),
    },
    "a nearer file is passed on in place of another": {
        "proto-guard.toml": 'roots = ["app", "lib"]\n',
        "lib/a.proto": p2("message Lid { }"),
        "app/a.proto": f"«{GONE}|{p2('message Cap { }')}»",
        "app/between.proto": p2('import public "a.proto";'),
        "app/user.proto": p2('import "between.proto"; message User { optional Lid lid = 1; }'),
    },
    "an import turns ambiguous": {
        "one/a.proto": p2("message Lid { }"),
        "two/a.proto": f"«{GONE}|{p2('message Cap { }')}»",
        "app/user.proto": p2(HOLDS_LID),
    },
    "an import did not compile before": uses(
        p2("«message {|enum Tone { NONE = 0; }»"), p2('import "a.proto"; message User { optional Tone tone = 1; }')
    ),
    "the package changes": uses(p2("message Lid { }", "«depot|yard»"), p2(HOLDS_LID)),
    "the package changes to a name that is taken": uses(
        p2("", "«dock|yard»"),
        p2('import "between.proto"; message yard { }', ""),
        between=p2('import "a.proto";'),
    ),
    "an option changes its type": uses(
        p2(
            'import "google/protobuf/descriptor.proto";'
            "extend google.protobuf.FileOptions { optional «string|int32» note = 5000; }"
        ),
        p2('import "a.proto"; option (note) = "x";'),
    ),
    "an import is no longer passed on": uses(
        p2('import «public|» "lid.proto";'), p2(HOLDS_LID), lid=p2("message Lid { }")
    ),
    "the runtime turns lite": uses(p2("«|option optimize_for = LITE_RUNTIME;» message Lid { }"), p2(HOLDS_LID)),
    "types turn local by default": uses(
        proto("«|option features.default_symbol_visibility = LOCAL_ALL;» message Lid { }", "2024"), p2(HOLDS_LID)
    ),
    "a type goes": uses(p2("«message Lid { }|»"), p2(HOLDS_LID)),
    "a message turns into an enum": uses(p2("«message Lid { }|enum Lid { NONE = 0; }»"), p2(HOLDS_LID)),
    "a new type shadows another": uses(
        p2("«|message Lid { optional int32 size = 1; }»", "depot.inner"),
        p2('import "lid.proto";' + HOLDS_LID, "depot.inner.most"),
        lid=p2("message Lid { optional string size = 1; }"),
    ),
    "an enum value that is a default goes": uses(
        p2("enum Tone { NONE = 0; «RED = 1;|» }"),
        p2('import "a.proto"; message User { optional Tone tone = 1 [default = RED]; }'),
    ),
    "an enum value shadows an option": uses(
        proto("enum Tone { NONE = 0; «|note = 1;» }", package="depot.inner"),
        p2('import "a.proto"; import "options.proto"; option (note) = 1;', "depot.inner.most"),
        options=p2(
            'import "google/protobuf/descriptor.proto";'
            "extend google.protobuf.FileOptions { optional int32 note = 5000; }"
        ),
    ),
    "an open enum is renumbered": uses(proto("enum Tone { NONE = 0; RED = «1|2»; }"), p2(HOLDS_TONE)),
    "a closed enum gains a value": uses(
        p2("enum Tone { NONE = 0; «|RED = 1;» }"), p2(HOLDS_TONE.replace("optional", "required"))
    ),
    "an open enum gains a value that proto2 holds": uses(proto(GROWS), p2(HOLDS_TONE)),
    "an open enum gains a value that a feature closes": uses(
        proto(GROWS),
        proto(
            'import "google/protobuf/cpp_features.proto"; option features.(pb.cpp).legacy_closed_enum = true;'
            + HOLDS_TONE.replace("optional", ""),
            "2023",
        ),
    ),
    "an open enum gains a value, in a file that was proto3": uses(
        proto(GROWS), '/*\nsyntax = "proto3";\n*/ package depot;' + HOLDS_TONE
    ),
    "an open enum gains a value that strict readers refuse": uses(proto(GROWS), proto(HOLDS_TONE))
    | {"proto-guard.toml": 'json_readers = "strict"\n'},
    "an enum turns closed": uses(proto(OPEN, "proto«3|2»"), proto(HOLDS_TONE)),
    "an enum turns local": uses(proto(f"«|local» {OPEN}", "2024"), p2(HOLDS_TONE)),
    "a message turns local": uses(proto("«|local» message Lid { }", "2024"), p2(HOLDS_LID)),
    "an extension range shrinks": extending(p2("message Base { extensions 100 to «199|149»; }")),
    "a message turns into a message set": extending(
        p2("message Base { «|option message_set_wire_format = true;» extensions 100 to 199; }")
    ),
    "a message turns into a map's entry": uses(
        p2("message Lid { «message TagsEntry { }|map<string, string> tags = 1;» }"),
        p2('import "a.proto"; message User { optional Lid.TagsEntry tag = 1; }'),
    ),
    "a new name is a dependant's": uses(
        p2("«|message User { }»"), p2('import "between.proto"; message User { }'), between=p2('import "a.proto";')
    ),
    "a new name is another import's": uses(
        p2("«|message Lid { }»"), p2('import "a.proto"; import "lid.proto";'), lid=p2("message Lid { }")
    ),
    "a new name is a distant import's": uses(
        p2("«|message Lid { }»"),
        p2('import "a.proto"; import "between.proto";'),
        between=p2('import "lid.proto";'),
        lid=p2("message Lid { }"),
    ),
    "a new enum value is another import's name": uses(
        proto("enum Tone { NONE = 0; «|Lid = 1;» }"),
        p2('import "a.proto"; import "lid.proto";'),
        lid=p2("message Lid { }"),
    ),
    "two files gain one name": uses(
        p2("«|message Lid { }»"), p2('import "a.proto"; import "lid.proto";'), lid=p2("«|message Lid { }»")
    ),
    "a new import brings a name that is taken": uses(
        p2('«|import "lid.proto";»'), p2('import "a.proto"; message Lid { }'), lid=p2("message Lid { }")
    ),
    "an option's field goes": option("message Note { «optional int32 qty = 1;|» }", "qty: 1"),
    "an option's field changes its type": option("message Note { optional «int32|string» qty = 1; }", "qty: 1"),
    "an option's field takes another message": option(
        "message Note { optional «Lid|Cap» top = 1; } message Lid { optional int32 qty = 1; } message Cap { }",
        "top { qty: 1 }",
    ),
    "an option's field keeps its type's name, but not its kind": option(
        "message Note { optional Lid top = 1; } «message Lid { }|enum Lid { NONE = 0; }»", "top { }"
    ),
    "an option's field turns singular": option("message Note { «repeated|optional» int32 qty = 1; }", "qty: [1, 2]"),
    "an option's fields join a oneof": option(
        "message Note { «optional int32 x = 1; optional int32 y = 2;|oneof one { int32 x = 1; int32 y = 2; }» }",
        "x: 1 y: 2",
    ),
    "an option's enum value goes": option(
        "message Note { optional Tone tone = 1; } enum Tone { NONE = 0; «RED = 1;|» }", "tone: RED"
    ),
}


def side(files, group):
    texts = {path: re.sub(r"«(.*?)\|(.*?)»", rf"\{group}", text, flags=re.DOTALL) for path, text in files.items()}
    return {path: text for path, text in texts.items() if text != GONE}


@pytest.mark.parametrize("files", ROWS.values(), ids=ROWS)
def test_the_fast_path_finds_the_unchanged_file_at_stake(repo, files, monkeypatch):
    monkeypatch.setattr(IndexSnapshot, "searched_from", 0)  # as in a large repository, git says who mentions a name
    old, new = side(files, 1), side(files, 2)
    repo.commit(old)
    repo.write(dict.fromkeys(old) | new)

    fast, reference = repo.check(), repo.check("--all")

    assert (fast.code, fast.out) == (reference.code, reference.out), fast.err + reference.err
    repo.write({"proto-guard.toml": new.get("proto-guard.toml", "") + 'exclude = ["user.proto"]'})
    assert repo.check("--all") != reference, "the row shows nothing: user.proto has no part in the result"


@pytest.mark.parametrize("state", ["changed", "untracked", "assumed", "staged", "once a link"])
def test_a_search_finds_what_is_not_committed(repo, monkeypatch, state):
    monkeypatch.setattr(IndexSnapshot, "searched_from", 0)
    if state == "once a link":
        (repo.root / "user.proto").symlink_to("idle.proto")
    elif state != "untracked":
        repo.write({"user.proto": "// nothing"})
    repo.commit({"idle.proto": ""})
    (repo.root / "user.proto").unlink(missing_ok=True)
    if state == "assumed":
        repo.git("update-index", "--assume-unchanged", "user.proto")
    repo.write({"user.proto": "// Crate"})
    if state == "staged":
        repo.git("add", "user.proto")
        repo.write({"user.proto": "// nothing again"})
    with Repository.discover(repo.root) as repository:
        kind = IndexSnapshot if state == "staged" else WorkTreeSnapshot
        assert kind(Checkout(repository)).search(["Crate"]) == {"user.proto"}
