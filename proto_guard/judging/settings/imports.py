"""The imports that a change of settings makes mean another file, though no schema has changed."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from proto_guard import shell
from proto_guard.config.import_paths import import_paths
from proto_guard.errors import CannotJudge, Unreadable
from proto_guard.judging.settings.files import changed_buf_files
from proto_guard.judging.settings.values import Setting, in_force, values_of
from proto_guard.judging.versions import Version
from proto_guard.judging.workspace import Workspace
from proto_guard.quick import NamedTuple
from proto_guard.schema.imports import Resolver
from proto_guard.schema.sources import Source


class _Redirect(NamedTuple):
    importer: str
    name: str
    before: Source | None
    after: Source | None


def redirected_importers(workspace: Workspace, baseline: Version) -> set[str]:
    """The files with an import that the baseline and the candidate take from different places."""
    if not _earlier_layout(workspace, baseline):
        return set()
    old, new = workspace.compiler(baseline).resolver, workspace.compiler().resolver
    return {it.importer for it in _redirects(workspace, old, new)}


def note_unseen_redirects(workspace: Workspace, start: Version) -> None:
    """Where today's settings place a file, they apply to the baseline too, so both sides import the new file."""
    if not (earlier := _earlier_layout(workspace, start)):
        return
    then = Resolver(start.snapshot, import_paths(earlier.settings, start.snapshot, is_baseline=True))
    importers: dict[str, list[str]] = {}
    for importer, name, before, after in _redirects(workspace, then, workspace.compiler(start).resolver):
        if before and after and (before.text, before.descriptor) != (after.text, after.descriptor):
            importers.setdefault(_warning(name, before, after), []).append(importer)
    for warning, paths in importers.items():
        workspace.leave_unjudged(paths, warning)


def _warning(name: str, before: Source, after: Source) -> str:
    if before.descriptor or after.descriptor:
        return (
            f'with these settings the import "{name}" now means another definition, and that was not judged; '
            "run `proto-guard compare OLD NEW` on what `include` named before and names now"
        )
    return (
        f'with these settings the import "{name}" now means {after.path}, and that was not judged; '
        f"run `{shell.command('proto-guard', 'compare', shell.operand(before.path), shell.operand(after.path))}`"
    )


def _earlier_layout(workspace: Workspace, version: Version) -> Workspace | None:
    """With the version's own settings, if they say something else of imports."""
    buf_paths = changed_buf_files(version.snapshot, workspace.candidate.snapshot)
    with _unless_invalid():
        then, now = (values_of(workspace, it, buf_paths) for it in (version, workspace.candidate))
        if any(then.get(it) != now.get(it) for it in filter(_bears_on_imports, {*then, *now})):
            return in_force(workspace, then, buf_paths)
    return None


def _bears_on_imports(setting: Setting) -> bool:
    return setting.keys[0] != "breaking" if setting.buf_file else setting.keys[0] in ("roots", "include")


def _redirects(workspace: Workspace, old: Resolver, new: Resolver) -> Iterator[_Redirect]:
    for path in sorted(filter(workspace.settings.judges, old.snapshot.ids.keys() & new.snapshot.ids.keys())):
        names: list[str] = []
        with _unless_invalid():
            names += new.source(path).header.imports
        for name in names:
            before, after = _meaning(old, path, name), _meaning(new, path, name)
            if _identity(before) != _identity(after):
                yield _Redirect(path, name, before, after)


def _meaning(resolver: Resolver, importer: str, name: str) -> Source | None:
    with _unless_invalid():  # as with a tie
        return resolver.resolve(resolver.source(importer), name)
    return None


def _identity(source: Source | None) -> object:
    return source and (source.path, source.descriptor)


@contextlib.contextmanager
def _unless_invalid() -> Iterator[None]:
    """What is invalid gave no import a meaning. What cannot be read may have."""
    try:
        yield
    except Unreadable:
        raise
    except CannotJudge:
        pass
