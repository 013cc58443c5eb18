"""Reads buf.yaml (v1beta1, v1, v2) and buf.work.yaml as the lowest layer of configuration."""

from __future__ import annotations

import bisect
import posixpath
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from proto_guard.config.buf_rules import Choice, expand, translate
from proto_guard.config.globs import is_within
from proto_guard.config.policy import Policy
from proto_guard.config.table import Table
from proto_guard.sources.snapshot import Snapshot

_BREAKING_KEYS = ("use", "except", "ignore", "ignore_only", "ignore_unstable_packages", "disable_builtin")
TRUE = ("true", "yes", "y", "on")
_FALSE = ("false", "no", "n", "off")


class Module(NamedTuple):
    file: str
    root: str
    includes: Sequence[str] = ()
    excludes: Sequence[str] = ()
    version: str = "v1"
    use: Sequence[str] = ("FILE",)
    without: Sequence[str] = ()
    ignore_only: Sequence[tuple[str, Sequence[str]]] = ()
    ignore_unstable: bool = False
    ignore: Sequence[str] = ()  # built, unlike `excludes`, but not judged
    in_workspace: bool = False  # of a v2 buf.yaml or a buf.work.yaml
    name: str = ""  # in buf's registry


class BufWorkspace:
    """Each file is read when a path below it is first asked about, so unrelated ones cost nothing."""

    def __init__(self, snapshot: Snapshot, files: Sequence[str]) -> None:
        self._snapshot = snapshot
        self._files = set(files)
        self._declared: dict[str, list[Module]] = {}
        self._governing: dict[str, list[Module]] = {}
        self._policies: dict[tuple[Choice, ...], Policy] = {}
        self.notices: dict[str, None] = {}

    def _modules_over(self, folder: str) -> list[Module]:
        """The outermost file that has a module for this folder decides, as a workspace does over its modules."""
        if folder not in self._governing:
            above = self._modules_over(folder.rpartition("/")[0]) if folder else []
            self._governing[folder] = self._own_modules(folder, above) or above
        return self._governing[folder]

    def _own_modules(self, folder: str, above: Sequence[Module]) -> list[Module]:
        """Those of the folder's own buf file, unless buf ignores that file under the modules above."""
        around = [module for module in above if is_within(folder, module.root)]
        if any(_builds(module, folder) for module in around):
            return []
        # What they leave out may be a project of its own. Inside a workspace, only another workspace is.
        own = self._declared_in(folder)
        if any(module.in_workspace for module in around):
            return [module for module in own if module.in_workspace]
        return own

    def _holding(self, path: str) -> list[Module]:
        return [
            module
            for module in self._modules_over(posixpath.dirname(path))
            if any(is_within(path, folder) for folder in module.includes or [module.root])
        ]

    def module_of(self, path: str) -> Module | None:
        """One that keeps it, if any does."""
        return min(self._holding(path), key=lambda module: _excluded(path, module), default=None)

    def covers(self, path: str) -> bool:
        """Whether the file is in a module, or no buf file speaks for its folder."""
        return self.module_of(path) is not None or not self._modules_over(posixpath.dirname(path))

    def builds(self, path: str) -> bool:
        """Whether a module takes the file in, judged or not."""
        module = self.module_of(path)
        return bool(module and not any(is_within(path, folder) for folder in module.excludes))

    def read_all(self) -> None:
        """Raises now for a mistake in any file that speaks for a schema."""
        for file in self._files:
            if self._may_hold_a_schema(folder := posixpath.dirname(file) or "."):
                self._modules_over("" if folder == "." else folder)

    @cached_property
    def texts(self) -> dict[str, bytes | None]:
        return {file: self._snapshot.read_any(file) for file in self._files}

    def excludes(self, path: str) -> bool:
        module = self.module_of(path)
        return bool(module and _excluded(path, module))

    def roots_for(self, path: str) -> list[str]:
        own = self.module_of(path)
        others = (module.root for module in self._modules_over(posixpath.dirname(path)))
        return list(dict.fromkeys([own.root, *others] if own else others))

    def policy_for(self, path: str) -> Policy:
        """Modules may overlap, and then each of them judges the file."""
        holding = self._holding(path)
        judging = [module for module in holding if not _excluded(path, module)] or holding
        choices = tuple(_choice(path, module) for module in judging)
        if choices not in self._policies:
            self._policies[choices] = translate(choices) if choices else Policy()
        return self._policies[choices]

    def _say(self, file: str, text: str) -> None:
        self.notices[f"{file}: {text}"] = None

    def _declared_in(self, folder: str) -> list[Module]:
        if folder not in self._declared:
            if work := self._file_in(folder, "buf.work.yaml", "buf.work"):
                directories = joined(folder, self._read(work).paths("directories"))
                members = [
                    module for root in directories for module in self._from_buf_yaml(root) or [Module(work, root)]
                ]
                modules = [module._replace(in_workspace=True) for module in members]
            else:
                modules = self._from_buf_yaml(folder)
            self._declared[folder] = modules
            for module in modules:
                if not self._may_hold_a_schema(module.root):
                    self._say(module.file, f"the module {module.root} holds no .proto file; correct its path")
        return self._declared[folder]

    @cached_property
    def _schemas(self) -> list[str]:
        return sorted(self._snapshot.ids)

    def _may_hold_a_schema(self, root: str) -> bool:
        at = 0 if root == "." else bisect.bisect_left(self._schemas, f"{root}/")
        if at < len(self._schemas) and is_within(self._schemas[at], root):
            return True
        if any(is_within(root, pin) or is_within(pin, root) for pin in self._snapshot.pins()):
            return True
        return any(is_within(path, root) for path in self._snapshot.attached())

    def _file_in(self, folder: str, *names: str) -> str | None:
        files = (posixpath.normpath(posixpath.join(folder, name)) for name in names)
        return next((file for file in files if file in self._files), None)

    def _from_buf_yaml(self, folder: str) -> list[Module]:
        file = self._file_in(folder, "buf.yaml", "buf.mod")
        if not file:
            return []
        table = self._read(file)
        layout = table.choice("version", ("v1beta1", "v1", "v2")) or "v1beta1"
        for key in ("plugins", "policies"):
            if table.data.get(key):
                self._say(file, f"`{key}` are not supported: their checks are not run")
        if layout == "v2":
            modules = []
            for entry in table.tables("modules") or [Table({}, file)]:
                [root] = joined(folder, [entry.text("path") or "."])
                includes, excludes = (joined(folder, entry.paths(key)) for key in ("includes", "excludes"))
                module = Module(
                    file, root, includes, excludes, layout, in_workspace=True, name=_name(entry) or _name(table)
                )
                breaking = (entry if _sets_anything(entry.table("breaking")) else table).table("breaking")
                modules.append(self._with_breaking(module, breaking, folder))
            return modules
        build = table.table("build")
        excludes = joined(folder, build.paths("excludes"))
        roots = joined(folder, build.paths("roots") or ["."])
        breaking = table.table("breaking")
        modules = [Module(file, root, (), excludes, layout, name=_name(table)) for root in roots]
        return [self._with_breaking(module, breaking, module.root) for module in modules]

    def _with_breaking(self, module: Module, breaking: Table, folder: str) -> Module:
        for key in breaking.data:
            if key not in _BREAKING_KEYS or (key == "disable_builtin" and is_on(breaking, key)):
                self._say(module.file, f"breaking.{key} is not supported")
        only = breaking.table("ignore_only")
        use, without = breaking.texts("use"), breaking.texts("except")
        for name in (*use, *without, *only.data):
            if not expand([name]):
                self._say(module.file, f"{name} is not supported: it is not one of buf's own breaking rules")

        def inside(table: Table, key: str) -> list[str]:
            """buf drops a path that is above the module, and takes a backslash for a letter."""
            return [path for path in joined(folder, table.texts(key)) if is_within(path, module.root)]

        return module._replace(
            ignore=inside(breaking, "ignore"),
            use=[name for name in use if expand([name])] or module.use,
            without=without,
            ignore_only=[(name, inside(only, name)) for name in only.data],
            ignore_unstable=is_on(breaking, "ignore_unstable_packages"),
        )

    def _read(self, file: str) -> Table:
        from proto_guard.config.buf_yaml import parse_buf_yaml  # PyYAML is slow to import

        return Table(parse_buf_yaml(file, self._snapshot.read_any(file) or b""), file)


def joined(folder: str, paths: Sequence[str]) -> list[str]:
    return [posixpath.normpath(posixpath.join(folder, path)) for path in paths]


def _name(table: Table) -> str:
    return str(table.data.get("name") or "")


def is_on(table: Table, key: str) -> bool:
    return (table.text(key) or "").lower() in TRUE


def _sets_anything(table: Table) -> bool:
    return any(value and str(value).lower() not in _FALSE for value in table.data.values())


def _choice(path: str, module: Module) -> Choice:
    local = (name for name, folders in module.ignore_only if any(is_within(path, folder) for folder in folders))
    return Choice(module.version, tuple(module.use), (*module.without, *local), module.ignore_unstable)


def _excluded(path: str, module: Module) -> bool:
    return any(is_within(path, folder) for folder in (*module.excludes, *module.ignore))


def _builds(module: Module, folder: str) -> bool:
    """Whether the module takes in any part of a folder under its root."""
    if any(is_within(folder, excluded) for excluded in module.excludes):
        return False
    return not module.includes or any(is_within(folder, it) or is_within(it, folder) for it in module.includes)
