"""Which Go packages import which. It is read from texts, and only as far as a question leads."""

from __future__ import annotations

import itertools
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from proto_guard.diff.neighbours import Neighbours
from proto_guard.errors import CannotJudge, Unreadable
from proto_guard.languages.go import Package, imports_package, package_at, package_name_in
from proto_guard.schema.model import as_text
from proto_guard.schema.sources import Source
from proto_guard.schema.text import tokens

_FOR_OPTIONS_ONLY = re.compile(rb"""\bimport\s+option\s*["']([^"']+)""")


class Node(NamedTuple):
    """One schema file."""

    path: str
    package: Package
    package_name: str
    imports: tuple[str, ...]  # paths


class Edge(NamedTuple):
    """An import that leads from one package to another."""

    importer: Node
    imported: Node


class Tree:
    """The new side's own files. Others, such as the well-known types, lead back to none of them."""

    def __init__(self, neighbours: Neighbours) -> None:
        self._neighbours = neighbours
        self._resolver = neighbours.side.resolver
        self._snapshot = neighbours.side.snapshot
        self._managed = neighbours.side.managed
        self._nodes: dict[str, Node | None] = {}
        self._suspects: dict[str, list[str]] = {}  # by import path

    def node(self, path: str) -> Node | None:
        if path not in self._nodes:
            self._nodes[path] = self._read(path) if path in self._snapshot.ids else None
        return self._nodes[path]

    def _read(self, path: str) -> Node | None:
        source = self._resolver.source(path)
        try:
            imported = [self._resolver.resolve(source, name) for name in _code_imports(source)]
            go_package = (self._managed and self._managed.go_package(path, source.header.package)) or _go_package(
                source
            )
        except Unreadable:
            raise
        except CannotJudge:
            return None  # it does not compile, so it has no Go code
        package = package_at(path, go_package.partition(";")[0])
        return Node(path, package, package_name_in(go_package), tuple(found.path for found in imported if found))

    def in_folder(self, folder: str) -> list[str]:
        return self._folders.get(folder, [])

    @cached_property
    def _folders(self) -> dict[str, list[str]]:
        folders = defaultdict(list)
        for path in self._snapshot.ids:
            folders[posixpath.dirname(path)].append(path)
        return folders

    @cached_property
    def _managed_paths(self) -> dict[str, list[str]]:
        """By the import path that managed mode gives them, which no text shows."""
        paths = defaultdict(list)
        if self._managed:
            for path in self._snapshot.ids:
                paths[self._managed.go_package(path, "").partition(";")[0]].append(path)
        return paths

    def maybe_in(self, packages: set[Package]) -> Iterator[str]:
        """At least their files, for one search of the repository at most."""
        if unknown := {it.import_path for it in packages if it.folder is None} - self._suspects.keys():
            texts = self._neighbours.holding(unknown)
            for wanted in unknown:
                whole = re.compile(rb"""%s["';]""" % re.escape(wanted.encode()))  # not the start of a longer path
                self._suspects[wanted] = [path for path, text in texts.items() if text is None or whole.search(text)]
                self._suspects[wanted] += self._managed_paths.get(wanted, ())
        for package in packages:
            yield from self._suspects[package.import_path] if package.folder is None else self.in_folder(package.folder)


def _code_imports(source: Source) -> list[str]:
    if source.descriptor:
        return list(source.descriptor.dependency)
    apart = {as_text(name) for name in _FOR_OPTIONS_ONLY.findall(source.text)}
    return [name for name in source.header.imports if name not in apart]


def _go_package(source: Source) -> str:
    if source.descriptor:
        return as_text(source.descriptor.options.go_package)
    words = (token.text for token in tokens(source.text if b"go_package" in source.text else b""))
    if (b"option", b"go_package") not in itertools.pairwise(words):
        return ""
    statement = itertools.takewhile(lambda word: word != b";", words)
    return as_text(b"".join(word[1:-1] for word in statement if word != b"="))


class Graph:
    """Of the tree, with some files replaced. None stands for one that is absent."""

    def __init__(self, tree: Tree, replaced: Mapping[str, Node | None]) -> None:
        self._tree = tree
        self._replaced = replaced
        self._members: dict[Package, dict[str, Node]] = defaultdict(dict)
        self._searched: set[Package] = set()
        self._meet(replaced)

    def node(self, path: str) -> Node | None:
        return self._replaced[path] if path in self._replaced else self._tree.node(path)

    def _meet(self, paths: Iterable[str]) -> None:
        for node in filter(None, map(self.node, paths)):
            self._members[node.package][node.path] = node

    def edges_of(self, node: Node) -> list[Edge]:
        imported = filter(None, map(self.node, node.imports))
        return [Edge(node, other) for other in imported if imports_package(node.package, other.package)]

    def edges_from(self, packages: set[Package]) -> list[Edge]:
        self._meet(self._tree.maybe_in(packages - self._searched))
        self._searched |= packages
        members = sorted(node for package in packages for node in self._members[package].values())
        return [edge for node in members for edge in self.edges_of(node)]

    def shows_nearby(self, edge: Edge) -> bool:
        """Whether a file in the importer's folder joins the same two packages, which takes no search to see."""
        siblings = filter(None, map(self.node, self._tree.in_folder(posixpath.dirname(edge.importer.path))))
        own = (node for node in siblings if node.package == edge.importer.package)
        return any(it.imported.package == edge.imported.package for node in own for it in self.edges_of(node))

    def joins(self, importer: Package, imported: Package) -> bool:
        return any(edge.imported.package == imported for edge in self.edges_from({importer}))

    def walk(self, start: Package) -> Iterator[list[Edge]]:
        """For each edge that can be reached, a shortest way from `start` that ends with it."""
        ways: dict[Package, list[Edge]] = {start: []}
        front = {start}
        while front:
            edges, front = self.edges_from(front), set()
            for edge in edges:
                way = [*ways[edge.importer.package], edge]
                yield way
                if edge.imported.package not in ways:
                    ways[edge.imported.package] = way
                    front.add(edge.imported.package)
                self._meet([edge.imported.path])  # it may be left out by the configuration, and so by the search

    def way(self, start: Package, end: Package) -> list[Edge] | None:
        return next((way for way in self.walk(start) if way[-1].imported.package == end), None)
