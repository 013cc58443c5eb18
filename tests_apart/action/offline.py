"""Runs act beside a mock of GitHub's API, and prints what happened as JSON. Start it under `unshare -n`.

Arguments: the pull request's head, the comments that are there already as JSON, then act's command.
"""

import json
import subprocess
import sys

from action_runner import TOKEN
from mock_github import mock_github


def main(head, comments, *command):
    # act's own servers listen on an address that is not loopback, if there is one.
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with mock_github(TOKEN) as github:
        github.head, github.comments = head, json.loads(comments)
        flags = [f"--env={name}={value}" for name, value in github.env.items()]
        done = subprocess.run(
            [*command, *flags, f"--secret=GITHUB_TOKEN={TOKEN}"],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
    result = {"code": done.returncode, "log": done.stdout, "comments": github.comments, "requests": github.requests}
    json.dump(result, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
