"""What a long history adds to the time of the commit hook. CONTRIBUTING.md explains the method.

    python benchmarks/history.py [--commits 20000] [--tags 500] [--runs 5]

Each row sets one piece of work against another that need not ask the history, and gives the most that their ratio may
be. The cache is the folder `.git/proto-guard`: a cold run starts without it, and a warm one has what the last run left.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from trees import Tree

GUARD = str(Path(sys.executable).with_name("proto-guard"))
BUSY = "busy.proto"  # it gains a field between any two releases, so no two have the same text
WIDE = "wide.proto"
MANY = 1000
PATIENCE = 30  # seconds


class Work(NamedTuple):
    tree: Tree
    branch: str
    files: Mapping[str, str]  # the edit that is staged
    exit: int = 0
    flags: tuple[str, ...] = ()

    def stage(self) -> None:
        self.tree.git("checkout", "-qf", self.branch)
        for name, text in self.files.items():
            (self.tree.root / name).write_text(text)
        self.tree.git("add", "-A")

    def seconds(self) -> tuple[float, float]:
        """Cold, then warm."""
        self.stage()
        if (cache := self.tree.root / ".git/proto-guard").exists():
            shutil.rmtree(cache)
        return self._hook(), self._hook()

    def _hook(self) -> float:
        environment = {**os.environ, "GIT_INDEX_FILE": ".git/index"}
        command = [GUARD, "hook", *self.flags]
        start = time.perf_counter()
        done = subprocess.run(command, cwd=self.tree.root, env=environment, capture_output=True, timeout=PATIENCE)
        if done.returncode != self.exit:  # it did other work, so its time means nothing
            raise SystemExit(f"the hook exited {done.returncode}:\n{(done.stderr + done.stdout)[:2000].decode()}")
        return time.perf_counter() - start


def with_field(text: str, number: int) -> str:
    """The messages take turns, since a field costs more in a very wide one even with no history."""
    *bodies, rest = text.split("}\n")
    bodies[number % len(bodies)] += f"  int64 added_{number} = {number};\n"
    return "}\n".join([*bodies, rest])


def wide(kind: str) -> str:
    fields = "".join(f"  {kind} field_{number} = {number};\n" for number in range(1, MANY + 1))
    return f'syntax = "proto3";\npackage wide;\nmessage Row {{\n{fields}}}\n'


def import_stream(schemas: dict[str, str], commits: int, tags: int) -> Iterator[str]:
    """One commit in ten adds a field to some schema, and so does each release; the others edit code."""
    others = sorted(schemas.keys() - {BUSY, WIDE})
    fields = dict.fromkeys(schemas, 100)
    for index in range(1, commits + 1):
        release = index * tags // commits
        is_release = release > (index - 1) * tags // commits
        if is_release or index % 10 == 5:
            path = BUSY if is_release else others[index // 10 % len(others)]
            fields[path] += 1
            text = schemas[path] = with_field(schemas[path], fields[path])
        else:
            path, text = f"src/part{index % 20}/module{index % 400}.py", f"VERSION = {index}\n"
        yield f"commit refs/heads/main\nmark :{index}\n"
        yield f"committer Benchmark <benchmark@example.com> {1_500_000_000 + 600 * index} +0000\ndata 4\nstep\n"
        if index == 1:
            yield "from refs/heads/main^0\n"
        yield f"M 100644 inline {path}\ndata {len(text)}\n{text}\n"
        if is_release:
            yield f"reset refs/tags/v1.{release}.0\nfrom :{index}\n\n"


def with_history(root: Path, commits: int, tags: int) -> Tree:
    root.mkdir()
    (root / WIDE).write_text(wide("int64"))
    messages = "".join(f"message Part{index} {{\n  string id = 1;\n}}\n" for index in range(20))
    (root / BUSY).write_text(f'syntax = "proto3";\npackage busy;\n{messages}')
    tree = Tree.synthetic(root, 19)
    schemas = {path.relative_to(root).as_posix(): path.read_text() for path in tree.paths}
    stream = "".join(import_stream(schemas, commits, tags))
    subprocess.run(["git", "fast-import", "--quiet"], cwd=root, input=stream.encode(), check=True)
    tree.git("reset", "-q", "--hard")
    return tree


def without_history(source: Tree, root: Path) -> Tree:
    """The files that are checked out there, in one commit."""
    shutil.copytree(source.root, root, ignore=shutil.ignore_patterns(".git"))
    return Tree(root)


def rows(long: Tree, scratch: Path) -> Iterator[tuple[str, float, Work, Work]]:
    """Each with its target, its work and the work that it is set against."""
    short = without_history(long, scratch / "short")
    busy = (long.root / BUSY).read_text()
    added, comment = {BUSY: with_field(busy, 18_000)}, {BUSY: f"{busy}// A comment.\n"}
    long.git("switch", "-qc", "topic")
    long.add_message(long.root / WIDE, "Draft")
    long.commit()
    for place, branch in (("the trunk", "main"), ("a branch", "topic")):
        yield f"a field added on {place}, to a comment", 1.5, Work(long, branch, added), Work(long, branch, comment)
    on_topic = Work(long, "topic", added)
    yield "the same with `tags:*`, to the default", 3, on_topic._replace(flags=("--shipped", "tags:*")), on_topic

    narrowed = {WIDE: wide("int32")}
    on_trunk = Work(short, "main", narrowed, exit=1)
    yield "1,000 breaks on a branch, to no history", 2, Work(long, "topic", narrowed, exit=1), on_trunk

    on_trunk.stage()
    subprocess.run([GUARD, "accept", "--reason", "all are small"], cwd=short.root, check=True, capture_output=True)
    waived = {**narrowed, "proto-guard.toml": (short.root / "proto-guard.toml").read_text()}
    short.git("add", "-A")
    waiving = Work(long, "main", waived)
    yield "1,000 new waivers, to no history", 2, waiving, Work(short, "main", waived)

    waiving.stage()
    long.commit()
    later = Work(long, "main", {WIDE: with_field(wide("int32"), MANY + 1)})
    flattened = without_history(long, scratch / "flattened")
    yield "a field added after them, to no history", 2, later, later._replace(tree=flattened)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--commits", type=int, default=20_000)
    parser.add_argument("--tags", type=int, default=500)
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    if not 0 < arguments.tags <= arguments.commits or arguments.runs < 1:
        parser.error("it takes a run, a tag, and a commit for each tag")
    print(f"{'work':<44}{'cache':<6}{'s':>7}{'against s':>11}{'ratio':>7}{'target':>8}")
    with tempfile.TemporaryDirectory() as folder:
        long = with_history(Path(folder, "long"), arguments.commits, arguments.tags)
        for name, target, work, other in rows(long, Path(folder)):
            try:
                # They take turns, so that drift hits both alike.
                samples = [(work.seconds(), other.seconds()) for _ in range(arguments.runs)]
            except subprocess.TimeoutExpired:
                print(f"{name:<44}a run took over {PATIENCE} s", flush=True)
                continue
            for index, cache in enumerate(("cold", "warm")):
                seconds, against = (statistics.median(it[index] for it in side) for side in zip(*samples, strict=True))
                ratio = seconds / against
                row = f"{name:<44}{cache:<6}{seconds:>7.2f}{against:>11.2f}{ratio:>7.2f}{target:>8}"
                print(row if ratio <= target else f"{row}  not met", flush=True)


if __name__ == "__main__":
    main()
