"""One version's schema, loaded into the runtime as far as the data leads."""

from __future__ import annotations

from typing import Any

from proto_guard.checker.workspace import Workspace
from proto_guard.errors import CannotJudge, Unreadable
from proto_guard.replay.framings import Encoding
from proto_guard.replay.lookup import mentioning, message_named
from proto_guard.replay.parsing import parse
from proto_guard.schema.compiler import Compiler
from proto_guard.schema.model import Field, File, Message
from proto_guard.schema.runtime import Runtime, RuntimeRefusal

_WELL_KNOWN = ("any", "duration", "empty", "field_mask", "struct", "timestamp", "wrappers")
_MOST_SEARCHES = 1000  # the data chooses the names, and memory must not follow it


class Reader:
    """Holds `root`, its extensions wherever they are declared, and each type that an Any turns out to name."""

    def __init__(
        self, workspace: Workspace, side: Compiler, label: str, root: Message, *, strict_json: bool = False
    ) -> None:
        self.label = label
        self.strict_json = strict_json
        self.root = root
        self.files: dict[str, File] = {}  # by import name, each after its imports
        self.has_required = False  # whether any type in use has a required field
        self._workspace = workspace
        self.side = side
        self._runtime = Runtime()
        self._classes: dict[str, Any] = {}
        self._messages: dict[str, Message] = {}
        self._extensions: dict[str, list[Field]] = {}
        self.reached: set[str] = set()  # the messages that the root or the data leads to
        self._absent: set[str] = set()
        self._load_with_extensions(root)
        self.root_class = self.class_of(root.full_name)

    def class_of(self, name: str) -> Any:
        if name not in self._classes:
            self._classes[name] = self._runtime.message_class(name)
        return self._classes[name]

    def parse(self, message_class: Any, data: bytes, encoding: Encoding) -> Any:
        """Text parsers refuse unknown names, and JSON parsers do if they are strict."""
        lenient = encoding == "json" and not self.strict_json
        return parse(message_class, data, encoding, skip_unknown=lenient, types=self)

    def fields(self, message: Message) -> list[Field]:
        return [*message.fields, *self._extensions.get(message.full_name, ())]

    def find(self, name: str) -> Message | None:
        if name not in self.reached and name not in self._absent and len(self._absent) < _MOST_SEARCHES:
            found = self._messages.get(name) or well_known(name) or self._search(name)
            if found:
                self._load_with_extensions(found)
            else:
                self._absent.add(name)
        return self._messages.get(name)

    def FindMessageTypeByName(self, name: str) -> Any:
        """With this, the JSON and text parsers take a reader for the pool in which to look up an Any's type."""
        self.find(name)
        return self._runtime.pool.FindMessageTypeByName(name)

    def _search(self, name: str) -> Message | None:
        return message_named(self._workspace, self.side, name, near=self.root.file.path)

    def _load_with_extensions(self, start: Message) -> None:
        self._load(start.file)
        waiting = [start]
        for message in waiting:
            if message.full_name not in self.reached:
                self.reached.add(message.full_name)
                if message.extension_ranges:
                    self._load_extenders(message)
                self.has_required |= any(field.required for field in message.fields)
                waiting += (field.message for field in self.fields(message) if field.message)

    def _load_extenders(self, message: Message) -> None:
        for path in mentioning(self.side, message.name):
            try:
                if self.side.resolver.source(path).extension_names:
                    [file] = self.side.compile([path])
                    if any(field.owner.identity == message.identity for field in file.all_extensions):
                        self._load(file)
            except Unreadable:
                raise
            except CannotJudge as failure:
                cause = failure.cause.partition("\n")[0]
                self._workspace.notices.append(f"the extensions in {path} of {self.label} were left out: {cause}")

    def _load(self, wanted: File) -> None:
        try:
            self._runtime.load(wanted)
        except RuntimeRefusal as refusal:
            raise CannotJudge(
                f"Python's Protobuf runtime does not load the schema of {self.label}: {refusal}",
                "fix what it names, or list a file that repeats a name under `exclude`",
            ) from refusal
        for file in wanted.closure():
            if file.name not in self.files:
                self.files[file.name] = file
                self._messages.update((message.full_name, message) for message in file.all_messages)
                for field in file.all_extensions:
                    self._extensions.setdefault(field.owner.full_name, []).append(field)


def well_known(name: str) -> Message | None:
    """An Any may hold one that no file imports."""
    import importlib

    from google.protobuf.descriptor_pb2 import FileDescriptorProto

    for stem in _WELL_KNOWN if name.startswith("google.protobuf.") else ():
        module = importlib.import_module(f"google.protobuf.{stem}_pb2")
        proto = FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
        found = File(f"<installed>/{proto.name}", proto).symbols.get(name)
        if isinstance(found, Message):
            return found
    return None
