"""`proto-guard accept`: what it records, and what it leaves as it was."""

import codecs

import pytest
from support import guard, proto

OLD = proto("message Crate { int64 qty = 1; string tag = 2; }")
NEW = proto("message Crate { int32 qty = 1; string tag = 2; }")
TWO_BREAKS = proto("message Crate { int32 qty = 1; }")
KEYS = 'rule = "field-type-changed"\nsymbol = "depot.Crate.qty"\nchange = "int64 -> int32"\npath = "a.proto"\n'
ENTRY = f'[[allow]]\n{KEYS}reason = "small"\n'
NESTED = ENTRY.replace("allow", "tool.proto-guard.allow")


@pytest.fixture
def broken(repo):
    repo.commit({"a.proto": OLD})
    repo.write({"a.proto": NEW})
    return repo


def waived(repo, *arguments):
    return [finding["waived"] for finding in repo.check(*arguments).findings]


def test_it_creates_the_configuration_once(broken):
    broken.write({"pyproject.toml": "[tool.other]\n", "sub/keep": ""})
    assert guard(broken.root / "sub", "accept", "--reason", "small").code == 0
    assert (broken.read("proto-guard.toml"), broken.read("pyproject.toml")) == (ENTRY, "[tool.other]\n")
    assert broken.check().code == 0
    assert broken.guard("accept", "--reason", "again").code == 0
    assert broken.read("proto-guard.toml") == ENTRY


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("proto-guard.toml", "# why\nlevel   = 'wire'  # loose\n[rules]", "\n\n" + ENTRY),
        ("proto-guard.toml", "# why\r\nlevel = 'wire'\r\n", ("\n" + ENTRY).replace("\n", "\r\n")),
        ("pyproject.toml", "[tool]\nproto-guard.level = 'wire'\n", "\n" + NESTED),
        ("ci/guard.toml", "[tool.proto-guard]\n", "\n" + NESTED),
    ],
)
def test_the_text_that_was_there_stays(broken, name, before, after):
    flags = ("--config", name) if "/" in name else ()
    broken.write({name: before})
    assert broken.guard("accept", "--reason", "small", *flags).code == 0
    assert broken.read(name) == before + after
    assert waived(broken, *flags) == ["small"]


def test_in_pyproject_it_writes_beside_our_table(broken):
    ours, theirs = "[tool.proto-guard]\nlevel = 'wire'\n", "\n# linting\n[tool.ruff]\nline-length = 99\n"
    broken.write({"pyproject.toml": ours + theirs})
    broken.guard("accept", "--reason", "small")
    assert broken.read("pyproject.toml") == f"{ours}\n{NESTED}{theirs}"
    assert not (broken.root / "proto-guard.toml").exists()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("proto-guard.toml", "# why\r\nallow = []\r\n"),
        ("proto-guard.toml", 'allow = [\n  # why\n  { rule = "rpc-deleted", symbol = "x", reason = "y" },\n]\n'),
        ("pyproject.toml", '# why\n[tool]\nproto-guard = { level = "wire" }\n'),
    ],
)
def test_inline_forms_are_extended(broken, name, text):
    broken.write({name: text})
    assert broken.guard("accept", "--reason", "small").code == 0
    assert waived(broken) == ["small"]
    assert "# why" in broken.read(name)
    assert broken.read(name).count("\r\n") == text.count("\r\n")


@pytest.mark.parametrize(("mark", "encoding"), [(b"", "latin-1"), (codecs.BOM_UTF8, "utf-8"), (b"", "utf-16")])
def test_any_reason_survives_in_any_encoding(broken, mark, encoding):
    before, reason = mark + "# café\n".encode(encoding), 'a "b" \\ c\n[[allow]] \x1b 日本 🙂'
    broken.write({"proto-guard.toml": before})
    broken.guard("accept", "--reason", reason)
    assert (broken.root / "proto-guard.toml").read_bytes().startswith(before)
    assert waived(broken) == [reason]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ((), "--reason"),
        (("--reason", " \t"), "needs a reason"),
        (("--reason", "x", "--rule", "field-delted"), "did you mean field-deleted?"),
        (("--reason", "x", "--symbol", "depot.Crate.qt"), "did you mean depot.Crate.qty?"),
    ],
)
def test_a_mistake_writes_nothing(broken, flags, said):
    result = broken.guard("accept", *flags)
    assert result.code == 2
    assert said in result.err
    assert not (broken.root / "proto-guard.toml").exists()


@pytest.mark.parametrize("flags", [("--rule", "field-type-changed"), ("--symbol", "depot.Crate.qty")])
def test_flags_narrow_it(broken, flags):
    broken.write({"a.proto": TWO_BREAKS})
    for _ in range(2):
        assert broken.guard("accept", "--reason", "small", *flags).code == 0
        assert broken.read("proto-guard.toml") == ENTRY
    assert broken.check().code == 1


def test_a_namesake_in_another_file_is_not_waived(repo):
    repo.commit({"a.proto": OLD, "b.proto": OLD})
    repo.write({"a.proto": NEW})
    repo.guard("accept", "--reason", "small")
    repo.write({"b.proto": NEW})
    assert waived(repo) == ["small", None]


def test_staged_is_not_recorded_twice_before_git_add(broken):
    broken.write({"proto-guard.toml": ""})
    broken.git("add", "-A")
    for _ in range(2):
        assert "git add proto-guard.toml" in broken.guard("accept", "--staged", "--reason", "small").out
    assert broken.read("proto-guard.toml") == ENTRY


def test_check_passes_after_every_kind_of_finding(repo):
    old = 'message A { optional string s = 1 [default = "a"]; reserved 5; } enum E { X = 1; }'
    new = 'message A { optional string s = 1 [default = "b\\n\\"é"]; } enum E { X = 1; Y = 2; }'
    repo.commit({"a.proto": proto(old, "proto2"), "my files/gone.proto": proto("message Gone { }")})
    repo.write({"a.proto": proto(new, "proto2"), "my files/gone.proto": None})
    repo.guard("accept", "--reason", "errors")
    assert (repo.check().code, repo.check("--fail-on", "warning").code) == (0, 1)
    repo.guard("accept", "--reason", "warnings", "--fail-on", "warning")
    assert sorted(waived(repo)) == ["errors", "errors", "errors", "warnings"]


def test_a_linked_configuration_outside_the_repository_is_not_written(broken, tmp_path):
    (tmp_path / "outside.toml").write_text("")
    (broken.root / "proto-guard.toml").symlink_to(tmp_path / "outside.toml")
    assert broken.guard("accept", "--reason", "small").code == 2
    assert (tmp_path / "outside.toml").read_text() == ""
