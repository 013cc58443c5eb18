"""What differs for nanopb between an old element and the new one that it became."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from proto_guard.languages.nanopb.options import are_known, dotted_name, is_generated, options_of
from proto_guard.languages.nanopb.options_file import UNREADABLE, Options, lines_of
from proto_guard.languages.nanopb.storage import Limit, Storage, takes_all
from proto_guard.memo import remembered
from proto_guard.schema.model import Element, Enum, Field, File, Message


class LimitChange(NamedTuple):
    what: str
    unit: str
    old: Limit | None
    new: Limit | None

    @property
    def hurts_new_readers(self) -> bool:
        return not takes_all(self.new, self.old)

    @property
    def hurts_old_readers(self) -> bool:
        return not takes_all(self.old, self.new)

    def __str__(self) -> str:
        return f"{self.what}: {self._words(self.old)} -> {self._words(self.new)}"

    def _words(self, limit: Limit | None) -> str:
        return f"{'exactly ' * limit.exact}{limit.most}{self.unit}" if limit else "any"


@remembered
def limit_changes(old: Field, new: Field) -> list[LimitChange]:
    """A map's also of its keys and values."""
    changes = list(_own_limit_changes(old, new, ""))
    for before, after in _entry_fields(old, new):
        changes += _own_limit_changes(before, after, f"{after.name} ")
    return [change for change in changes if change.old != change.new]


def _entry_fields(old: Field, new: Field) -> Iterator[tuple[Field, Field]]:
    return zip(old.entry.fields, new.entry.fields, strict=True) if old.entry and new.entry else iter(())


def _own_limit_changes(old: Field, new: Field, part: str) -> Iterator[LimitChange]:
    if not are_known(old, new) or not is_generated(new) or not is_generated(old.parent):
        return
    # A field that was ignored took any value.
    before = Storage(old, options_of(old) if is_generated(old) else {"type": "FT_CALLBACK"})
    after = Storage(new, options_of(new))
    # Across a change of type or cardinality, which has its own rule, a limit has nothing to be compared with.
    if {before.kind, after.kind} <= {"string", "bytes"}:
        yield LimitChange(f"{part}length", " bytes", before.length, after.length)
    if old.repeated and new.repeated:
        yield LimitChange("count", "", before.count, after.count)
    if (before.width or after.width) and before.own_width and after.own_width:
        widths = [before.width or before.own_width, after.width or after.own_width]
        if before.is_callback or after.is_callback:  # it takes any width, so spare bits are neither lost nor new
            widths = [min(width, after.own_width) for width in widths]
        yield LimitChange(f"{part}width", " bits", *widths)
    if old.required == new.required and is_generated(old):
        yield LimitChange("presence", "", before.presence, after.presence)


def code_changes(old: Element, new: Element) -> list[str]:
    """What the new options take from the old element's code. Other edits have their own rules."""
    if not are_known(old, new) or not is_generated(old):
        return []
    if not is_generated(new):
        went_with_parent = isinstance(new.parent, Message) and not is_generated(new.parent)
        return [] if went_with_parent else ["it is no longer generated"]
    if isinstance(old, File):
        return _renamed_types(old, options_of(new))[:1]
    if isinstance(old, Field) and isinstance(new, Field):
        return _changed_members(old, new)
    before, after = _own_names(old, options_of(old)), _own_names(old, options_of(new))
    return [
        f"{name} becomes {after[role]}" if role in after else f"{name} is gone"
        for role, name in before.items()
        if after.get(role) != name
    ]


def _c_name(element: Element, file_options: Options) -> str:
    return dotted_name(element, file_options).replace(".", "_")


def _renamed_types(file: File, options: Options) -> list[str]:
    types = filter(is_generated, (*file.all_messages, *file.all_enums))
    names = ((_c_name(it, options_of(file)), _c_name(it, options)) for it in types)
    return [f"names such as {before} become {after}" for before, after in names if before != after]


def _own_names(element: Element, options: Options) -> dict[str, str]:
    """Of a message or an enum, by role. Of an enum's values, the first stands for all."""
    name = _c_name(element, options_of(element.file))
    if not isinstance(element, Enum):
        return {"id": f"{name}_msgid ({options['msgid']})"} if options.get("msgid") else {}
    prefix = f"{name}_" if options.get("long_names", True) else name.removesuffix(element.name)
    functions = {"enum_to_string": f"{name}_name()", "enum_validate": f"{name}_valid()"}
    return {"value": prefix + element.values[0].name} | {it: functions[it] for it in functions if options.get(it)}


def _changed_members(old: Field, new: Field) -> list[str]:
    if (old.kind, old.repeated) != (new.kind, new.repeated):
        return []
    old_oneof = options_of(old.oneof) if old.oneof else {}
    new_oneof = options_of(new.oneof) if new.oneof else old_oneof
    if UNREADABLE in old_oneof | new_oneof:
        return []
    before = Storage(old, options_of(old)).members(old_oneof)
    after = Storage(old, options_of(new)).members(new_oneof)
    (was, old_form), (now, new_form) = next(iter(before.items())), next(iter(after.items()))
    if old_form != new_form:
        changes = [f"{was} changes from {old_form} to {new_form}"]
    elif was != now:
        changes = [f"{was} becomes {now}"]
    else:
        changes = [f"{name} is gone" for name in before if name not in after]
        # Old code still compiles, and leaves it at zero.
        gained = (name for name in after if name not in before and not name.startswith("cb_"))
        changes += (f"it is not written unless the new {name} is set" for name in gained)
    for part in _entry_fields(old, new):
        changes += (f"in its entries, {change}" for change in code_changes(*part))
    if old.entry and new.entry:
        changes += (f"of its entry type, {change}" for change in code_changes(old.entry, new.entry))
    return changes


def newly_unreadable(old: File, new: File) -> list[str]:
    known = {line.text for line in lines_of(old.options_text or b"")}
    lines = lines_of(new.options_text or b"")
    return [line.text for line in lines if UNREADABLE in line.options and line.text not in known]
