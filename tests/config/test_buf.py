"""buf.yaml and buf.work.yaml are the lowest layer of configuration."""

import json
import posixpath

import pytest
from support import guard, proto, run, write

BASE = 'option go_package = "a"; option java_package = "a"; message Crate { int64 qty = 1; string tag = 2; }'
EDITS = {
    "type": ("int64", "int32"),
    "name": ("qty", "amount"),
    "go": ('go_package = "a"', 'go_package = "b"'),
    "java": ('java_package = "a"', 'java_package = "b"'),
    "reserved": ("string tag = 2;", 'reserved 2; reserved "tag";'),
    "unreserved": ("string tag = 2;", ""),
}


def refused(repo, path="depot.proto", *flags, package="depot"):
    """Which of the edits block."""
    blocked = set()
    for name, edit in EDITS.items():
        repo.write({path: proto(BASE.replace(*edit), package=package)})
        if repo.check(*flags).findings:
            blocked.add(name)
    repo.write({path: proto(BASE, package=package)})
    return blocked


ALL = set(EDITS)


@pytest.mark.parametrize(
    ("breaking", "expected"),
    [
        ("{}", ALL),
        ("{use: [WIRE]}", {"type", "unreserved"}),
        ("{use: [WIRE_JSON]}", {"type", "unreserved", "name"}),
        ("{use: [WIRE, FILE_SAME_GO_PACKAGE]}", {"type", "unreserved", "go"}),
        ("{use: [FIELD_SAME_NAME]}", {"name"}),
        ("{except: [FILE_SAME_GO_PACKAGE]}", ALL - {"go"}),
        ("{except: [FIELD_NO_DELETE]}", ALL - {"reserved", "unreserved"}),
        ("{use: [FILE, FIELD_NO_DELETE_UNLESS_NUMBER_RESERVED], except: [FIELD_NO_DELETE]}", ALL - {"reserved"}),
        ("{ignore_only: {FIELD_SAME_TYPE: [depot.proto], FIELD_SAME_NAME: [other]}}", ALL - {"type"}),
        ("{ignore: [depot.proto]}", set()),
    ],
)
def test_breaking_section(repo, breaking, expected):
    repo.commit({"depot.proto": proto(BASE), "buf.yaml": f"version: v2\nbreaking: {breaking}\n"})
    assert refused(repo) == expected


def test_our_settings_win_key_by_key(repo):
    repo.commit(
        {
            "depot.proto": proto(BASE),
            "buf.yaml": "version: v1\nbreaking: {use: [WIRE, FILE], except: [FIELD_SAME_NAME, FILE_SAME_GO_PACKAGE]}",
        }
    )
    repo.write({"proto-guard.toml": 'level = "json"\n[rules]\nfield-renamed = "error"'})
    assert refused(repo) == {"type", "unreserved", "name"}
    assert refused(repo, "depot.proto", "--level", "source") == ALL - {"go"}


@pytest.mark.parametrize(
    "files",
    [
        {
            "buf.yaml": "version: v2\nmodules:\n- {path: a, excludes: [a/old]}\n"
            "- {path: b, breaking: {use: [FILE]}}\nbreaking: {use: [WIRE]}"
        },
        {
            "buf.work.yaml": "version: v1\ndirectories: [a, b]",
            "a/buf.yaml": "version: v1\nbuild: {excludes: [old]}\nbreaking: {use: [WIRE]}",
        },
    ],
    ids=["v2", "v1"],
)
def test_modules(repo, files):
    paths = ("a/depot.proto", "b/depot.proto", "a/old/depot.proto", "outside/depot.proto")
    repo.commit({**files, **dict.fromkeys(paths, proto(BASE))})
    assert [refused(repo, path) for path in paths] == [{"type", "unreserved"}, ALL, set(), set()]


def test_a_module_in_a_subfolder_speaks_only_for_itself(repo):
    repo.commit(
        {
            "a/buf.yaml": "version: v1\nbreaking: {use: [WIRE]}",
            "testdata/buf.yaml": "[",
            "a/depot.proto": proto(BASE),
            "b/depot.proto": proto(BASE),
        }
    )
    assert (refused(repo, "a/depot.proto"), refused(repo, "b/depot.proto")) == ({"type", "unreserved"}, ALL)


