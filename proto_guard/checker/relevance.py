"""What a change can concern. The planner works from this, and the hook skips only what it rules out."""

from __future__ import annotations

import contextlib
import posixpath
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from proto_guard.errors import CannotJudge
from proto_guard.files import BUF_FILES, BUF_TEMPLATES, OPTIONS_SUFFIX, OWN_FILE, PYPROJECT, path_inside
from proto_guard.sources.git import Repository, Touched

# Most commits end in `can_concern`, so what it seldom needs is imported where it does.
if TYPE_CHECKING:
    from proto_guard.config.settings import Settings
    from proto_guard.sources.snapshot import Snapshot


class Difference(NamedTuple):
    """All that can set two snapshots apart for a verdict."""

    schemas: set[str]  # added, edited or removed, also through a link or an `.options` file
    dependencies: set[str]  # the importable files of each submodule, linked folder and descriptor set that changed

    def __bool__(self) -> bool:
        return bool(self.schemas or self.dependencies)


def difference(old: Snapshot, new: Snapshot, included: Collection[str] = ()) -> Difference:
    """`included` is the configuration's `include`."""
    schemas = {path for path, _ in old.contents.items() ^ new.contents.items()}
    repinned = tuple(f"{folder}/" for folder, _ in old.pins().items() ^ new.pins().items())
    dependencies: set[str] = set()
    if repinned:
        dependencies.update(path for path in (*old.attached(), *new.attached()) if path.startswith(repinned))
    for path in included:
        before, after = old.read_any(path), new.read_any(path)
        if before and after and before != after:
            from proto_guard.sources.described import read_descriptor_set

            dependencies.update(read_descriptor_set(path, after).ids)
    return Difference(schemas, dependencies)


def can_concern(repository: Repository, old: str | None, new: str | None, chosen: Path | None) -> bool:
    """Whether a step can bear on a verdict or a fixture.

    It leads from a revision to a commit or, with `new` None, to the index. `chosen` is --config.
    """
    if not new:
        repository.request_staged_schemas()
    touched = repository.touched(old, new)
    if _names_an_input(touched.paths, repository.root, chosen):
        return True
    if not _may_act_indirectly(repository, touched, new):
        return False

    from proto_guard.config.load import with_inner_files
    from proto_guard.config.settings import Settings
    from proto_guard.sources.tracked import Checkout, IndexSnapshot

    checkout = Checkout(repository)
    before = checkout.at(old and repository.commit(old))
    after = checkout.at(new) if new else IndexSnapshot(checkout)
    included: list[str] = []
    with contextlib.suppress(CannotJudge):  # a mistake there is for a change to the schemas to report
        included = with_inner_files(Settings(repository.root), after).included
    return bool(difference(before, after, included))


def _may_act_indirectly(repository: Repository, touched: Touched, new: str | None) -> bool:
    """An `.options` file, a submodule, a link, its target or what a project includes can change schemas too."""
    if any(path.endswith(OPTIONS_SUFFIX) for path in touched.paths):
        return True
    listing = repository.tree(new) if new else repository.staged_schemas()
    return touched.has_pointers or bool(listing.schema_links() or listing.ending(f"/{OWN_FILE}"))


def _names_an_input(paths: Collection[str], root: Path, chosen: Path | None) -> bool:
    names = (OWN_FILE, *BUF_FILES, *BUF_TEMPLATES)
    if any(path.endswith(".proto") or posixpath.basename(path) in names for path in paths):
        return True
    if not chosen and not any((root / name).is_file() for name in (OWN_FILE, PYPROJECT)):
        return False

    from proto_guard.config.globs import is_within
    from proto_guard.config.load import settings_on_disk

    try:
        places = configured_inputs(settings_on_disk(root, chosen), root)
    except CannotJudge:
        return any((root / path).resolve() == (chosen or root / PYPROJECT).resolve() for path in paths)
    return any(is_within(path, place) for path in paths for place in places)


def configured_inputs(settings: Settings, root: Path) -> list[str]:
    """The configuration file, and the files and folders that it names."""
    places = settings.included
    if own := settings.file and path_inside(settings.file, root):
        places.append(own)
    if settings.waivers_folder:
        places.append(settings.waivers_folder)
    if settings.fixtures:
        places += [settings.fixtures.dir, *settings.fixtures.sample_paths]
    return places
