"""Imports point one way, as CONTRIBUTING.md says."""

import ast
import graphlib
import re

from support import PROJECT

PACKAGE = PROJECT / "proto_guard"


def imports():
    """Each module's, also those inside functions and those for the type checker alone."""
    paths = {".".join(path.relative_to(PACKAGE).with_suffix("").parts): path for path in PACKAGE.rglob("*.py")}
    graph = {}
    for module, path in paths.items():
        names = set()
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                names.update([node.module, *(f"{node.module}.{alias.name}" for alias in node.names)])
            elif isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
        ours = {name.removeprefix("proto_guard.") for name in names if name.startswith("proto_guard.")}
        graph[module] = {name if name in paths else f"{name}.__init__" for name in ours} & paths.keys() - {module}
    return graph


def test_there_is_no_circle():
    assert len(list(graphlib.TopologicalSorter(imports()).static_order())) > 100


def test_a_folder_imports_only_those_above_it_in_the_documented_table():
    order = re.findall(r"^\| `(\w+)/` \|", (PROJECT / "CONTRIBUTING.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert sorted(order) == sorted(path.parent.name for path in PACKAGE.glob("*/__init__.py"))
    for module, imported in imports().items():
        folder = module.partition(".")[0]
        if folder in order:
            below = order[order.index(folder) + 1 :]
            assert [name for name in imported if name.partition(".")[0] in below] == [], module
