"""This repository is a pre-commit hook and holds a schema, and the releases of each must not disturb the other."""

import json
import re
import sys

import yaml
from ci_events import ZEROS, Server, crate
from support import PROJECT, run

HOOKS = {".pre-commit-hooks.yaml": (PROJECT / ".pre-commit-hooks.yaml").read_bytes()}


def autoupdate(user, tool, rev):
    entry = {"repo": tool.root.as_uri(), "rev": rev, "hooks": [{"id": "proto-guard"}]}
    user.write({".pre-commit-config.yaml": yaml.safe_dump({"repos": [entry]})})
    cache = {"PRE_COMMIT_HOME": str(user.root.parent / "cache")}
    result = run(user.root, sys.executable, "-m", "pre_commit", "autoupdate", env=cache)
    assert result.code == 0, result.out + result.err
    return yaml.safe_load(user.read(".pre-commit-config.yaml"))["repos"][0]["rev"]


def test_autoupdate_ignores_schema_releases_and_ci_finds_them(repo, tmp_path):
    tool = Server.create(tmp_path / "tool")
    first = tool.commit({**HOOKS, **crate()})
    second = tool.commit(crate("int64 qty = 1; string label = 2;"))
    newest = tool.commit()
    for name, commit in (("schema-v1.0.0", first), ("schema-v2.0.0", second)):
        assert run(tool.root, sys.executable, PROJECT / "examples/tag_schema.py", name, commit).code == 0
        assert tool.git("diff", name, commit) == ""
    assert autoupdate(repo, tool, newest) == newest

    tool.git("tag", "schema-v2.0.1", second)  # the plain way
    assert autoupdate(repo, tool, newest) == "schema-v2.0.1"

    event = tool.event("push", "refs/tags/schema-v2.0.0", before=ZEROS)
    result = tool.checkout("schema-v2.0.0", depth=0).check("--against", "ci", env=event)
    assert "schema-v1.0.0" in json.dumps(json.loads(result.out)["baselines"])


def test_no_page_tells_people_to_tag_the_schema_the_plain_way():
    pages = [*PROJECT.glob("*.md"), *PROJECT.glob("docs/**/*.md")]
    assert [page.name for page in pages if re.search(r"git tag (-a )?schema-v", page.read_text(encoding="utf-8"))] == []
