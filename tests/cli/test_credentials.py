"""No output holds the credentials of a URL, or the value of a header."""

import pytest
from support import proto

from proto_guard.sources.git import Repository
from proto_guard.urls import without_credentials

URL = "https://bot:SECRET@host.invalid/a.git?token=SECRET"
CLEANED = {
    URL: "https://host.invalid/a.git",
    "https://SECRET@host/a@1": "https://host/a@1",
    "git+HTTPS://bot:SE@CR/ET@host:8443/a#branch=main": "git+HTTPS://host:8443/a#branch=main",
    "https://git@corp:SECRET@host/a": "https://host/a",
    "https://bot%40corp:SE%2FCRET@host": "https://host",
    "ssh://git:SECRET@host/a": "ssh://host/a",
    "/work/https:/bot:SECRET@host/a": "/work/https:/host/a",
    "SECRET@host.invalid:acme/a.git": "host.invalid:acme/a.git",
    "git:SE@CRET@host:443": "host:443",
    "git@host.invalid:a.git?SECRET": "git@host.invalid:a.git",
    "unable to access 'https://host/a?t=SECRET/': 403": "unable to access 'https://host/a': 403",
}
UNTOUCHED = [
    "git@github.com:acme/a.git",
    "ssh://git@host:22/a.git",
    "https://host:8443/@scope/a",
    "file:///home/me@corp/a",
    "main@{1} and latest:api@1.* and tags:v?",
    "icons@2x.proto:3:1: did you mean a.proto?",
    "node_modules/@acme/api@1.2/a.proto:3",
    "C:/Users/me@corp/a and C:\\Users\\me@corp\\a",
]


def test_credentials_go_and_nothing_else():
    assert {text: without_credentials(text) for text in CLEANED} == CLEANED
    assert list(map(without_credentials, UNTOUCHED)) == UNTOUCHED


def test_no_command_repeats_them(repo):
    repo.commit({"a.proto": proto("message A { int32 a = 1; }")})
    repo.write({"a.proto": proto("message A { }")})
    baselines = [URL, f"latest:{URL}", f"merge-base:{URL}", "bot:SECRET@host.invalid:1"]
    for words in [
        *(("check", "--format", "json", "--against", it) for it in baselines),
        *(("check", "--format", "json", "--shipped", it) for it in (URL, f"tags:{URL}")),
        ("check", "--config", URL),
        ("compare", URL, "."),
        ("replay", URL, "--message", "depot.A"),
    ]:
        result = repo.guard(*words)
        assert "host.invalid" in result.out + result.err and "SECRET" not in result.out + result.err, words


@pytest.mark.parametrize(
    "words",
    [
        ("check", "--header", "authorization:", "Bearer", "SECRET"),
        ("check", "--headers=authorization:SECRET"),
        ("--header", "authorization: SECRET", "check"),
        ("rules", "--header", "authorization: SECRET"),
    ],
)
def test_a_misplaced_header_is_not_repeated(repo, words):
    result = repo.guard(*words)
    assert result.code == 2 and "--header" in result.err and "SECRET" not in result.err


def test_what_git_says_of_a_remote_is_cleaned(repo, closed_port):
    repo.git("remote", "add", "origin", f"http://127.0.0.1:{closed_port}/a.git?token=SECRET")
    repo.git("config", "remote.origin.proxy", "")
    with Repository.discover(repo.root) as repository:
        command = repository.start("ls-remote", "origin")
        assert command.attempt() is None
    assert "/a.git" in command.complaint and "SECRET" not in command.complaint
