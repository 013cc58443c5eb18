"""Rules on whole definitions and files: deleted, renamed, or closed to others."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from proto_guard.diff.element_events import Deleted, Kept
from proto_guard.diff.files import definitions
from proto_guard.diff.pairing import is_group
from proto_guard.rules.moves import BY_FILE, outer_class_lost, stayed
from proto_guard.rules.record import CODE, FULL_NAME, NAME, Claim, Context, Harm, hazard, rule
from proto_guard.schema.model import Element, Enum, Field, File, Message, Service
from proto_guard.schema.runtime_versions import visibility

_TYPE_URL = "data that names the type, such as an Any, no longer finds it"
_PACKAGE = (2,)  # in SourceCodeInfo
_VISIBILITY_EXPORT = 2
_LOST_NAMED = 4


def _loss(element: Element) -> list[Harm]:
    if isinstance(element, Service) and element.methods:
        return [Harm("wire"), CODE]
    if isinstance(element, Message | Field) and isinstance(element.parent, File):
        return [CODE, hazard("wire", f"stored or queued {element.name} data can no longer be read")]
    return [CODE]


def _deleted(element: Element) -> Claim:
    fix = f"keep {element.name} and mark it deprecated"
    return Claim(f"{element.noun} {NAME} was deleted", fix, _loss(element), removal=True)


@rule(
    "message-deleted", Deleted, Message, level="package",
    why="Code that uses the message stops compiling. A top-level message may also have stored data, so its deletion "
    "is a warning at `wire`.",
    fix="Keep the message and mark it deprecated.",
    before="message Crate { }\nmessage Lid { }",
    after="message Crate { }",
)  # fmt: skip
def message_deleted(event: Deleted[Message], context: Context) -> Iterator[Claim]:
    yield _deleted(event.old)


@rule(
    "enum-deleted", Deleted, Enum, level="package",
    why="Code that uses the enum stops compiling.",
    fix="Keep the enum and mark it deprecated.",
    before="message Crate { }\nenum Tone { TONE_NONE = 0; }",
    after="message Crate { }",
)  # fmt: skip
def enum_deleted(event: Deleted[Enum], context: Context) -> Iterator[Claim]:
    yield _deleted(event.old)


@rule(
    "service-deleted", Deleted, Service, level="wire", fails_calls=True,
    why="Every call from an old client fails as unimplemented. A renamed service is a deleted one to them.",
    fix="Keep the service and mark it deprecated.",
    before="message Crate { }\nservice Dock { rpc Load(Crate) returns (Crate); }",
    after="message Crate { }",
)  # fmt: skip
def service_deleted(event: Deleted[Service], context: Context) -> Iterator[Claim]:
    yield _deleted(event.old)


@rule(
    "file-deleted", Deleted, File, level="wire", fails_calls=True,
    why="Imports of the file fail (`source`), and what it defined is gone: types (`package`) or services (`wire`).",
    fix="Keep the file. If its definitions moved, let it `import public` their new home.",
    before="message Crate { }\n// file: dock.proto\nmessage Bay { }\nservice Dock { rpc Load(Bay) returns (Bay); }",
    after="message Crate { }",
)  # fmt: skip
def file_deleted(event: Deleted[File], context: Context) -> Iterator[Claim]:
    harms = [harm for element in event.lost for harm in _loss(element)]
    if not context.pairing.side_by_side:
        harms += [BY_FILE, *outer_class_lost(event.old, context)]
    lost = sorted(event.lost, key=lambda element: not isinstance(element, Service))
    names = ", ".join(f"{element.noun} {element.name}" for element in lost[:_LOST_NAMED])
    message = f"{event.old.path} was deleted" + (f", with {names}" if lost else "")
    message += f" and {len(lost) - _LOST_NAMED} more" if len(lost) > _LOST_NAMED else ""
    fix = "keep the file and mark it deprecated" if lost else "keep the file, with an `import public` of the new one"
    yield Claim(message, fix, harms, removal=True)


@rule(
    "public-import-removed", Kept, File, level="source",
    why="Schemas and code that reached a definition through this file's `import public` no longer find it.",
    fix="Keep the `import public`.",
    before='import public "lid.proto";\n// file: lid.proto\nmessage Lid { }',
    after='import "lid.proto";\n// file: lid.proto\nmessage Lid { }',
)  # fmt: skip
def public_import_removed(pair: Kept[File], context: Context) -> Iterator[Claim]:
    if context.pairing.side_by_side or not pair.old.proto.public_dependency:
        return
    passed_on = {file.name for file in pair.new.exported}
    offered = {element.full_name for file in pair.new.exported for element in definitions(file)}
    for imported in pair.old.public_imports:
        if imported.name not in passed_on:
            had = (element for file in imported.exported for element in definitions(file))
            names = {(context.pairing.became(element) or element).full_name for element in had}
            is_unknown = any(file.name in pair.old.missing_imports for file in imported.exported)
            if is_unknown or not names <= offered:
                message = f"{pair.old.path} no longer passes on {imported.name}"
                yield Claim(message, f'keep `import public "{imported.name}";`', [Harm("source")], imported.name)


@rule(
    "package-changed", Kept, File, level="wire", relocates=True,
    why="Generated names change (`package`). A service's package is part of every call's path, so old clients fail "
    "(`wire`). Without a service the bytes are unchanged, but an Any no longer finds its type: a warning at `wire`.",
    fix="Keep the package, and publish the new one beside it.",
    before="message Crate { }\nservice Dock { rpc Load(Crate) returns (Crate); }",
    after="package yard;\nmessage Crate { }\nservice Dock { rpc Load(Crate) returns (Crate); }",
)  # fmt: skip
def package_changed(pair: Kept[File], context: Context) -> Iterator[Claim]:
    if pair.old.package == pair.new.package or context.pairing.side_by_side:
        return
    before, after = pair.old.package or "(none)", pair.new.package or "(none)"
    harms = [CODE]
    stayed = {service.name for service in pair.new.services}  # the others were moved or deleted
    if any(service.methods and service.name in stayed for service in pair.old.services):
        harms.append(Harm("wire", note="old clients call its services under the old package"))
    elif pair.old.messages:
        harms.append(hazard("wire", _TYPE_URL))
    message = f"the package changed from {before} to {after}"
    yield Claim(message, f"keep package {before}", harms, f"{before} -> {after}", part=_PACKAGE)


@rule(
    "type-renamed", Kept, Message, Enum, level="package", structural=False, relocates=True,
    why="The fields that held the type now hold one of the same shape under another name. The bytes are unchanged, "
    "but code that uses the name stops compiling, and an Any no longer finds a message: a warning at `wire`.",
    fix="Keep the name.",
    before="message Crate { Lid lid = 1; }\nmessage Lid { int32 width = 1; }",
    after="message Crate { Cap lid = 1; }\nmessage Cap { int32 width = 1; }",
)  # fmt: skip
def type_renamed(pair: Kept[Any], context: Context) -> Iterator[Claim]:
    before, after = pair.old.full_name, pair.new.full_name
    top_level = isinstance(pair.old.parent, File) and isinstance(pair.new.parent, File)
    if stayed(pair) or (context.pairing.side_by_side and top_level and pair.old.name == pair.new.name):
        return
    renamed_with_field = pair.old.name.lower() != pair.new.name.lower() and is_group(pair.old) and is_group(pair.new)
    if before != after and not renamed_with_field:
        harms = [CODE, hazard("wire", _TYPE_URL)] if isinstance(pair.old, Message) else [CODE]
        message = f"{pair.old.noun} {FULL_NAME} was renamed to {after}"
        yield Claim(message, f"keep the name {before}", harms, f"{before} -> {after}")


def _exported(element: Message | Enum) -> bool:
    if declared := visibility(element.proto):
        return declared == _VISIBILITY_EXPORT
    default = element.file.features["default_symbol_visibility"]
    return default == "EXPORT_ALL" or (default == "EXPORT_TOP_LEVEL" and isinstance(element.parent, File))


@rule(
    "type-made-local", Kept, Message, Enum, level="package",
    why="Other schemas can no longer use the type. Edition 2024 makes nested types local unless they say `export`.",
    fix="Mark the type `export`.",
    before='edition = "2024";\nmessage Crate { }',
    after='edition = "2024";\nlocal message Crate { }',
)  # fmt: skip
def type_made_local(pair: Kept[Any], context: Context) -> Iterator[Claim]:
    if _exported(pair.old) and not _exported(pair.new):
        yield Claim(f"{NAME} can no longer be used by other files", f"mark {pair.new.name} `export`", [CODE])