def test_a_moved_module_keeps_its_baseline(repo):
    repo.commit({"buf.yaml": "version: v2\nmodules: [{path: old}]", "old/x/depot.proto": proto(BASE)})
    repo.git("mv", "old", "new")
    repo.write({"buf.yaml": "version: v2\nmodules: [{path: new}]"})
    assert repo.check().findings == []
    assert refused(repo, "new/x/depot.proto") == ALL


@pytest.mark.parametrize(("package", "expected"), [("depot.v1beta1", set()), ("depot.v1", ALL)])
def test_unstable_packages(repo, package, expected):
    repo.commit(
        {
            "depot.proto": proto(BASE, package=package),
            "buf.yaml": "version: v1\nbreaking: {ignore_unstable_packages: true}",
        }
    )
    assert refused(repo, package=package) == expected


def test_what_cannot_be_honoured_is_said(repo):
    config = "version: v2\nplugins: [{plugin: touch pwned}]\n"
    config += "breaking: {use: [FILE, MY_RULE], disable_builtin: true}"
    repo.commit({"depot.proto": proto(BASE), "buf.yaml": config})
    repo.write({"depot.proto": proto(BASE.replace("int64", "int32"))})
    result = repo.check()
    assert result.code == 1
    assert all(word in result.err for word in ("`plugins`", "MY_RULE", "disable_builtin"))
    assert not (repo.root / "pwned").exists()


FOLDERS = ("a", "a/sub", "b", "2024-01-15", "1.10", "no", "null")
V1, V2 = "version: v1\n", "version: v2\n"
NESTED = V2 + "modules: [{path: a, breaking: {use: [%s]}}, {path: a/sub, breaking: {use: [%s]}}]"
SPELLINGS = {
    "names like other types": V2 + "modules: [{path: 2024-01-15}, {path: 1.10}, {path: no}, {path: 'null'}]",
    "tabs": "version:\tv2\t# why\n# a\n\t# b\nmodules:\t\n  - path:\ta\t\n",
    "JSON": json.dumps({"version": "v2", "modules": [{"path": "b"}]}, indent="\t"),
    "two documents": f"---\n{V2}modules: [{{path: a}}]\n---\nmodules: [",
    "anchors": V2 + "modules:\n- {path: &p a, breaking: &b {use: [FILE_NO_DELETE]}}\n- {path: &p b}\n"
    "- {path: no, breaking: {<<: *b}}",
    "empty values": V2 + "modules:\n-\n- path: null\nlint:\nbreaking:\n  use: ['']\n  except: ~\n  ignore:\n  -\n  - a",
    "yes": V2 + "breaking: {ignore_unstable_packages: Y}",
    "no": V2 + "breaking: {ignore_unstable_packages: off, disable_builtin: false}",
    "a section that sets nothing": V2 + "modules: [{path: a, breaking: {use: [], ignore_unstable_packages: false}}]\n"
    "breaking: {ignore: [./a/sub/]}",
    "ignore above a module": V2 + "modules: [{path: a/sub}, {path: b}, {path: no}]\nbreaking: {ignore: [a, b]}",
    "ignore_only above a module": V2 + "modules: [{path: a/sub}]\nbreaking: {ignore_only: {FILE: [a]}}",
    "a backslash": V2 + "breaking: {ignore: ['a\\sub']}",
    "the inner module is stricter": NESTED % ("FILE_NO_DELETE", "FILE"),
    "the outer module is stricter": NESTED % ("FILE", "FILE_NO_DELETE"),
    "roots": "version: v1beta1\nbuild: {roots: [a, b]}\nbreaking: {ignore: [sub]}",
    "old names": {"buf.work": V1 + "directories: [./a/, 1.10]", "a/buf.mod": V1 + "breaking: {ignore: [sub]}"},
    "both names": {"buf.yaml": V1, "buf.mod": V1 + "breaking: {ignore: [a]}"},
}


