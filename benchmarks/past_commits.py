"""Prints what the given rules find in each of a repository's last commits that change a schema.

    python benchmarks/past_commits.py PATH/TO/googleapis --last 200 --rule http-route-taken --rule paging-added

Each commit is judged against its first parent, in this process. The repository may be bare, and is only read: its
schemas and settings are copied to a scratch repository once, and from then on only those that differ.
"""

import argparse
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import proto_guard
from proto_guard.files import SCHEMA_PATTERNS
from proto_guard.rules import RULES

COPIED = (*SCHEMA_PATTERNS, "*buf.yaml", "*buf.work.yaml", "*buf.gen.yaml", "proto-guard.toml")
IDENTITY = ("-c", "user.name=history", "-c", "user.email=history@example.com", "-c", "commit.gpgSign=false")


def git(folder: Path, *arguments: str, given: str = "") -> str:
    command = ["git", "-C", str(folder), *arguments]
    done = subprocess.run(command, input=given, stdout=subprocess.PIPE, encoding="utf-8", errors="surrogateescape")
    if done.returncode:
        raise SystemExit(f"git {arguments[0]} failed in {folder}")
    return done.stdout


def terminated(records: Iterable[str]) -> str:
    return "".join(f"{record}\0" for record in records)


class Scratch:
    """A repository that borrows another's objects, and whose index and work tree follow its commits."""

    def __init__(self, root: Path, source: Path) -> None:
        self.root = root
        hashing = git(source, "rev-parse", "--show-object-format").strip()
        git(root, "init", "-q", f"--object-format={hashing}")
        objects = git(source, "rev-parse", "--path-format=absolute", "--git-path", "objects")
        (root / ".git/objects/info/alternates").write_text(objects)
        self._at = git(root, "write-tree").strip()
        self.absent: set[str] = set()  # the files whose contents a partial clone lacks

    def move_to(self, commit: str) -> set[str]:
        """Returns the paths that differed."""
        records = git(self.root, "diff-tree", "-r", "-z", self._at, commit, "--", *COPIED).split("\0")
        modes, blobs = {}, {}
        for head, path in zip(records[::2], records[1::2], strict=False):
            _, modes[path], _, blobs[path], _ = head.split()
        answers = git(self.root, "cat-file", "--batch-check", given="".join(f"{it}\n" for it in blobs.values()))
        present, gone = [], []
        for path, answer in zip(blobs, answers.splitlines(), strict=True):
            (gone if answer.endswith("missing") else present).append(path)
        for path in gone:
            (self.root / path).unlink(missing_ok=True)
        self.absent = (self.absent - blobs.keys()) | {path for path in gone if int(modes[path])}
        entries = [f"0 {blobs[path]}\t{path}" for path in gone]
        entries += [f"{modes[path]} {blobs[path]}\t{path}" for path in present]
        git(self.root, "update-index", "-z", "--index-info", given=terminated(entries))
        git(self.root, "checkout-index", "-f", "-u", "-z", "--stdin", given=terminated(present))
        self._at = commit
        return set(blobs)

    def stage(self, parent: str, commit: str) -> None:
        """HEAD becomes the parent, and the index the commit."""
        self.move_to(parent)
        absent_before = self.absent
        tree = git(self.root, "write-tree").strip()
        git(self.root, "update-ref", "HEAD", git(self.root, *IDENTITY, "commit-tree", tree, "-m", parent).strip())
        touched = self.move_to(commit)
        if lacking := touched & (absent_before | self.absent):
            raise proto_guard.CannotJudge(f"the clone lacks {min(lacking)}", "use a full clone")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--last", type=int, default=200, metavar="N", help="how many commits (default: 200)")
    parser.add_argument("--skip", type=int, default=0, metavar="N", help="leave out the newest N")
    parser.add_argument("--grep", metavar="REGEX", help="only commits whose message matches, in any case")
    parser.add_argument("--start", default="HEAD", metavar="REVISION", help="the newest commit to look at")
    parser.add_argument("--rule", action="append", choices=RULES, metavar="ID", help="repeatable (default: all)")
    parser.add_argument("--language", action="append", default=[], help="as for `proto-guard check`")
    return parser.parse_args()


def commits(arguments: argparse.Namespace) -> list[list[str]]:
    """Each with its parents, the newest first."""
    chosen = ["--first-parent", "--min-parents=1", f"--max-count={arguments.last}", f"--skip={arguments.skip}"]
    if arguments.grep:
        chosen += ["-i", "-E", f"--grep={arguments.grep}"]
    log = git(arguments.repository, "log", "--format=%H %P", *chosen, arguments.start, "--", *SCHEMA_PATTERNS)
    return [line.split() for line in log.splitlines()]


def main() -> None:
    arguments = parse_arguments()
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Scratch(Path(folder), arguments.repository)
        for commit, parent, *_ in commits(arguments):
            try:
                scratch.stage(parent, commit)
                verdict = proto_guard.check(folder, against=["HEAD"], staged=True, languages=arguments.language)
            except proto_guard.CannotJudge as failure:
                counts["commits not judged"] += 1
                print(f"{commit[:10]} not judged: {failure.cause.splitlines()[0]}", flush=True)
                continue
            counts["commits judged"] += 1
            for finding in verdict.findings:
                if not arguments.rule or finding.rule in arguments.rule:
                    kind = f"{finding.severity}[{finding.rule}]"
                    counts[kind] += 1
                    print(f"{commit[:10]} {kind} {finding.path}:{finding.line}: {finding.headline}", flush=True)
    for name, count in sorted(counts.items()):
        print(f"{count:6} {name}")


if __name__ == "__main__":
    main()
