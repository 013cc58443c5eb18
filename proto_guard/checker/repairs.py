"""Works out, in memory, the reservations that `fix` adds."""

from __future__ import annotations

from collections.abc import Sequence

from proto_guard.checker.breaks import Breaks
from proto_guard.checker.freed import Freed
from proto_guard.checker.plan import plan
from proto_guard.checker.versions import Version
from proto_guard.checker.workspace import Workspace
from proto_guard.edits.reservations import reservations
from proto_guard.edits.statements import add_statements
from proto_guard.errors import CannotJudge
from proto_guard.files import inside, write_atomically
from proto_guard.rules.engine import Breach
from proto_guard.sources.snapshot import MemorySnapshot, read_disk


class Repairs:
    """`workspace` has the edited texts for its candidate, so that they are compiled and judged."""

    def __init__(self, workspace: Workspace, baselines: Sequence[Version], freed: Sequence[Freed] = ()) -> None:
        self.workspace = workspace
        self._work_tree = workspace.candidate.snapshot
        self.originals: dict[str, bytes] = {}
        self.edited: dict[str, bytes] = {}
        self.done: list[str] = []
        if freed:
            self._apply(reservations((it.holder, it.reservation) for it in freed))
        # A repair to one version of a lineage can call for the same in the next.
        while additions := reservations((it.new, it.reservation) for it in _repairable(self.workspace, baselines)):
            self._apply(additions)

    def _apply(self, additions: dict[str, dict[str, list[str]]]) -> None:
        root, links = self.workspace.root, self._work_tree.links
        for path, statements in {links.get(path, path): found for path, found in additions.items()}.items():
            inside(root, path)
            # From the disk and not from git, whose copy may have other line ends.
            original = self.originals.setdefault(path, read_disk(root, path))
            self.edited[path] = add_statements(path, self.edited.get(path, original), statements)
            self.done += (f"{path}: {name}: {' '.join(added)}" for name, added in statements.items())
        targets = {path: links.get(path, path) for path in self._work_tree.ids}
        texts = {path: self.edited[target] for path, target in targets.items() if target in self.edited}
        self.workspace = self.workspace.with_candidate(MemorySnapshot(self._work_tree, texts))
        try:
            self.workspace.compiler().compile(additions)
        except CannotJudge as failure:
            raise CannotJudge(
                f"nothing was written, because after the repair {failure.cause}",
                "add the `reserved` statements that `proto-guard check` shows by hand",
            ) from failure

    def write(self) -> None:
        root = self.workspace.root
        for path, original in self.originals.items():
            if read_disk(root, path) != original:
                raise CannotJudge(f"nothing was written, because {path} changed meanwhile", "run this again")
        for path, data in self.edited.items():
            write_atomically(inside(root, path), data)


def _repairable(workspace: Workspace, baselines: Sequence[Version]) -> list[Breach]:
    """A waived deletion still retires its number. A reservation whose dropping is waived stays dropped."""
    breaks = Breaks(workspace, plan(workspace, baselines)).against_baselines()
    repairable = (it for it in breaks if it.breach.reservation and workspace.selects(it.breach.path))
    return [it.breach for it in repairable if it.breach.rule.repair == "reserve" or not it.steps]
