"""Which git is run. tests_apart/git runs the old versions."""

import os

from ci_events import crate


def test_a_git_in_the_repository_is_never_run(repo):
    repo.commit(crate())
    repo.write({"git": "#!/bin/sh\necho >ran\n", "git.cmd": "echo >ran\n"})
    (repo.root / "git").chmod(0o755)
    assert repo.guard("check", env={"PATH": os.pathsep.join([".", "", os.environ["PATH"]])}).code == 0
    assert not (repo.root / "ran").exists()
    assert "git is not installed" in repo.guard("check", env={"PATH": "."}).err
