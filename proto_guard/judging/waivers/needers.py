"""The commits that may need a waiver: the baselines, what has shipped, and what a push or a pull request will meet."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from proto_guard import shell
from proto_guard.errors import CannotJudge
from proto_guard.judging.baselines import resolve_baselines
from proto_guard.judging.versions import Version
from proto_guard.judging.workspace import Workspace
from proto_guard.snapshots.places import Place, Places


class Needers:
    """`--against` only adds to them. `--shipped` replaces the configured places, unless `also_configured_places`."""

    def __init__(self, workspace: Workspace, baselines: Sequence[Version], also_configured_places: bool) -> None:
        self._workspace = workspace
        self._given = baselines
        self._plain = workspace.with_options(workspace.options._replace(against=(), shipped=()))
        self._specs: list[Sequence[str]] = []  # each a value of `shipped`
        if workspace.options.shipped:
            self._specs.append(workspace.options.shipped)
        if self._plain.places and (also_configured_places or not self._specs):
            self._specs.append(self._plain.settings.shipped)
        self._places = [Places(workspace.repository, specs) for specs in self._specs]
        self._branches = self._places[0] if self._places else Places(workspace.repository, ())

    @cached_property
    def shipped(self) -> list[Place]:
        return [place for places in self._places for place in (*places.branches, *places.tags)]

    @cached_property
    def baselines(self) -> list[Version]:
        """With the configured ones that a flag has set aside. Locally `ci` is none: `every_commit` stands for it."""
        if not self._workspace.options.against:
            return list(self._given)
        specs = [spec for spec in self._plain.settings.against if spec != "ci"] or ["HEAD"]
        return [*self._given, *resolve_baselines(self._plain, specs)]

    @cached_property
    def every_commit(self) -> list[Place]:
        """A waiver must outlast the commit that it let through, until that is pushed and merged."""
        repository, head = self._workspace.repository, self._workspace.head
        found = [Place(it.label, it.commit) for it in self.baselines if it.commit]
        found += self.shipped
        own = repository.current_branch()
        found += (Place(it.label, it.commit) for it in self._branches.every_branch if it.remote and it.name == own)
        for tip in self._branches.trunk:
            found.append(Place(tip.label, tip.commit))
            if head and tip.commit != head and (fork := repository.merge_base(head, tip.commit)):
                found.append(Place(f"{tip.label}, where this branch left it", fork))
        return found

    @cached_property
    def doubt(self) -> str | None:
        """Why there may be others."""
        repository = self._workspace.repository
        if repository.history_is_cut():
            fetch = shell.command("git", "fetch", "--unshallow", "--tags", repository.remote())
            return f"this shallow clone lacks versions that may need it; run `{fetch}`"
        for specs in self._specs:
            if not specs and not self._branches.trunk:
                return "no trunk was found, which may need it; fetch it, or name what ships with `shipped`"
            for spec in specs:
                alone = Places(repository, [spec])
                if not (alone.tags if spec.startswith("tags:") else alone.branches):
                    return f'"{spec}" in `shipped` matches nothing; correct it, or fetch what it names'
        return self._unmatched_baseline()

    def _unmatched_baseline(self) -> str | None:
        for spec in dict.fromkeys([*self._workspace.settings.against, *self._plain.settings.against]):
            if spec.startswith(("latest:", "tags:")):
                try:
                    if not resolve_baselines(self._plain, [spec]):
                        return f'the baseline "{spec}" matches no tag; correct it, or fetch the tags'
                except CannotJudge as failure:
                    return failure.cause
        return None
