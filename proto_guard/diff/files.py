"""Finds where files and definitions moved to, between two versions or along a fixture's history."""

from __future__ import annotations

import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from proto_guard.diff.members import E, Matched, match
from proto_guard.schema.model import Element, File


def definitions(file: File) -> list[Element]:
    return [*file.messages, *file.enums, *file.services, *file.extensions]


def likeness(one: str, other: str) -> tuple[int, int]:
    """How alike two paths are, from the end and from the start."""
    a, b = one.split("/"), other.split("/")
    return len(posixpath.commonprefix([a[::-1], b[::-1]])), len(posixpath.commonprefix([a, b]))


def pair_nearest(
    seekers: Iterable[E],
    others: Iterable[E],
    key: Callable[[E], Hashable],
    nearness: Callable[[str, str], tuple[int, int]] = likeness,
) -> dict[E, E]:
    """Each seeker in turn takes, of the others that have its key and are still free, the one in the nearest file."""
    by_key = defaultdict(list)
    for other in others:
        by_key[key(other)].append(other)
    pairs = {}
    taken = set()
    for seeker in seekers:
        if free := [other for other in by_key[key(seeker)] if other.identity not in taken]:
            pairs[seeker] = max(free, key=lambda other: nearness(seeker.file.path, other.file.path))
            taken.add(pairs[seeker].identity)
    return pairs


def names_show_move(old_path: str, new_path: str, shared: int, total: int) -> bool:
    """A few short names in common are chance, unless the file kept its base name."""
    return posixpath.basename(old_path) == posixpath.basename(new_path) or 2 * shared > total


def pair_files(old: Sequence[File], new: Sequence[File], key: Callable[[File], Hashable]) -> Matched[File]:
    """By key first, then each vanished file with the new file that took over from it."""
    pairs, gone, fresh = match(old, new, key)
    for names in (_full_names, _short_names, _own_name):
        if gone and fresh:
            moves = _moves(gone, fresh, names)
            taken = set(moves.values())
            pairs += moves.items()
            gone, fresh = [file for file in gone if file not in moves], [file for file in fresh if file not in taken]
    return pairs, gone, fresh


def _full_names(file: File) -> set[Hashable]:
    return {element.full_name for element in definitions(file)}


def _short_names(file: File) -> set[Hashable]:
    """For a move that changes the package too."""
    return {element.name for element in definitions(file)}


def _own_name(file: File) -> set[Hashable]:
    return {(file.name, file.package)}


def _moves(gone: Iterable[File], fresh: Iterable[File], names: Callable[[File], set[Hashable]]) -> dict[File, File]:
    holders: defaultdict[Hashable, list[File]] = defaultdict(list)
    for file in fresh:
        for name in names(file):
            holders[name].append(file)
    ranks = {}
    for file in gone:
        own = names(file)
        for other, shared in Counter(other for name in own for other in holders[name]).items():
            if names is not _short_names or names_show_move(file.path, other.path, shared, len(own)):
                ranks[file, other] = file.name == other.name, shared, likeness(file.path, other.path)
    moves: dict[File, File] = {}
    taken: set[File] = set()
    for file, other in sorted(ranks, key=ranks.__getitem__, reverse=True):
        if file not in moves and other not in taken:
            moves[file] = other
            taken.add(other)
    return moves
