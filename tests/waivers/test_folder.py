"""The `waivers` folder, and `init --owners`, which sets it up."""

import json
from fnmatch import fnmatch

import pytest
from support import proto

SETTING = {"proto-guard.toml": 'waivers = "proto-waivers"\n'}
OLD = proto("message Crate {\n  int64 qty = 1;\n  int64 cost = 2;\n}")
NEW = OLD.replace("int64 qty", "int32 qty")
COMMENT = "// proto-guard: allow field-type-changed depot.Crate.qty int64 -> int32 -- small\n"
ENTRY = 'rule = "field-type-changed"\nsymbol = "depot.Crate.cost"\nchange = "int64 -> int32"\n'


def files(repo):
    return sorted(repo.root.glob("proto-waivers/*"))


def changed(repo):
    return sorted(line.split(maxsplit=1)[1] for line in repo.git("status", "--porcelain", "-uall").splitlines())


def test_each_accept_writes_one_new_file_and_nothing_else(repo):
    repo.commit(SETTING | {"a.proto": OLD})
    repo.write({"a.proto": NEW})
    for _ in range(2):
        assert repo.guard("accept", "--reason", "small").code == 0
    [first] = files(repo)
    assert changed(repo) == ["a.proto", f"proto-waivers/{first.name}"]
    repo.git("add", "a.proto")
    assert (repo.check().code, repo.check("--staged").code) == (0, 1)
    repo.commit(tag="v1")
    repo.write({"a.proto": NEW.replace("int64", "int32")})
    repo.guard("accept", "--reason", "small")
    assert (len(files(repo)), repo.check().json["approved"]) == (2, 1)


def test_comments_waive_nothing_and_are_not_offered(repo):
    repo.commit(SETTING | {"a.proto": OLD})
    repo.write({"a.proto": NEW + COMMENT})
    result = repo.guard("check")
    assert (result.code, "this comment waives nothing" in result.err) == (1, True)
    assert "// proto-guard: allow" not in result.out
    assert repo.guard("accept", "--inline", "--reason", "small").code == 2


def test_branches_that_each_approve_a_break_merge(repo):
    repo.commit(SETTING | {"a.proto": OLD, "b.proto": OLD.replace("Crate", "Lid")}, tag="v1")
    for name, schema in (("a", NEW), ("b", NEW.replace("Crate", "Lid"))):
        repo.git("switch", "-qc", name, "v1")
        repo.write({f"{name}.proto": schema})
        repo.guard("accept", "--reason", "small")
        repo.commit()
    repo.git("merge", "-q", "--no-edit", "a")
    assert repo.check("--against", "v1").json["approved"] == 2


def test_prune_deletes_a_file_that_nothing_needs(repo):
    repo.commit(SETTING | {"a.proto": OLD})
    repo.write({"a.proto": NEW})
    repo.guard("accept", "--reason", "small")
    repo.guard("accept", "--prune")
    assert len(files(repo)) == 1
    repo.commit()
    repo.guard("accept", "--prune")
    assert files(repo) == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f'format = 2\nreason = "x"\n[[allow]]\n{ENTRY}', "upgrade proto-guard"),
        (f"format = 1\n[[allow]]\n{ENTRY}", "reason is required"),
        ("<<<<<<< HEAD", "proto-waivers/w.toml"),
    ],
)
def test_a_file_that_cannot_be_read_is_named(repo, text, cause):
    repo.commit(SETTING | {"a.proto": OLD})
    repo.write({"a.proto": NEW, "proto-waivers/w.toml": text})
    result = repo.check()
    assert (result.code, cause in result.err) == (2, True)


@pytest.mark.parametrize("format", ["text", "markdown", "json", "github", "gitlab", "sarif", "junit"])
def test_every_format_counts_the_approved_breaks(repo, format):
    repo.commit(SETTING | {"a.proto": OLD})
    repo.write({"a.proto": OLD.replace("int64", "int32")})
    repo.guard("accept", "--reason", "small")
    report = repo.guard("check", "--format", format).out
    assert ("2 approved breaks" in report, "no breaking changes" in report) == (True, False)