@pytest.mark.parametrize("files", SPELLINGS.values(), ids=SPELLINGS)
def test_a_file_is_read_as_buf_reads_it(tmp_path, files):
    for side, kind in (("old", "int64"), ("new", "string")):
        write(tmp_path / side, files if isinstance(files, dict) else {"buf.yaml": files})
        for number, folder in enumerate(FOLDERS):
            package = f"p{number}.v1beta1" if folder == "b" else f"p{number}.v1"
            write(
                tmp_path / side, {f"{folder}/f{number}.proto": proto(f"message M {{ {kind} a = 1; }}", package=package)}
            )
    flags = "--against", "../old", "--error-format", "json"
    theirs = run(tmp_path / "new", "buf", "breaking", *flags, env={"BUF_CACHE_DIR": str(tmp_path / "cache")})
    assert theirs.code == 100, theirs.err
    ours = guard(tmp_path, "compare", "old", "new", "--format", "json")
    assert "not supported" not in ours.err
    reports = map(json.loads, theirs.out.splitlines())
    assert {posixpath.dirname(it["path"]) for it in ours.findings} == {posixpath.dirname(it["path"]) for it in reports}


def test_a_file_under_its_old_name_is_read_before_it_is_committed(repo):
    repo.commit({"depot.proto": proto(BASE)})
    repo.write({"buf.mod": V1 + "breaking: {use: [WIRE]}"})
    assert refused(repo) == {"type", "unreserved"}


@pytest.mark.parametrize(("users_rules", "code"), [("FILE", 1), ("WIRE", 0)])
def test_a_renamed_type_counts_in_the_module_that_uses_it(repo, users_rules, code):
    def schemas(name):
        user = proto(f'import "lid.proto"; message Crate {{ {name} lid = 1; }}')
        return {"a/lid.proto": proto(f"message {name} {{ }}"), "b/depot.proto": user}

    modules = f"modules: [{{path: a, breaking: {{use: [WIRE]}}}}, {{path: b, breaking: {{use: [{users_rules}]}}}}]"
    repo.commit({"buf.yaml": V2 + modules, **schemas("Lid")})
    repo.write(schemas("Cap"))
    assert repo.check().code == code


@pytest.mark.parametrize(("flags", "code"), [((), 1), (("--level", "wire"), 0)])
def test_our_level_caps_bufs_rules(repo, flags, code):
    repo.commit({"buf.yaml": V2 + "breaking: {use: [WIRE]}", "a.proto": proto("message M { oneof o { bool a = 1; } }")})
    repo.write({"a.proto": proto("message M { oneof p { bool a = 1; } }")})
    assert repo.check(*flags).code == code


def test_imports_from_outside_the_workspace(repo, tmp_path):
    library = {"a.proto": proto('import "b.proto"; message A { B b = 1; }'), "b.proto": proto("message B { }")}
    write(tmp_path / "library", library)
    body = f'import "a.proto"; {BASE} message User {{ A a = 1; }}'
    repo.commit({"buf.yaml": "version: v2", "depot.proto": proto(body)})
    repo.write({"depot.proto": proto(body.replace("int64", "int32"))})
    assert repo.check("-I", tmp_path / "library").rules == ["field-type-changed"]


def test_a_module_dropped_from_the_workspace_is_a_deletion(repo):
    files = dict.fromkeys(("a/depot.proto", "b/yard.proto", "outside/bay.proto"), proto(BASE))
    repo.commit({"buf.yaml": "version: v2\nmodules: [{path: a}, {path: b}]", **files})
    repo.write({"buf.yaml": "version: v2\nmodules: [{path: a}]", "b/yard.proto": None, "outside/bay.proto": None})
    assert [finding["symbol"] for finding in repo.check().findings] == ["b/yard.proto"]


def test_an_empty_breaking_section_inherits(repo):
    config = "version: v2\nmodules: [{path: a, breaking: {}}]\nbreaking: {use: [WIRE]}"
    repo.commit({"buf.yaml": config, "a/depot.proto": proto(BASE), "b/depot.proto": proto(BASE)})
    assert refused(repo, "a/depot.proto") == {"type", "unreserved"}
    assert "b/depot.proto is left out by the configuration" in repo.check("b/depot.proto").err


