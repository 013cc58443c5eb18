"""Names that live on as text, in protovalidate's rules and in a FieldMask, and limits that change their validator."""

import json

import pytest
from support import proto
from verdicts import compare, file, rows, summary, well_known, write_sides

VALIDATE = 'import "buf/validate/validate.proto"; '
LID = 'message Lid { «int32 width = 1;|reserved 1; reserved "width";» int32 depth = 2; Lid inner = 3; }'
FIELDS = "Lid lid = 1; repeated Lid lids = 2; map<string, Lid> by_name = 3; int32 width = 4; string tag = 5;"
LOST = "constraint-field-lost Lid.width wire"
# Whether each reads Lid.width.
EXPRESSIONS = {
    "this.lid.width > 0": True,
    "this.lid.inner.inner . width > 0": True,
    "has(this.lid.width)": True,
    "this.lids[0].width > 0": True,
    "this.by_name['a'].width > 0": True,
    "this.by_name.a.width > 0": True,
    "this.lids.all(it, it.width > 0)": True,
    "this.lids.exists(a, this.lids.exists_one(b, a.depth == b.width))": True,
    "this.lids.filter(it, it.depth > 0).map(it, it.inner).all(it, it.width > 0)": True,
    "this.lids.map(it, it.depth > 0, it.width).size() > 0": True,
    "this.by_name.all(key, this.by_name[key].width > 0)": True,
    "this.by_name.all(key, lid, lid.width > 0)": True,
    "[this.lid, this.lid.inner].all(it, it.width > 0)": True,
    "(this.width > 0 ? this.lid : this.lid.inner).width > 0": True,
    "!(1 in [this.lid.width])": True,
    "this.tag == r'\\' || size(string(this.lid.width)) > 0": True,
    "this.width > 0 && this.lid.depth > 1": False,
    "this.tag != 'this.lid.width'": False,
    'this.tag != "\\" this.lid.width"': False,
    "this.tag != '''it's this.lid.width'''": False,
    "true // this.lid.width": False,
    "this.lids.all(it, it.depth > 0) && [this].all(it, it.width > 0)": False,
    "[{'width': 1}].all(this, this.width > 0)": False,
    "((((this.lid.": False,
}


def crate(option="", fields=FIELDS):
    return f"{VALIDATE}message Crate {{ {option} {fields} }} {LID}"


def with_cel(expression):
    return crate(f'option (buf.validate.message).cel = {{ id: "a" expression: {json.dumps(expression)} }};')


def on_field(field, rules):
    return crate(fields=f"{field} it = 1 [(buf.validate.field) = {{ {rules} }}];")


def found(folder, schema, level="wire"):
    write_sides(folder, schema)
    return sorted(map(summary, compare(folder, "--level", level)))


CEL = 'cel { expression: "this.width > 0" }'
GROUP = 'option (buf.validate.message).oneof = { fields: ["a", "b"] };'
RULES = {
    **{text: (with_cel(text), *[LOST] * reads) for text, reads in EXPRESSIONS.items()},
    "short form": (crate('option (buf.validate.message).cel_expression = "this.lid.width > 0";'), LOST),
    "on a field": (on_field("Lid", CEL), LOST),
    "on a list": (on_field("repeated Lid", 'cel_expression: "this.all(it, it.width > 0)"'), LOST),
    "on items": (on_field("repeated Lid", f"repeated {{ items {{ {CEL} }} }}"), LOST),
    "on a map's values": (on_field("map<int32, Lid>", f"map {{ values {{ {CEL} }} }}"), LOST),
    "ignored": (on_field("Lid", f"ignore: IGNORE_ALWAYS {CEL}"),),
    "removed with the field": (on_field("Lid", f"«{CEL}|»"),),
    "renamed": (crate(GROUP, "bool a = 1; bool «b|c» = 2;"), "constraint-field-lost Crate.b wire"),
    "another renamed": (crate(GROUP, "bool a = 1; bool b = 2; bool «c|d» = 3;"),),
}


@rows(RULES)
def test_a_rule_that_reads_a_lost_field(tmp_path, schema, expected):
    assert found(tmp_path, schema) == expected


def test_a_rule_in_an_unchanged_file_blocks_until_it_is_waived(repo):
    rule = f"Lid lid = 1 [(buf.validate.field) = {{ {CEL} }}];"
    repo.commit(
        {
            "lid.proto": proto("message Lid { int32 width = 1; }"),
            "crate.proto": proto(f'{VALIDATE}import "lid.proto"; message Crate {{ {rule} }}'),
        }
    )
    repo.write({"lid.proto": proto("message Lid { int32 breadth = 1; }")})
    [finding] = repo.check("--level", "wire").findings
    assert (summary(finding), finding["fix"]) == (LOST, "edit or remove that rule in crate.proto")
    assert repo.guard("accept", "--reason", "nobody validates").code == 0
    assert repo.check().code == 0


def masked(request, name="UpdateCrateRequest", response="Crate"):
    """Renames a field of Crate, Lid, Item, Header and the request."""
    messages = {"Crate": "Lid lid = 2; repeated Item items = 3;", "Lid": "", "Item": "", "Header": "", name: request}
    text = "".join(f"message {it} {{ string «tag|label» = 1; {more} }}" for it, more in messages.items())
    dock = f"service Dock {{ rpc Call({name}) returns ({response}); }}"
    return f"{well_known('field_mask')}{text} message Page {{ repeated Crate crates = 1; }} {dock}"


