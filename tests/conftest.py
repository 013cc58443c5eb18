import os
import socket
import sys

import pytest
from support import Repo

_AMBIENT = (
    "GIT_",
    "GITHUB_",
    "GITLAB_",
    "CI_",
    "PRE_COMMIT",
    "RUNNER_",
    "JENKINS_",
    "CIRCLE",
    "BUILDKITE",
    "TF_BUILD",
    "BITBUCKET_",
)
_GIT_CONFIG = """
[user]
name = Test
email = test@example.com
[protocol "file"]
allow = always
[maintenance]
auto = false
[core]
fsync = none
"""


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch, tmp_path_factory):
    """No test sees the developer's git configuration, or the hook or CI job that runs the suite."""
    for name in list(os.environ):
        if name.startswith(_AMBIENT) or name in ("CI", "NO_COLOR"):
            monkeypatch.delenv(name)
    configuration = tmp_path_factory.getbasetemp() / "gitconfig"
    configuration.write_text(_GIT_CONFIG)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(configuration))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    # Without the sample hooks, which every new repository would copy.
    template = tmp_path_factory.getbasetemp() / "git-template"
    for folder in ("hooks", "info"):
        (template / folder).mkdir(parents=True, exist_ok=True)
    monkeypatch.setenv("GIT_TEMPLATE_DIR", str(template))
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"])


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "repo")


@pytest.fixture
def closed_port():
    """Bound, so that nobody else has it, but not listening."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]