def test_an_image_against_its_workspace(repo, tmp_path):
    config = "version: v2\nmodules: [{path: proto}]\nbreaking: {ignore: [proto/draft]}"
    repo.write({"buf.yaml": config, "proto/depot.proto": proto(BASE), "proto/draft/d.proto": proto("message D { }")})
    assert run(repo.root, "buf", "build", "-o", "old.binpb", env={"BUF_CACHE_DIR": str(tmp_path)}).code == 0
    repo.write({"proto/depot.proto": proto(BASE.replace("int64", "int32"))})
    assert repo.guard("compare", "old.binpb", ".", "--format", "json").rules == ["field-type-changed"]


IGNORING = "version: {}\nbreaking: {{ignore: [depot]}}"


@pytest.mark.parametrize("inner", ["v1", "v2"])
@pytest.mark.parametrize(
    "outer",
    [
        "version: v1",
        "version: v1beta1",
        "version: v2",
        "version: v2\nmodules: [{path: proto}]",
        "version: v2\nmodules: [{path: ., includes: [proto/depot]}]",
    ],
)
def test_a_nested_file_is_ignored_as_in_buf(repo, tmp_path, outer, inner):
    repo.commit({"buf.yaml": outer, "proto/buf.yaml": IGNORING.format(inner), "proto/depot/depot.proto": proto(BASE)})
    old = repo.clone(tmp_path / "old")
    repo.write({"proto/depot/depot.proto": proto(BASE.replace("int64", "string"))})
    assert run(repo.root, "buf", "breaking", "--against", old.root, env={"BUF_CACHE_DIR": str(tmp_path)}).code == 100
    assert repo.check().code == 1


@pytest.mark.parametrize(
    ("outer", "inner", "obeyed"),
    [
        ("version: v1\nbuild: {excludes: [proto]}", "v1", True),
        ("version: v2\nmodules: [{path: other}]", "v1", True),
        ("version: v2\nmodules: [{path: ., excludes: [proto]}]", "v2", True),
        ("version: v2\nmodules: [{path: ., excludes: [proto]}]", "v1", False),
    ],
)
def test_a_nested_file_in_a_folder_that_is_left_out(repo, tmp_path, outer, inner, obeyed):
    schemas = dict.fromkeys(("proto/depot.proto", "other/depot.proto"), proto(BASE))
    repo.commit({"buf.yaml": outer, "proto/buf.yaml": f"version: {inner}", **schemas})
    assert (run(repo.root / "proto", "buf", "build", env={"BUF_CACHE_DIR": str(tmp_path)}).code == 0) == obeyed
    assert refused(repo, "proto/depot.proto") == (ALL if obeyed else set())


@pytest.mark.parametrize(
    "files",
    [
        {"buf.yaml": "version: v2\nmodules: [{path: api}, {path: ap}]"},
        {"buf.work.yaml": "version: v1\ndirectories: [api, ap]"},
    ],
)
def test_a_module_without_a_schema_is_named(repo, files):
    repo.commit({**files, "api/depot.proto": proto(BASE)})
    repo.write({"api/depot.proto": proto(BASE + " message Lid { }")})
    notices = repo.check().err
    assert "the module ap holds no .proto file" in notices
    assert "the module api" not in notices


@pytest.mark.parametrize(("old", "new", "code"), [("bytes", "string", 1), ("string", "bytes", 0)])
def test_bytes_that_become_an_unchecked_string_block_as_in_buf(repo, old, new, code):
    repo.commit({"a.proto": proto(f"message A {{ optional {old} a = 1; }}", "proto2")})
    repo.write({"a.proto": proto(f"message A {{ optional {new} a = 1; }}", "proto2")})
    assert repo.check("--level", "wire").code == 0
    repo.write({"buf.yaml": "version: v2\nbreaking: {use: [WIRE]}"})
    assert repo.check().code == code
