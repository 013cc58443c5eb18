"""Which languages a break stops, and what a finding on generated names offers."""

import re

import pytest
from support import proto

LID = "message Lid { }"
CRATE = f"{LID} message Crate {{ Lid lid = 1; repeated string items = 2; }}"
CPP_CLASH = CRATE.replace("items = 2;", "items = 2; bool has_lid = 3;")
BUF_GEN = "version: v2\nplugins:\n  - remote: buf.build/protocolbuffers/{}:v35.1  # not go\n    out: gen/go\n"


@pytest.mark.parametrize(
    ("files", "option", "flags", "severities"),
    [
        ({}, "", [], ["warning"]),
        ({}, "option cc_enable_arenas = true;", [], ["error"]),
        ({}, 'option go_package = "example.com/depot";', [], ["warning"]),
        ({"api/buf.gen.yaml": BUF_GEN.format("cpp")}, "", [], ["error"]),
        ({"buf.gen.cpp.yaml": "plugins:\n  - local:\n      - npx\n      - protoc-gen-cpp\n"}, "", [], ["error"]),
        ({"buf.gen.yaml": BUF_GEN.format("python")}, "", [], ["warning"]),
        ({"gen/depot.pb.cc": ""}, "", [], ["error"]),
        ({"CMakeLists.txt": "find_package(Protobuf REQUIRED)", "gen/depot.pb.go": ""}, "", [], ["error"]),
        ({"CMakeLists.txt": "protobuf_generate(TARGET depot)"}, "", [], ["error"]),
        ({"gen/depot.pb.go": ""}, "", [], []),
        ({"gen/depot.pb.go": ""}, "option cc_enable_arenas = true;", [], ["error"]),
        ({"go.mod": "require google.golang.org/protobuf v1.36.11"}, "", [], []),
        ({"requirements.txt": "protobuf>=5\r\n"}, "", [], []),
        ({"Cargo.toml": 'prost = "0.13"'}, "", [], []),
        ({"go.mod": "module example.com/tools", "web/package.json": '{"name": "docs"}'}, "", [], ["warning"]),
        ({"third_party/any.pb.cc": "", "vendor/any.pb.go": ""}, "", [], ["warning"]),
        ({"proto-guard.toml": 'languages = ["go", "cpp"]'}, "", [], ["error"]),
        ({"proto-guard.toml": 'languages = ["cpp"]'}, "option cc_enable_arenas = true;", ["--language", "go"], []),
    ],
)
def test_a_cpp_clash_stops_only_those_who_generate_cpp(repo, files, option, flags, severities):
    repo.commit({"depot.proto": proto(option + CRATE), **files})
    repo.write({"depot.proto": proto(option + CPP_CLASH)})
    findings = repo.check(*flags).findings
    assert [(it["severity"], it["languages"]) for it in findings] == [(it, ["cpp"]) for it in severities]


def test_deleting_the_manifest_hides_no_break_of_the_same_change(repo):
    repo.commit({"depot.proto": proto(CRATE), "depot.pb.cc": "", "depot.pb.go": ""})
    repo.write({"depot.proto": proto(CPP_CLASH), "depot.pb.cc": None})
    repo.git("add", "-A")
    assert repo.check().code == 1


def test_kotlin_is_checked_by_javas_names(repo):
    repo.commit({"depot.proto": proto("message Crate { string label = 1; }")})
    repo.write({"depot.proto": proto("message Crate { string label = 1; bytes label_bytes = 2; }")})
    assert [repo.check("--language", name).code for name in ("kotlin", "go")] == [1, 0]


def test_an_option_blocks_unless_only_other_languages_are_named(repo):
    repo.commit({"depot.proto": proto(CRATE)})
    repo.write({"depot.proto": proto(f'option csharp_namespace = "Yard"; {CRATE}')})
    assert [repo.check(*flags).code for flags in ([], ["--language", "csharp"], ["--language", "go"])] == [1, 1, 0]


def test_an_unknown_language_is_a_mistake(repo):
    repo.commit({"depot.proto": proto(CRATE), "proto-guard.toml": 'languages = ["golang"]'})
    result = repo.check()
    assert result.code == 2 and 'cannot hold "golang"' in result.err


def test_the_suggested_names_are_free_and_a_clash_of_the_baseline_is_not_reported(repo):
    enum = "enum Tone { TONE_NONE = 0; TONE_RED = 1; }"
    repo.commit({"depot.proto": proto(CPP_CLASH + enum)})
    edited = CPP_CLASH.replace("= 3;", "= 3; int32 items_count = 4; bool harmless = 5;") + "message Depot { }"
    edited += enum.replace("}", "TONE_4K = 2; TONE_8K = 3; }")
    repo.write({"depot.proto": proto(edited)})
    renames = [re.fullmatch(r"give (\w+) another name, such as (\w+)", it["fix"]) for it in repo.check().findings]
    assert sorted(found[1] for found in renames) == ["Depot", "TONE_4K", "TONE_8K", "items_count"]
    for found in renames:
        edited = edited.replace(found[1], found[2])
    repo.write({"depot.proto": proto(edited)})
    assert repo.check().findings == []


