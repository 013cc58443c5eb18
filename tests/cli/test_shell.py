"""A printed command does what it says when it is pasted."""

import shlex

import pytest

from proto_guard import shell
from proto_guard.cli.arguments import parse

NAMES = ["-A", ":x", ":!x", "*", "[ab]", "a b", "a;b", "$(a)", "it's", "a\\b", "plain"]


def test_git_adds_the_named_file_and_no_other(repo):
    for name in [*NAMES, "a", "x", "ab"]:
        (repo.root / name).write_text("")
    for index, name in enumerate(NAMES, 1):
        repo.git(*shlex.split(shell.command("add", shell.pathspec(name))))
        assert sorted(repo.git("ls-files", "-z").split("\0")[:-1]) == sorted(NAMES[:index])


@pytest.mark.parametrize("name", NAMES)
def test_an_option_keeps_its_value(name):
    line = shell.command("accept", *shell.option("--symbol", name), "--reason", "why")
    assert parse(shlex.split(line))[1]["symbols"] == [name]


def test_plain_words_stay_plain():
    assert shell.command("git", "add", shell.pathspec("a/b.proto"), shell.operand("c")) == "git add a/b.proto c"
    assert shell.operand("-c") == "./-c"
