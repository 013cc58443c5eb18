"""Times proto-guard beside buf on a copy of a repository's schemas, or on a synthetic tree. Needs POSIX."""

import argparse
import compileall
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from measure import Figure, Job, measure
from trees import Tree

import proto_guard

GUARD, BUF = (str(Path(sys.executable).with_name(name)) for name in ("proto-guard", "buf"))
PASSES, BLOCKS, BUF_BLOCKS = (0,), (1,), (100,)
COMMITTING = {"GIT_INDEX_FILE": ".git/index"}
Jobs = tuple[Job, Job]


def _buf(revision: str = "HEAD") -> list[str]:
    return [BUF, "breaking", "--against", f".git#ref={revision}"]


def _both_check(*, breaking: bool) -> Jobs:
    return Job([[GUARD, "check"]], BLOCKS if breaking else PASSES), Job([_buf()], BUF_BLOCKS if breaking else PASSES)


def one_file(tree: Tree) -> Jobs:
    tree.break_fields(tree.typical_file())
    return _both_check(breaking=True)


def buf_yaml(tree: Tree) -> Jobs:
    (tree.root / "buf.yaml").write_text("version: v2\nbreaking:\n  use:\n    - FILE\n")
    tree.commit()
    return one_file(tree)


def buf_path(tree: Tree) -> Jobs:
    """buf is told which file changed."""
    path = tree.typical_file()
    tree.break_fields(path)
    narrowed = [*_buf(), "--path", path.relative_to(tree.root).as_posix()]
    return Job([[GUARD, "check"]], BLOCKS), Job([narrowed], BUF_BLOCKS)


def deletion(tree: Tree) -> Jobs:
    tree.delete_last_message(tree.commit_spare_message())
    return _both_check(breaking=True)


def every_file(tree: Tree) -> Jobs:
    tree.break_fields(tree.typical_file())
    tree.add_message_everywhere()
    return _both_check(breaking=True)


def no_proto(tree: Tree) -> Jobs:
    """Beside importing GitPython and making one git call, not beside buf."""
    (tree.root / "notes.txt").write_text("text")
    tree.git("add", "notes.txt")
    floor = [sys.executable, "-c", "import git; git.Git('.').diff('--cached', '--name-only')"]
    return Job([[GUARD, "hook"]], PASSES, COMMITTING), Job([floor], PASSES)


def tags(tree: Tree) -> Jobs:
    names = tree.tag_releases(30)
    tree.break_fields(tree.typical_file())
    return Job([[GUARD, "check", "--against", "tags:v*"]], BLOCKS), Job([_buf(name) for name in names], BUF_BLOCKS)


SCENARIOS: dict[str, Callable[[Tree], Jobs]] = {
    scenario.__name__.replace("_", "-"): scenario
    for scenario in (one_file, buf_yaml, buf_path, deletion, every_file, no_proto, tags)
}


def compare(tree: Tree, names: list[str], runs: int) -> None:
    print(f"{len(tree.paths)} files, {sum(path.stat().st_size for path in tree.paths) / 1e6:.1f} MB")
    print(f"{'work':<12}{'ours s':>9}{'first s':>9}{'ours MB':>9}{'other s':>9}{'other MB':>10}{'other/ours':>12}")
    for name in names:
        ours, other = measure(SCENARIOS[name](tree), tree.root, runs)
        print(
            f"{name:<12}{ours.seconds:>9.3f}{ours.first_seconds:>9.3f}{ours.megabytes:>9.0f}"
            f"{other.seconds:>9.3f}{other.megabytes:>10.0f}{other.seconds / ours.seconds:>12.2f}",
            flush=True,
        )
        tree.restore()