def test_a_lost_name_blocks_only_if_it_shipped_and_a_clash_always(repo):
    repo.commit({"depot.proto": proto(LID), "proto-guard.toml": 'languages = ["java", "cpp"]'})
    repo.git("switch", "-qc", "topic")
    repo.commit({"depot.proto": proto(CRATE)})
    repo.write({"depot.proto": proto(CPP_CLASH.replace("= 3;", "= 3; int32 items_count = 4;"))})
    found = {it["rule"]: it["severity"] for it in repo.check().findings}
    assert found == {"generated-name-lost": "warning", "generated-name-clash": "error"}
    assert repo.guard("accept", "--inline", "--reason", "no C++ yet").code == 0
    assert repo.check().code == 0


@pytest.mark.parametrize(("path", "rules"), [("api/bay.proto", 1), ("api/depot_v2.proto", 0), ("demo/bay.proto", 0)])
def test_one_name_in_two_files_clashes_unless_they_are_copies(repo, path, rules):
    text = proto(f'option go_package = "example.com/depot"; {LID}')
    repo.commit({"api/depot.proto": text})
    repo.write({path: text})
    assert repo.check().rules == ["generated-name-clash"] * rules


def test_names_that_collide_only_in_a_merge_come_with_the_way_out(repo):
    body = "message Crate {{\n{}\n\n\n\nstring id = 1;\n\n\n\n{}\n}}"
    repo.commit({"depot.proto": proto(body.format("", "")), "proto-guard.toml": 'languages = ["java"]'})
    repo.git("switch", "-qc", "topic")
    repo.commit({"depot.proto": proto(body.format("", "int32 items_count = 3;"))})
    repo.git("switch", "-q", "main")
    repo.commit({"depot.proto": proto(body.format("repeated string items = 2;", ""))})
    repo.git("merge", "--no-commit", "topic")
    assert "git merge --abort" in repo.guard("check").out
    repo.git("merge", "--abort")
    repo.git("switch", "-q", "topic")
    repo.write({"depot.proto": proto(body.format("", "int32 total = 3;"))})
    assert repo.check().code == 0
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.git("merge", "--no-commit", "topic")
    assert repo.check().code == 0


def test_optional_breaks_only_the_languages_whose_types_change(repo):
    repo.commit({"depot.proto": proto("message Crate { string title = 1; }")})
    repo.write({"depot.proto": proto("message Crate { optional string title = 1; }")})
    assert [it["languages"] for it in repo.check().findings] == [["go", "typescript"]]
    assert repo.check("--language", "java").code == 0


GO = 'option go_package = "example.com/depot";'
JAVA = 'option java_package = "com.example"; option java_multiple_files = true;'


@pytest.mark.parametrize(
    ("options", "other", "own", "name", "free"),
    [
        (GO, "message Crate { message Lid { } }", "", "Crate_Lid", "Crate_LidInfo"),
        (GO, "message Crate { message Lid { } message LidInfo { } }", "", "Crate_Lid", "Crate_LidData"),
        (GO, "message Crate { message Lid { } }", "message Crate_LidInfo { }", "Crate_Lid", "Crate_LidData"),
        (GO, "message Crate { message Lid { } message LidInfo { } message LidData { } }", "", "Crate_Lid", None),
        (JAVA, "message Crate { }", "", "CrateOrBuilder", "CrateOrBuilderInfo"),
        (JAVA, "message Crate { } message CrateOrBuilderInfo { }", "", "CrateOrBuilder", "CrateOrBuilderData"),
        ('option java_package = "com.example";', "message DepotInfo { }", "", "Depot", "DepotData"),
    ],
)
def test_a_suggested_name_is_free_in_the_other_files_too(repo, options, other, own, name, free):
    repo.commit({"yard.proto": proto(options + other), "depot.proto": proto(options + own)})
    repo.write({"depot.proto": proto(f"{options}{own} message {name} {{ }}")})
    suggested = {found for it in repo.check().findings for found in re.findall(r"such as (\w+)", it["fix"])}
    assert repo.check().code == 1 and suggested == ({free} if free else set())
    if free:
        repo.write({"depot.proto": proto(f"{options}{own} message {free} {{ }}")})
        assert repo.check().findings == []
