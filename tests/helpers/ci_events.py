"""A server's repository, and the checkouts and environments that CI makes of it."""

import json

from support import Repo, proto

ZEROS = "0" * 40


def crate(fields="int64 qty = 1;", name="depot.proto"):
    return {name: proto(f"message Crate {{\n  {fields}\n}}")}


class Server(Repo):
    def checkout(self, ref, *, depth=1, into="job"):
        """As actions/checkout does it: one ref, no tags, detached; or with depth 0, everything."""
        job = Repo.create(self.root.parent / into)
        job.git("remote", "add", "origin", self.root.as_uri())
        if not depth:
            job.git("fetch", "-q", "--tags", "origin")
        job.git("fetch", "-q", "--no-tags", *([f"--depth={depth}"] if depth else []), "origin", f"+{ref}:refs/job")
        job.git("checkout", "-q", "--detach", "refs/job")
        return job

    def event(self, name, ref, **payload):
        file = self.root.parent / "event.json"
        file.write_text(json.dumps({"repository": {"default_branch": "main"}, **payload}))
        return {
            "CI": "true",
            "GITHUB_ACTIONS": "true",
            "GITHUB_EVENT_NAME": name,
            "GITHUB_EVENT_PATH": str(file),
            "GITHUB_REF": ref,
            "GITHUB_SHA": self.git("rev-parse", f"{ref}^{{commit}}"),
        }

    def pull_request(self, *commits, meanwhile=None):
        """A branch of these commits, merged on trial into a main that has moved on since the event's base."""
        base = self.git("rev-parse", "main")
        self.git("checkout", "-q", "-b", "topic")
        tip = [self.commit(files) for files in commits][-1]
        self.git("checkout", "-q", "main")
        self.commit(meanwhile)
        self.git("checkout", "-q", "--detach")
        self.git("merge", "-q", "--no-ff", "-m", "trial", "topic")
        self.git("update-ref", "refs/pull/1/merge", "HEAD")
        self.git("checkout", "-q", "main")
        payload = {"base": {"sha": base, "ref": "main"}, "head": {"sha": tip}}
        return self.event("pull_request", "refs/pull/1/merge", pull_request=payload)