def _grown(axis: str, factor: int, root: Path) -> Job:
    """Prepare a synthetic change that is `factor` times the usual size along one axis."""
    files = {"files": 200 * factor, "findings": 20 * factor, "fixtures": 20 * factor}.get(axis, 20)
    tree = Tree.synthetic(root, files, 200 * factor if axis == "fields" else 10)
    command = [GUARD, "check"]
    if axis == "fixtures":
        (root / "proto-guard.toml").write_text('[fixtures]\ndir = "golden"\n')
        subprocess.run([GUARD, "fixtures", "update"], cwd=root, check=True, capture_output=True)
        tree.commit()
        tree.add_message(tree.paths[1], "BenchmarkAddition")
        tree.git("add", "-A")
        return Job([[GUARD, "hook"]], BLOCKS, COMMITTING)
    if axis == "routes":
        tree.write_routes(100 * factor)
        tree.commit()
        tree.write_routes(200 * factor)
        return Job([command], PASSES)
    if axis == "tags":
        tree.tag_releases(10 * factor)
        command += ["--against", "tags:v*"]
    for path in tree.paths[1:] if axis == "findings" else tree.paths[1:2]:
        tree.break_fields(path, count=0 if axis in ("findings", "fields") else 1)
    if axis == "files":
        tree.add_message_everywhere()
    return Job([command], BLOCKS)


def shipped(scratch: Path, runs: int) -> None:
    """A blocked edit on a branch, and a rework that passes, with no version tag and with 500."""
    print(f"{'tags':<6}{'blocked s':>11}{'rework s':>10}")
    for count in (0, 500):
        tree = Tree.synthetic(scratch / f"tags-{count}", 20)
        tree.tag_releases(count)
        path = tree.typical_file()
        tree.git("switch", "-qc", "topic")
        tree.add_message(path, "BenchmarkUnshipped")
        tree.commit()
        tree.break_fields(path)
        [blocked] = measure([Job([[GUARD, "check"]], BLOCKS)], tree.root, runs)
        tree.git("reset", "-q", "--hard")
        tree.delete_last_message(path)
        [rework] = measure([Job([[GUARD, "check"]], PASSES)], tree.root, runs)
        print(f"{count:<6}{blocked.seconds:>11.3f}{rework.seconds:>10.3f}", flush=True)


def scaling(scratch: Path, runs: int) -> None:
    print(f"{'ten times the':<15}{'usual s':>9}{'tenfold s':>11}{'ratio':>7}{'usual MB':>10}{'tenfold MB':>12}")
    for axis in ("files", "fields", "findings", "tags", "fixtures", "routes"):
        figures: list[Figure] = []
        for factor in (1, 10):
            root = scratch / f"{axis}-{factor}"
            figures += measure([_grown(axis, factor, root)], root, runs)
        small, large = figures
        print(
            f"{axis:<15}{small.seconds:>9.2f}{large.seconds:>11.2f}{large.seconds / small.seconds:>7.1f}"
            f"{small.megabytes:>10.0f}{large.megabytes:>12.0f}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", nargs="?", type=Path, help="its .proto files are copied; it is not changed")
    parser.add_argument("--files", type=int, default=500, help="the size of the synthetic tree used without one")
    parser.add_argument("--leave-out", action="append", default=[], metavar="FOLDER", help="one that buf cannot build")
    parser.add_argument("--only", action="append", choices=SCENARIOS)
    parser.add_argument("--runs", type=int, default=11)
    parser.add_argument("--scaling", action="store_true", help="instead, grow a synthetic change tenfold on each axis")
    parser.add_argument("--shipped", action="store_true", help="instead, judge a branch with and without 500 tags")
    arguments = parser.parse_args()
    # pip does this for an ordinary install, but not for an editable one.
    compileall.compile_dir(Path(proto_guard.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if arguments.scaling:
            scaling(scratch, arguments.runs)
        elif arguments.shipped:
            shipped(scratch, arguments.runs)
        elif arguments.repository:
            tree = Tree.copy_of(arguments.repository, scratch, arguments.leave_out)
            compare(tree, arguments.only or list(SCENARIOS), arguments.runs)
        else:
            compare(Tree.synthetic(scratch, arguments.files), arguments.only or list(SCENARIOS), arguments.runs)


if __name__ == "__main__":
    main()
