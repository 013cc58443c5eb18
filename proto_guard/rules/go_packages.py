"""Rules on Go packages, which several files make up."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from proto_guard.diff.element_events import Added, Deleted, Kept
from proto_guard.languages.go import Package, import_path, imports_package, package_name, package_of
from proto_guard.memo import remembered
from proto_guard.rules.record import Claim, Context, code_in, rule
from proto_guard.schema.model import File

if TYPE_CHECKING:
    from proto_guard.languages.go_imports import Edge, Node, Tree

_IMPORTS, _GO_PACKAGE = 3, (8, 11)  # a file's, in SourceCodeInfo


class _Cycles:
    """Those that one comparison closes. The baseline is the new side with the old texts of the compared files."""

    def __init__(self, context: Context) -> None:
        from proto_guard.languages.go_imports import Graph

        events = context.pairing.events
        kept = [it for it in events if isinstance(it, Kept) and isinstance(it.old, File)]
        added = _added_files(context)
        deleted = [it.old for it in events if isinstance(it, Deleted) and isinstance(it.old, File)]
        new_paths = {pair.old.path: pair.new.path for pair in kept}
        old_nodes: dict[str, Node | None] = dict.fromkeys(file.path for file in added)
        for file in (*deleted, *(pair.old for pair in kept)):
            node = _node(file, new_paths)
            old_nodes[node.path] = node
        tree = _tree(context)
        self._old = Graph(tree, old_nodes)
        self._new = Graph(tree, {file.path: _node(file, {}) for file in (*added, *(pair.new for pair in kept))})
        self._closers: dict[frozenset[Package], str] = {}

    def closed_by(self, path: str) -> Iterator[list[Edge]]:
        """Each starts with an edge that the baseline lacks. One that several files close goes to the first."""
        for edge in self._fresh_edges(path):
            start, end = edge.importer.package, edge.imported.package
            if self._old.shows_nearby(edge) or not (way_back := self._new.way(end, start)):
                continue
            if self._old.joins(start, end) or self._was_in_cycle(edge):
                continue
            cycle = [edge, *way_back]
            packages = frozenset(step.importer.package for step in cycle)
            if self._closers.setdefault(packages, path) == path:
                yield cycle

    def _fresh_edges(self, path: str) -> list[Edge]:
        """One for each pair of packages."""
        old, new = self._old.node(path), self._new.node(path)
        assert new
        edges = self._new.edges_of(new)
        if old and old.package == new.package:
            edges = [edge for edge in edges if edge.imported.path not in old.imports]
        elif old:  # its importers now import another package
            edges += (way[-1] for way in self._new.walk(new.package) if way[-1].imported.path == path)
        return list({(edge.importer.package, edge.imported.package): edge for edge in reversed(edges)}.values())

    def _was_in_cycle(self, edge: Edge) -> bool:
        """Under the names that the packages had then."""
        start, end = ((self._old.node(node.path) or node).package for node in edge)
        return self._old.joins(start, end) and bool(self._old.way(end, start))


def _node(file: File, new_paths: dict[str, str]) -> Node:
    from proto_guard.languages.go_imports import Node

    imports = tuple(new_paths.get(it.path, it.path) for it in _code_imports(file))
    return Node(new_paths.get(file.path, file.path), package_of(file), package_name(file), imports)


def _code_imports(file: File) -> list[File]:
    """Without those of `import option`."""
    return [imported for imported in file.imports if imported.name in file.proto.dependency]


def _imported_packages(file: File) -> set[Package]:
    packages = map(package_of, _code_imports(file))
    return {package for package in packages if imports_package(package_of(file), package)}


@remembered
def _added_files(context: Context) -> list[File]:
    return [it.new for it in context.pairing.events if isinstance(it, Added) and isinstance(it.new, File)]


@remembered
def _tree(context: Context) -> Tree:
    from proto_guard.languages.go_imports import Tree

    assert context.pairing.neighbours
    return Tree(context.pairing.neighbours)


@remembered
def _cycles(context: Context) -> _Cycles:
    return _Cycles(context)


@rule(
    "go-import-cycle", (Kept, Added), File, level="package", structural=False, is_collision=True,
    why="protoc refuses a cycle between files, but Go refuses one between packages, which other files of those "
    "packages can complete. Files without a go_package count as one package for each folder. A cycle that the "
    "baseline had is not reported.",
    fix="Move what both packages need to a third, or give the files one go_package.",
    before='option go_package = "example.com/depot";\nimport "lid.proto";\n'
    '// file: lid.proto\noption go_package = "example.com/lids";\n'
    '// file: bay.proto\noption go_package = "example.com/lids";',
    after='option go_package = "example.com/depot";\nimport "lid.proto";\n'
    '// file: lid.proto\noption go_package = "example.com/lids";\n'
    '// file: bay.proto\noption go_package = "example.com/lids";\nimport "depot.proto";',
)  # fmt: skip
def go_import_cycle(event: Kept[File] | Added[File], context: Context) -> Iterator[Claim]:
    file, old = event.new, event.old if isinstance(event, Kept) else None
    changes_package = old and package_of(old) != package_of(file)
    imports_more = _imported_packages(file) - (_imported_packages(old) if old else set())
    if not (changes_package or imports_more) or context.pairing.side_by_side or not context.pairing.neighbours:
        return
    for cycle in _cycles(context).closed_by(file.path):
        packages = " -> ".join(str(edge.importer.package) for edge in (*cycle, cycle[0]))
        imports = ", ".join(f"{edge.importer.path} imports {edge.imported.path}" for edge in cycle)
        message = f"Go packages now import each other: {packages} ({imports})"
        if old and changes_package:
            fix = f"keep go_package as {import_path(old)}" if import_path(old) else "keep the file in its Go package"
            part: tuple[int, ...] = _GO_PACKAGE
        else:
            imported = next(it for it in file.imports if it.path == cycle[0].imported.path)
            fix = f"drop the import of {imported.name}, or move what both sides need to a Go package of its own"
            part = (_IMPORTS, list(file.proto.dependency).index(imported.name))
        yield Claim(message, fix, [code_in("go")], packages, part=part)


@rule(
    "go-package-name-differs", Added, File, level="package", structural=False,
    why="The files of one Go package must agree on its name, which follows the `;` in go_package or else ends the "
    "import path. Otherwise protoc-gen-go refuses them, or writes a package that does not compile.",
    fix="Copy go_package from the package's other files.",
    before='option go_package = "example.com/depot;depotpb";',
    after='option go_package = "example.com/depot;depotpb";\n'
    '// file: lid.proto\noption go_package = "example.com/depot";',
)  # fmt: skip
def go_package_name_differs(event: Added[File], context: Context) -> Iterator[Claim]:
    file = event.new
    if not import_path(file) or context.pairing.side_by_side or not context.pairing.neighbours:
        return
    names = _names_of_package(package_of(file), context)
    if package_name(file) not in names:
        name, other = next(iter(names.items()))
        message = f"{file.path} gives its Go package the name {package_name(file)}, but {other} gives it {name}"
        fix = f'set go_package to "{import_path(file)};{name}"'
        yield Claim(message, fix, [code_in("go")], f"{name} -> {package_name(file)}", part=_GO_PACKAGE)


@remembered
def _names_of_package(package: Package, context: Context) -> dict[str, str]:
    """Each with a file that uses it. A new package is named by its first file."""
    added = {file.path: file for file in _added_files(context)}
    tree = _tree(context)
    nodes = filter(None, map(tree.node, sorted(set(tree.maybe_in({package})) - added.keys())))
    if names := {node.package_name: node.path for node in nodes if node.package == package}:
        return names
    first = min(path for path, file in added.items() if package_of(file) == package)
    return {package_name(added[first]): first}
