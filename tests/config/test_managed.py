"""buf's managed mode: the options that generators are handed are the ones that are judged."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from support import guard, proto, run

BUF = shutil.which("buf", path=str(Path(sys.executable).parent))
CRATE = "message Crate { int64 qty = 1; }"
DEPOT = "depot/v1/depot.proto"


def template(*plugins, enabled=True, disable=(), inputs=(), **overrides):
    override = [{"field_option" if it == "jstype" else "file_option": it, "value": overrides[it]} for it in overrides]
    managed = {"enabled": enabled, "override": override, "disable": list(disable)}
    listed = "".join(f"  - local: protoc-gen-{plugin}\n    out: gen\n" for plugin in plugins)
    return f"version: v2\nmanaged: {json.dumps(managed)}\ninputs: {json.dumps(inputs)}\nplugins:\n{listed}"


def go(prefix="example.com/gen", **more):
    return template("go", go_package_prefix=prefix, **more)


def start(repo, generation, body=CRATE, **files):
    repo.commit({"buf.yaml": "version: v2\n", "buf.gen.yaml": generation, DEPOT: depot(body), **files})


def depot(body=CRATE):
    return proto(body, package="depot.v1")


def changes(result):
    return sorted(f"{it['severity']} {it['change'] or it['rule']}" for it in result.findings)


@pytest.mark.parametrize(
    ("added", "rules"), [("service Depot { }", []), ("message DepotProto { }", ["generated-name-clash"])]
)
def test_javas_outer_class_is_the_managed_one(repo, added, rules):
    start(repo, template("java"))
    repo.write({DEPOT: depot(CRATE + added)})
    assert repo.check().rules == rules


MOVED = "error go_package: example.com/gen/depot/v1;depotv1 -> "
V1 = "version: v1\nmanaged:\n  enabled: true\n  go_package_prefix:\n    default: example.com/gen\n"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"buf.gen.yaml": go("example.com/api")}, [MOVED + "example.com/api/depot/v1;depotv1"]),
        ({"buf.gen.yaml": go(enabled=False)}, [MOVED + "(none)"]),
        ({"buf.gen.yaml": go(disable=[{"path": "depot"}])}, [MOVED + "(none)"]),
        ({"buf.gen.yaml": go(disable=[{"path": "yard"}, {"module": "buf.build/googleapis/googleapis"}])}, []),
        ({"buf.gen.yaml": go(optimize_for="CODE_SIZE", java_package_prefix="org")}, []),
        ({"buf.gen.yaml": V1 + "plugins:\n  - plugin: go\n"}, []),
        ({"buf.gen.yaml": template("go", "java", go_package_prefix="example.com/gen"), "CrateOrBuilder.java": ""}, []),
        ({"buf.gen.yaml": None, "buf.gen.go.yaml": go()}, []),
        ({"buf.gen.yaml": None, "tools/buf.gen.yaml": go(inputs=[{"directory": ".."}])}, []),
        ({"buf.gen.ts.yaml": template("es", enabled=False), "examples/buf.gen.yaml": "managed: ["}, []),
    ],
)
def test_an_edit_to_the_template_alone_is_judged_by_the_hook(repo, files, expected):
    start(repo, go())
    repo.write(files)
    repo.git("add", "-A")
    assert changes(repo.check("--staged")) == expected
    assert repo.guard("hook", env={"GIT_INDEX_FILE": ".git/index"}).code == bool(expected)


def test_switching_it_on_hurts_only_what_was_generated(repo):
    start(repo, template("java", enabled=False))
    repo.write({"buf.gen.yaml": template("java", "csharp", "objc")})
    assert changes(repo.check()) == [
        "error java_multiple_files: false -> true",
        "error java_outer_classname: Depot -> DepotProto",
        "error java_package: depot.v1 -> com.depot.v1",
    ]


def test_what_it_fills_in_shows_no_language(repo):
    start(repo, template("prost", disable=[{"path": "java"}]), "message Crate { string label = 1; }")
    repo.write({DEPOT: depot("message Crate { string label = 1; bytes label_bytes = 2; }")})
    assert [it["severity"] for it in repo.check().findings] == ["warning"]


@pytest.mark.parametrize(
    "body",
    [
        'option go_package = "example.com/«a|b»";' + CRATE,
        'option java_package = "«a|b»";' + CRATE,
        "option cc_enable_arenas = «true|false»;" + CRATE,
        "option java_multiple_files = «true|false»;" + CRATE,
        "message Crate { int64 qty = 1 [jstype = «JS_NORMAL|JS_STRING»]; }",
    ],
)
def test_an_overridden_option_blocks_only_where_buf_does(repo, body):
    before, _, rest = body.partition("«")
    values, _, after = rest.partition("»")
    old, new = (before + value + after for value in values.split("|"))
    start(repo, template("go", "java", "es", "cpp", go_package_prefix="example.com/gen", jstype="JS_STRING"), old)
    repo.write({DEPOT: depot(new)})
    assert [it["severity"] for it in repo.check().findings] == ["error"]
    if BUF:
        assert run(repo.root, BUF, "breaking", "--against", ".git").code == 100
    repo.write({"buf.yaml": None})
    assert [it["severity"] for it in repo.check().findings] == ["warning"]


def test_writing_out_what_it_gave_and_switching_it_off_keeps_the_code(repo):
    repo.commit({"buf.gen.yaml": go(), DEPOT: depot()})
    written = 'option go_package = "example.com/gen/depot/v1;depotv1";'
    repo.write({"buf.gen.yaml": go(enabled=False), DEPOT: depot(written + CRATE)})
    assert repo.check().code == 0


@pytest.mark.parametrize(("enabled", "rules"), [(True, []), (False, ["definition-moved"])])
def test_a_definition_moves_freely_among_javas_multiple_files(repo, enabled, rules):
    repo.commit({"buf.gen.yaml": template("java", enabled=enabled), DEPOT: depot(CRATE + "message Lid { }")})
    repo.write({DEPOT: depot(), "depot/v1/lid.proto": depot("message Lid { }")})
    assert repo.check("--level", "package").rules == rules


def test_a_new_package_or_file_name_is_one_finding(repo):
    start(repo, template("java", "csharp"))
    repo.write({DEPOT: proto(CRATE, package="yard.v1")})
    assert repo.check().rules == ["package-changed"]
    repo.write({DEPOT: None, "depot/v1/yard.proto": depot()})
    [finding] = repo.check("--level", "package").findings
    assert "override java_outer_classname with DepotProto" in finding["fix"]


def test_go_packages_follow_the_folders(repo):
    lid, bay = proto("message Lid { }", package="lids"), proto("message Bay { }", package="bays")
    start(repo, go(), 'import "yard/lid.proto";' + CRATE, **{"yard/lid.proto": lid, "yard/bay.proto": bay})
    repo.write({"yard/bay.proto": bay + f'import "{DEPOT}";'})
    assert repo.check().rules == ["go-import-cycle"]
    repo.write({"yard/bay.proto": bay + "message Lid { }"})
    assert repo.check().rules == ["generated-name-clash"]


def test_an_overridden_package_and_outer_class_reach_across_folders(repo):
    start(repo, template("java", java_package="org.example", java_outer_classname="Api"))
    repo.write({"yard/lid.proto": proto("message Lid { }", package="yard")})
    assert changes(repo.check()) == ["error Java: Api"]


def test_a_prefix_that_never_shipped_may_be_taken_back(repo):
    start(repo, go())
    repo.git("checkout", "-q", "-b", "topic")
    repo.commit({"buf.gen.yaml": go("example.com/slip")})
    repo.write({"buf.gen.yaml": go()})
    assert repo.check().code == 0


def test_a_broken_template_is_refused_and_may_be_mended(repo):
    start(repo, go() + "managed: [")
    result = repo.check()
    assert (result.code, "buf.gen.yaml is not valid YAML" in result.err) == (2, True)
    repo.write({"buf.gen.yaml": go()})
    assert repo.check().findings == []


def test_a_new_prefix_can_be_waived_and_leaves_fixtures_current(repo):
    start(repo, template("java", enabled=False), **{"proto-guard.toml": '[fixtures]\ndir = "golden"'})
    assert repo.guard("fixtures", "update").code == 0
    repo.commit()
    repo.write({"buf.gen.yaml": template("java", jstype="JS_STRING", java_string_check_utf8=True)})
    assert repo.guard("fixtures", "verify").code == 0
    repo.guard("fixtures", "update")
    assert repo.git("status", "--porcelain", "golden") == ""
    assert repo.guard("accept", "--reason", "no users yet").code == 0
    assert repo.check().code == 0


def test_an_exported_folder_does_not_switch_it_off(repo, tmp_path):
    start(repo, go())
    shutil.copytree(repo.root / "depot", tmp_path / "export/depot")
    assert guard(repo.root, "check", "--against", tmp_path / "export").code == 0
