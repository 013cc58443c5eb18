"""How nanopb stores a field: its members in the struct, and which values its decoder takes."""

from __future__ import annotations

from typing import NamedTuple

from proto_guard.languages.nanopb.options_file import Options
from proto_guard.schema.model import Field

_VARINTS = ("int32", "int64", "uint32", "uint64", "sint32", "sint64")


class Limit(NamedTuple):
    most: int
    exact: bool = False  # nothing between none and `most` is taken


def takes_all(reader: Limit | None, writer: Limit | None) -> bool:
    """None is no limit."""
    if not reader or not writer:
        return not reader
    return reader == writer or writer.most == 0 or (not reader.exact and reader.most >= writer.most)


class Storage:
    def __init__(self, field: Field, options: Options) -> None:
        self._field = field
        self._options = options
        self.kind: str = options.get("type_override", field.kind).removeprefix("TYPE_").lower()
        self._label = options.get("label_override") or _label(field)
        self._count: int | None = options.get("max_count")
        self._size: int | None = options.get("max_size")
        if field.kind == "string" and "max_length" in options:
            self._size = options["max_length"] + 1
        self._is_repeated = self._label == "LABEL_REPEATED"
        self._has_fixed_count = self._is_repeated and self._count is not None and bool(options.get("fixed_count"))
        asks_fixed_length = options.get("fixed_length") or options.get("type") == "FT_INLINE"
        self._has_fixed_length = self.kind == "bytes" and bool(asks_fixed_length)
        self._allocation = self._chosen_allocation()
        self.is_callback = self._allocation == "FT_CALLBACK"

    def _chosen_allocation(self) -> str:
        chosen: str = self._options.get("type", "FT_DEFAULT")
        if chosen != "FT_DEFAULT":
            return "FT_STATIC" if chosen == "FT_INLINE" else chosen
        lacks_size = self._field.kind in ("string", "bytes") and self._size is None
        lacks_count = self._is_repeated and self._count is None
        return str(self._options.get("fallback_type", "FT_CALLBACK")) if lacks_size or lacks_count else "FT_STATIC"

    @property
    def length(self) -> Limit | None:
        """In bytes. A string's max_size includes its terminator."""
        if self.kind not in ("string", "bytes") or self._size is None:
            return None
        return self._enforced(self._size - (self.kind == "string"), self._has_fixed_length)

    @property
    def count(self) -> Limit | None:
        if not self._is_repeated or self._count is None:
            return None
        return self._enforced(self._count, self._has_fixed_count)

    def _enforced(self, most: int, is_fixed: bool) -> Limit | None:
        """A pointer grows as it must, and a callback is the user's code."""
        if self._allocation == "FT_STATIC" or (self._allocation == "FT_POINTER" and is_fixed):
            return Limit(most, is_fixed and most > 1)
        return None

    @property
    def width(self) -> Limit | None:
        """In bits, where it is not the type's own."""
        bits = self._options.get("int_size", "").removeprefix("IS_")
        is_changed = self.kind in _VARINTS and bits.isdigit() and not self.kind.endswith(bits)
        return Limit(int(bits)) if is_changed and not self.is_callback else None

    @property
    def own_width(self) -> Limit | None:
        return Limit(int(self.kind[-2:])) if self.kind in _VARINTS else None

    @property
    def presence(self) -> Limit | None:
        return Limit(1, exact=True) if self._label == "LABEL_REQUIRED" else None

    def members(self, oneof: Options) -> dict[str, str]:
        """What kind of thing each is, by how code reaches it. Sizes and widths are left out: code still compiles."""
        field, name = self._field, self._field.name
        is_static = self._allocation == "FT_STATIC"
        is_hooked = is_static and self.kind == "message" and self._options.get("submsg_callback")
        if field.oneof and not oneof.get("no_unions"):
            union = field.oneof.name
            path = name if oneof.get("anonymous_oneof") else f"{union}.{name}"
            return {path: self._form(), f"which_{union}": "a tag"} | (
                {f"cb_{union}": "a callback"} if is_hooked else {}
            )
        members = {name: self._form()}
        if is_static and self._has_flag():
            members[f"has_{name}"] = "a flag"
        if self._is_repeated and not self._has_fixed_count and not self.is_callback:
            members[f"{name}_count"] = "a count"
        if is_hooked and len(members) > 1:
            members[f"cb_{name}"] = "a callback"
        return members

    def _has_flag(self) -> bool:
        field = self._field
        if self._label != "LABEL_OPTIONAL" or field.is_extension:
            return False
        if not self._options.get("proto3", field.features["field_presence"] == "IMPLICIT"):
            return True
        return field.proto.proto3_optional or (self.kind == "message" and not self._options.get("proto3_singular_msgs"))

    def _form(self) -> str:
        if self.is_callback:
            return f"a callback ({self._options.get('callback_datatype', 'pb_callback_t')})"
        value = "fixed-length " * self._has_fixed_length + self.kind
        if self._allocation == "FT_POINTER":
            return f"a pointer to {'a fixed count of ' * self._has_fixed_count}{value}"
        return f"a static array of {value}" if self._is_repeated else f"a static {value} value"


def _label(field: Field) -> str:
    if field.repeated:
        return "LABEL_REPEATED"
    return "LABEL_REQUIRED" if field.required else "LABEL_OPTIONAL"