def warned(*messages):
    return [f"field-renamed {message}.tag wire warning" for message in messages]


MASK = "google.protobuf.FieldMask"
MASKS = {
    "update": (masked(f"Crate crate = 2; Header header = 3; {MASK} update_mask = 4;"), *warned("Crate", "Lid")),
    "named after its field": (masked(f"Crate crate = 2; Lid lid = 3; {MASK} lid_mask = 4;"), *warned("Lid")),
    "flat update": (masked(f"{MASK} update_mask = 2;"), *warned("UpdateCrateRequest")),
    "get": (masked(f"Header header = 2; {MASK} fields = 3;", "GetLidRequest", "Lid"), *warned("Lid")),
    "list": (masked(f"{MASK} read_mask = 2;", "ListRequest", "Page"), *warned("Crate", "Lid")),
    "no mask": (masked("Crate crate = 2;"),),
    "new mask": (masked(f"Crate crate = 2; «|{MASK} update_mask = 3;»"),),
    "mask with nothing to name": (
        well_known("field_mask") + f"message View {{ string «tag|label» = 1; {MASK} paths = 2; }}",
    ),
    "mask and RPC in other files": (
        "message Crate { string «tag|label» = 1; }"
        + file("get.proto") + well_known("field_mask") + f"message Get {{ {MASK} read_mask = 1; }}"
        + file("dock.proto") + 'import "get.proto"; import "depot.proto"; service D { rpc A(Get) returns (Crate); }',
        *warned("Crate"),
    ),
}  # fmt: skip


@rows(MASKS)
def test_a_renamed_field_that_a_mask_can_name(tmp_path, schema, expected):
    assert found(tmp_path, schema) == expected


BOTH = VALIDATE + 'import "validate/validate.proto"; ' + well_known("duration")
ZERO, TIME = "ignore: IGNORE_IF_ZERO_VALUE", "google.protobuf.Duration"
# A type, and the same constraint for protoc-gen-validate and for protovalidate.
RESTATED = [
    ("string", "string { min_len: 1 max_len: 9 pattern: 'a' in: ['a', 'b'] }", None),
    ("string", "string { ignore_empty: true email: true }", f"{ZERO} string {{ email: true }}"),
    ("string", "string { well_known_regex: HTTP_HEADER_VALUE }", "string { well_known_regex: 2 }"),
    ("bytes", "bytes { len: 4 prefix: 'a' }", None),
    ("int32", "int32 { gt: 0 lte: 5 }", "int32 { gte: 1 lt: 6 }"),
    ("float", "float { gte: 0.1 }", None),
    ("Crate", "message { required: true }", "required: true"),
    ("Crate", "message { skip: true }", "ignore: IGNORE_ALWAYS"),
    (TIME, "duration { required: true lt { seconds: 5 } }", "required: true duration { lt { seconds: 5 } }"),
    ("repeated Crate", "repeated { items { message { skip: true } } }", "repeated { items { ignore: 3 } }"),
    (
        "map<string, string>",
        "map { max_pairs: 3 values { string { ignore_empty: true uuid: true } } }",
        f"map {{ max_pairs: 3 values {{ {ZERO} string {{ uuid: true }} }} }}",
    ),
]


def migrated(kind, old, new, message="", *, back=False, keeps_old=False):
    options = [f"(validate.rules) = {{ {old} }}", f"(buf.validate.field) = {{ {new or old} }}"]
    before, after = options[::-1] if back else options
    after += f", {before}" * keeps_old
    return f"{BOTH}message Crate {{ {message} {kind} it = 1 [«{before}|{after}»]; }}"


@pytest.mark.parametrize("way", [{}, {"back": True}, {"keeps_old": True}], ids=str)
@pytest.mark.parametrize(("kind", "old", "new"), RESTATED)
def test_a_restated_limit_is_no_change(tmp_path, kind, old, new, way):
    assert found(tmp_path, migrated(kind, old, new, **way)) == []


TIGHTER = "constraint-tightened Crate.it wire new warning unshown"
NINE = "string { max_len: 9 }"
MIGRATIONS = {
    "shorter": (migrated("string", NINE, "string { max_len: 8 }"), TIGHTER),
    "shorter, back": (migrated("string", "string { max_len: 8 }", NINE, back=True), TIGHTER),
    "longer": (migrated("string", NINE, "string { max_len: 10 }"),),
    "one more limit": (migrated("string", NINE, "string { max_len: 9 max_bytes: 9 }"), TIGHTER),
    "exemption lost": (
        migrated("string", "string { ignore_empty: true min_len: 2 }", "string { min_len: 2 }"),
        "constraint-required-added Crate.it wire new unshown",
    ),
    "no longer skipped": (migrated("Crate", "message { skip: true required: true }", "required: true"), TIGHTER),
    "was switched off": (migrated("string", NINE, None, "«option (validate.disabled) = true;|»"), TIGHTER),
    "never empty, in other words": (migrated("string", "string { min_len: 1 }", "required: true"),),
    "catching up": (
        f"{BOTH}message Crate {{ string it = 1 [(validate.rules).string.max_len = 8,"
        " (buf.validate.field).string.max_len = «9|8»]; }",
    ),
    "oneof": (
        BOTH + "message Crate { oneof it { option «(validate.required)|(buf.validate.oneof).required» = true;"
        " bool a = 1; } }",
    ),
}


@rows(MIGRATIONS)
def test_a_migration_hides_no_tightening(tmp_path, schema, expected):
    assert found(tmp_path, schema) == expected
