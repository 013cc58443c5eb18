"""A schema that a filter scrambles in git is judged by its real text."""

import sys

import pytest
from support import proto

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the filters are POSIX tools")

WIDE, NARROW = proto("message Crate { int64 qty = 1; }"), proto("message Crate { int32 qty = 1; }")
BREAK = ["field-type-changed"]
TURN = "tr a-z n-za-m"
PATH = "my api/depot.proto"


def filtered(repo, clean=TURN, smudge=TURN, text=WIDE):
    repo.git("config", "filter.hide.clean", clean)
    repo.git("config", "filter.hide.smudge", smudge)
    repo.commit({"my api/.gitattributes": "*.proto filter=hide", PATH: text})


@pytest.mark.parametrize("commands", [(TURN, TURN), ("gzip -n", "gzip -d"), ("base64", "base64 -d")])
def test_commits_and_the_index(repo, commands):
    filtered(repo, *commands)
    repo.write({PATH: WIDE.replace("1;", "1; bool sealed = 2;")})
    assert (repo.check().code, repo.check().err) == (0, "")
    repo.write({PATH: NARROW})
    assert repo.check().rules == BREAK
    repo.git("add", "-A")
    assert repo.check("--staged").rules == BREAK


def test_a_filter_that_has_been_dropped(repo):
    filtered(repo)
    repo.write({"my api/.gitattributes": None, PATH: NARROW})
    repo.git("add", "-A")
    assert repo.check().rules == BREAK


@pytest.mark.parametrize("setting", [("filter.hide.smudge", "false"), ("--remove-section", "filter.hide")])
def test_a_filter_that_does_not_restore_the_text(repo, setting):
    filtered(repo)
    repo.git("config", *setting)
    repo.write({PATH: NARROW})
    result = repo.check()
    assert result.code == 2
    assert f"{PATH} is stored through the git filter `hide`" in result.err


@pytest.mark.parametrize("text", [WIDE, "package depot;\nmessage Crate { }", "// nothing yet", WIDE.encode("utf-16")])
def test_plain_text_is_never_smudged(repo, text):
    filtered(repo, "cat", "touch smudged", text)
    repo.write({PATH: NARROW})
    assert repo.check().code in (0, 1)
    assert not (repo.root / "smudged").exists()