def test_one_refactor_is_one_finding_and_one_approval(repo):
    messages = "\n".join(f"message Part{number} {{ int32 size = 1; }}" for number in range(59))
    repo.commit(SETTING | {"a.proto": proto(f"message Crate {{ }}\n{messages}")})
    repo.write({"a.proto": proto("message Crate { }"), "b.proto": proto(messages)})
    assert len(repo.check().findings) == 59
    assert len(repo.guard("check").out.splitlines()) < 15
    repo.guard("accept", "--reason", "split")
    assert len(files(repo)[0].read_text().splitlines()) < 25
    summary = repo.guard("check", "--format", "markdown").out
    assert ("59 approved breaks" in summary, summary.count("Part58"), summary.count("split")) == (True, 1, 2)


def owners_of(repo, path, file="CODEOWNERS"):
    """As the hosts read these patterns: the last that matches wins."""
    rules = [line.split() for line in repo.read(file).splitlines() if line.strip() and line[0] not in "#[^"]
    patterns = (it[1:] + "*" * it.endswith("/") if it[0] == "/" else it for it, *_ in rules)
    names = (path if it[0] == "/" else path.rpartition("/")[2] for it, *_ in rules)
    return [rule[1:] for rule, name, it in zip(rules, names, patterns, strict=True) if fnmatch(name, it)][-1]


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("proto-guard.toml", f'# Ours.\n\n[[allow]]\n{ENTRY}reason = "cheap"\n'),
        ("pyproject.toml", f'# Ours.\n[project]\nname = "x"\n\n[[tool.proto-guard.allow]]\n{ENTRY}reason = "cheap"\n'),
    ],
)
def test_init_moves_the_waivers_and_guards_every_way_past_the_check(repo, name, settings):
    repo.commit({"a.proto": OLD, "gone.proto": proto("message Gone { }")}, tag="v1")
    deletion = "// proto-guard: allow file-deleted gone.proto -- small\n"
    narrowed = OLD.replace("int64", "int32")
    repo.write({"gone.proto": None, ".github/CODEOWNERS": "* @everyone\n"})
    repo.commit({"a.proto": narrowed + COMMENT + deletion, name: settings})
    before = repo.check("--against", "v1").findings
    result = repo.guard("init", "--owners", "@acme/api")
    assert (result.code, "Code Owners" in result.out) == (0, True), result.err
    assert (repo.read("a.proto"), "allow" in repo.read(name), "# Ours." in repo.read(name)) == (narrowed, False, True)
    assert (len(files(repo)), repo.check("--against", "v1").findings) == (2, before)
    assert "New waivers" not in repo.guard("check", "--format", "markdown").out
    guarded = [name, "proto-waivers/new.toml", "api/buf.yaml", "api/proto-guard.toml", "buf.work.yaml", "CODEOWNERS"]
    for path in (*guarded, ".github/CODEOWNERS", ".github/workflows/proto-guard.yml"):
        assert owners_of(repo, path, ".github/CODEOWNERS") == ["@acme/api"]
    assert owners_of(repo, "a.proto", ".github/CODEOWNERS") == ["@everyone"]
    repo.commit()
    repo.guard("init", "--owners", "@acme/api")
    assert changed(repo) == []


def test_on_gitlab_the_rules_get_a_section_that_is_required(repo):
    repo.commit({"a.proto": OLD, ".gitlab-ci.yml": "", ".gitlab/CODEOWNERS": "^[Docs]\r\n*.md @writers\r\n"})
    for team in ("@old", "@api"):
        repo.guard("init", "--owners", team)
    text = repo.read(".gitlab/CODEOWNERS")
    assert (text.count("\r\n[proto-guard]\r\n"), "@old" in text, text.count("\n") - text.count("\r\n")) == (1, False, 0)
    assert owners_of(repo, ".gitlab-ci.yml", ".gitlab/CODEOWNERS") == ["@api"]


@pytest.mark.parametrize("owner", ["team", "", "@a\n* @b"])
def test_what_is_no_owner_writes_nothing(repo, owner):
    repo.commit({"a.proto": OLD})
    assert (repo.guard("init", "--owners", owner).code, changed(repo)) == (2, [])


def test_the_stored_form_of_format_1_is_read(repo):
    stored = 'format = 1\nreason = "small"\n\n[[allow]]\nrule = "field-type-changed"\nchange = "int64 -> int32"\n'
    stored += f'symbols = {json.dumps(["depot.Crate.qty", "depot.Crate.cost"])}\npath = "a.proto"\n'
    repo.commit(SETTING | {"a.proto": OLD})
    repo.write({"a.proto": OLD.replace("int64", "int32"), "proto-waivers/small.toml": stored})
    assert [finding["waived"] for finding in repo.check().findings] == ["small", "small"]
