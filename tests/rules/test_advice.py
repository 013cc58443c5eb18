"""Advice is followed to the letter, and the file must then compile and pass."""

import itertools
import re

import pytest
from support import write
from verdicts import E23, E24, P2, P3, compare, well_known, write_sides

SYNTAXES = {"proto2": P2, "proto3": P3, "2023": E23, "2024": E24}
IMPORTS = well_known("cpp_features", "java_features")


def with_option(text, name, option):
    """An option of the same name gives way."""
    key = re.escape(option.partition(" =")[0])

    def edited(found):
        others = [it for it in (found[2] or "").split(", ") if it and not re.match(key, it)]
        return f"{found[1]} [{', '.join([*others, option])}];"

    return re.sub(rf"( {name} = \d+)(?: \[(.*?)\])?;", edited, text)


def with_statement(text, place, statement):
    earlier = rf"(?:{re.escape(statement.partition(' =')[0])} = [^;]*;)?"
    if place == "depot.proto":
        return re.sub(earlier, "", text) + statement
    start = r"^(?:message|enum|service) \w+ \{" if place.startswith("each") else rf"\b{place} \{{"
    return re.sub(rf"({start}) ?{earlier}", rf"\1 {statement}", text, flags=re.MULTILINE)


def followed(text, fix):
    fix = fix.partition("; `proto-guard replay`")[0]
    fix, _, needed = fix.partition(", with `")
    if needed[:-1] not in text:
        text += needed[:-1]
    if found := re.fullmatch(r"set `(.*)` on (\w+)", fix):
        return with_option(text, found[2], found[1])
    if found := re.fullmatch(r"set `(.*)` in (.*)", fix):
        return with_statement(text, found[2], found[1])
    if found := re.fullmatch(r"label (\w+) `(\w+)`", fix):
        return re.sub(rf"(?:optional |required )?(\w+ {found[1]} =)", rf"{found[2]} \1", text)
    if found := re.fullmatch(r"remove `optional` from (\w+)", fix):
        return re.sub(rf"optional (\w+ {found[1]} =)", r"\1", text)
    if found := re.fullmatch(r"remove `option (\w+)` from depot.proto", fix):
        return re.sub(rf"option {found[1]} = .*?;", "", text)
    if found := re.fullmatch(r"remove `(\w+)` from (\w+)(?:, and (.*))?", fix):
        text = re.sub(rf"( {found[2]} = \d+) \[{found[1]} = .*?\]", r"\1", text)
        return followed(text, found[3]) if found[3] else text
    found = re.fullmatch(r"add `(.*)` again .*", fix)
    assert found, fix
    return text.replace("Crate {", f"Crate {{ {found[1]}")


def assert_advice_mends(folder, schema):
    text = write_sides(folder, schema)["new"]["depot.proto"]
    findings = compare(folder)
    assert findings
    for _ in range(2):  # mending one trait can bring out another
        for finding in findings:
            if not finding["fix"].startswith("undo "):  # the name comes back with the trait that it follows from
                text = followed(text, finding["fix"])
        write(folder, {"new/depot.proto": text})
        if not (findings := compare(folder)):
            break
    assert findings == [], text


def plain(syntax):
    label = "optional " * (syntax == P2)
    fields = f"{label}int32 qty = 1; {label}string tag = 2; {label}Tone tone = 3; map<string, bytes> notes = 4;"
    return f"{syntax}message Crate {{ {fields} }}\nenum Tone {{ TONE_NONE = 0; }}"


MOVES = [move for move in itertools.permutations(SYNTAXES, 2) if move != ("2023", "proto3")]


@pytest.mark.parametrize(("before", "after"), MOVES)
def test_another_syntax(tmp_path, before, after):
    schema = f"«{plain(SYNTAXES[before])}|{plain(SYNTAXES[after])}»"
    # The older syntax has no words for some traits.
    if after == "proto2" or before == "2024" or (before, after) == ("proto2", "proto3"):
        write_sides(tmp_path, schema)
        fixes = [it["fix"] for it in compare(tmp_path)]
        assert any(fix.startswith(f"keep `{SYNTAXES[before].strip()}` for ") for fix in fixes)
        assert after == "2023" or not any("features" in fix for fix in fixes)
    else:
        assert_advice_mends(tmp_path, schema)


REQUIRED = "[features.field_presence = LEGACY_REQUIRED]"
VIEW = "[features.(pb.cpp).string_type = VIEW]"
EDITS = {
    "proto2": (
        P2,
        "«required|optional» int32 a = 1; «optional|required» int32 b = 2; «|required int32 c = 3;»"
        ' optional string d = 4«| [default = "x"]»; optional double e = 5« [default = -inf]|»;'
        ' optional bytes f = 6« [ctype = CORD]|»; optional int64 g = 7«| [jstype = JS_STRING]»; «reserved "z";|»',
        '«option java_string_check_utf8 = true; option php_namespace = "A\\\\B";|option go_package = "a/b";»',
    ),
    "proto3": (
        P3,
        "«optional |»int32 a = 1; «|optional »int32 b = 2; bytes c = 3«| [ctype = CORD]»;",
        "«option java_multiple_files = true;|option optimize_for = LITE_RUNTIME;»",
    ),
    "2023": (
        E23 + IMPORTS,
        f"int32 a = 1« {REQUIRED}|»; int32 b = 2«| {REQUIRED}»; «|int32 c = 3 {REQUIRED};» «reserved z;|»"
        f" bytes d = 4 «{VIEW}|[ctype = CORD]»; bytes e = 5«| [ctype = CORD]»;"
        " Crate f = 6«| [features.message_encoding = DELIMITED]»;"
        " string g = 7«| [features.utf8_validation = NONE]»;",
        "«|option features.json_format = LEGACY_BEST_EFFORT;»",
    ),
    "2024": (
        E24 + IMPORTS,
        "«|option features.(pb.java).nest_in_file_class = YES;» int32 a = 1« [features.field_presence = IMPLICIT]|»;"
        " bytes b = 2« [features.(pb.cpp).string_type = CORD]|»;",
        "enum Tone { «option features.(pb.java).large_enum = true;|» TONE_NONE = 0; }",
    ),
    "proto2 to 2024": (
        f"«{P2}|{E24}»",
        "«optional |»bytes a = 1« [ctype = STRING_PIECE]|»; «required |»string b = 2;",
        "«option java_multiple_files = true; option java_string_check_utf8 = true;|»",
    ),
}


@pytest.mark.parametrize(("first", "fields", "last"), EDITS.values(), ids=EDITS)
def test_edits(tmp_path, first, fields, last):
    assert_advice_mends(tmp_path, f"{first}\nmessage Crate {{ {fields} }}\n{last}")


def test_proto3_is_not_told_to_use_what_it_lacks(tmp_path):
    old = "required int32 a = 1; optional int32 b = 2 [default = 4]; extensions 9;"
    write_sides(tmp_path, f"«{P2}|{P3}» message Crate {{ «{old}|int32 a = 1; optional int32 b = 2;» }}")
    fixes = {it["symbol"]: it["fix"].partition(";`")[0] for it in compare(tmp_path)}
    assert fixes == dict.fromkeys(["depot.Crate", "depot.Crate.a", "depot.Crate.b"], 'keep `syntax = "proto2"')


def test_a_name_that_goes_with_the_syntax(tmp_path):
    write_sides(tmp_path, f"«{E23}|{P3}» message Crate {{ «|optional» int32 qty = 1; }}")
    [finding] = compare(tmp_path)
    assert finding["fix"].endswith('TypeScript code; if it is the syntax, keep `edition = "2023";` for depot.proto')
