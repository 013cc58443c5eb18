"""What fixtures cost: in the hook's time, and in files. CONTRIBUTING.md explains the method.

python benchmarks/fixtures.py [--changes 500] [--runs 9]
python benchmarks/fixtures.py REPOSITORY [--commits 100]
"""

import argparse
import contextlib
import io
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from trees import Tree

from proto_guard.cli.main import main as guard

GUARD = str(Path(sys.executable).with_name("proto-guard"))
SETTINGS = '[fixtures]\ndir = "golden"\n'
KINDS = ("string", "int64", "bool", "double", "bytes", "repeated string")


def schema(messages: int) -> str:
    """A forest: of each ten messages one is a root, and each has eight fields."""
    random, bodies = Random(0), []
    for index in range(messages):
        held = [it for it in (random.randrange(index, messages) for _ in range(2)) if it > index and it % 10]
        kinds = [*(f"M{it}" for it in held), *random.choices(KINDS, k=8 - len(held))]
        fields = "".join(f"  {kind} f{number} = {number};\n" for number, kind in enumerate(kinds, 1))
        bodies.append(f"message M{index} {{\n{fields}}}\n")
    return 'syntax = "proto3";\npackage bench;\n' + "".join(bodies)


def with_field(text: str, message: int, number: int) -> str:
    return text.replace(f"message M{message} {{\n", f"message M{message} {{\n  int64 added_{number} = {number};\n")


def quietly(tree: Tree, *words: str) -> int:
    """In this process, which is several times quicker."""
    os.chdir(tree.root)
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        return guard(words)


def with_fixtures(root: Path, messages: int, changes: int) -> Tree:
    root.mkdir()
    (root / "bench.proto").write_text(text := schema(messages))
    (root / "proto-guard.toml").write_text(SETTINGS)
    tree = Tree(root)
    for change in range(changes + 1):
        (root / "bench.proto").write_text(text)
        assert quietly(tree, "fixtures", "update") == 0
        tree.commit()
        text = with_field(text, change % messages, 100 + change)
    return tree


def hook_seconds(tree: Tree, code: int, *flags: str) -> float:
    tree.git("clean", "-qf", "golden")
    start = time.perf_counter()
    environment = {**os.environ, "GIT_INDEX_FILE": ".git/index"}
    done = subprocess.run([GUARD, "hook", *flags], cwd=tree.root, env=environment, capture_output=True)
    if done.returncode != code:  # it did other work, so its time means nothing
        raise SystemExit(f"the hook exited {done.returncode}:\n{done.stderr.decode()}")
    return time.perf_counter() - start


def time_the_hook(scratch: Path, changes: int, runs: int) -> None:
    print(f"{'a field is added':<40}{'hook s':>8}{'check s':>9}{'ratio':>7}")
    for index, (messages, earlier) in enumerate(((20, 0), (20, changes), (700, 0))):
        tree = with_fixtures(scratch / str(index), messages, earlier)
        file = tree.root / "bench.proto"
        file.write_text(with_field(file.read_text(), messages // 2 + 1, 9_999))
        tree.git("add", "-A")
        # They take turns, so that drift hits both alike.
        samples = [(hook_seconds(tree, 1), hook_seconds(tree, 0, "--no-write")) for _ in range(runs)]
        whole, plain = map(statistics.median, zip(*samples, strict=True))
        print(f"{f'{messages} messages, after {earlier} changes':<40}{whole:>8.2f}{plain:>9.2f}{whole / plain:>7.2f}")


def measure_commits(source: Path, root: Path, commits: int) -> None:
    """Takes the schemas of each commit in turn. One that does not compile waits for the next."""

    def git(*words: str) -> str:
        return subprocess.check_output(["git", "-C", str(source), *words], text=True)

    history = git("rev-list", "--first-parent", "--reverse", f"-{commits + 1}", "HEAD", "--", "*.proto").split()
    root.mkdir()
    (root / "proto-guard.toml").write_text(SETTINGS)
    (root / "empty.proto").write_text('syntax = "proto3";\n')
    tree, added = Tree(root), []
    for commit in history:
        for path in root.rglob("*.proto"):
            path.unlink()
        names = [name for name in git("ls-tree", "-r", "--name-only", commit).splitlines() if name.endswith(".proto")]
        for name in names:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(git("show", f"{commit}:{name}"))
        before = set(root.glob("golden/*"))
        if quietly(tree, "fixtures", "update") == 0:
            added.append([path.stat().st_size / 1000 for path in set(root.glob("golden/*")) - before])
            tree.commit()
            if len(added) == 1:
                print(f"switching on: {len(added[0])} files, {sum(added[0]):.0f} KB for {len(names)} schemas")
    counts, sizes = [len(it) for it in added[1:]], [sum(it) for it in added[1:]]
    print(f"{len(sizes)} commits: median {statistics.median(counts):g} new file, {statistics.median(sizes):.1f} KB")
    print(f"worst: {max(counts)} files, {max(sizes):.0f} KB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repository", nargs="?", type=Path)
    parser.add_argument("--commits", type=int, default=100)
    parser.add_argument("--changes", type=int, default=500)
    parser.add_argument("--runs", type=int, default=9)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.repository:
            measure_commits(arguments.repository.resolve(), Path(folder, "copy"), arguments.commits)
        else:
            time_the_hook(Path(folder), arguments.changes, arguments.runs)


if __name__ == "__main__":
    main()
