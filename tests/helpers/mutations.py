"""Random schemas and random edits to them. What a syntax cannot say is left out when the schema is written."""

import copy
from dataclasses import dataclass, field

FAMILIES = [
    ["int32", "int64", "uint32", "uint64", "bool", "Tone.E", "Shade.E"],
    ["sint32", "sint64"],
    ["fixed32", "sfixed32", "float"],
    ["fixed64", "sfixed64", "double"],
    ["string", "bytes", "Lid"],
    ["Crate", "Lid", "Tag", "Row"],
    ["Stamp", "google.protobuf.Timestamp", "google.protobuf.Duration"],
    ["Boxed", "google.protobuf.Int32Value", "google.protobuf.Int64Value"],
]
KEYS = ["string", "int32", "int64", "uint32", "bool", "sint32"]
NAMES = ["qty", "unit_cost", "unitCost", "tag", "road", "rail", "sea_lane", "air", "bin", "key", "value"]
JSON_NAMES = [*NAMES, "seaLane", "other"]
VALUES = ["NONE", "RED", "BLUE", "NAVY", "GOLD", "TEAL"]
SYNTAXES = ["proto2", "proto3", "2023", "2024"]
LABELS = ["plain", "plain", "optional", "optional", "repeated", "map", "required", "way", "way", "far", "extension"]
_IMPORTS = {"timestamp": "Timestamp", "duration": "Duration", "wrappers": "Int"}
DEFAULTS = {
    "string": ['""', '"a"', '"\\303\\251"'],
    "bytes": ['""', '"a"', '"\\377"'],
    "bool": ["true", "false"],
    **{name: ["0", "1", "-0.0", "nan", "inf", "0.1"] for name in ("float", "double")},
}


@dataclass
class Field:
    name: str
    number: int
    type: str
    label: str = "plain"  # `way` and `far` are oneofs
    key: str = "string"
    json_name: str = ""
    default: int | None = None  # which of the type's defaults
    expanded: bool = False
    delimited: bool = False
    unverified: bool = False


@dataclass
class Type:
    members: list  # fields, or an enum's [name, number] pairs
    reserved: list = field(default_factory=list)
    closed: bool = False


@dataclass
class Schema:
    syntax: str
    messages: dict
    enums: dict


def _free(random, choices, taken):
    return random.choice([choice for choice in choices if choice not in taken] or choices)


def _new_field(random, holder):
    name = _free(random, NAMES, [it.name for it in holder.members])
    number = _free(random, range(1, 12), [it.number for it in holder.members])
    flags = {flag: random.random() < 0.2 for flag in ("expanded", "delimited", "unverified")}
    default = random.randrange(6) if random.random() < 0.2 else None
    kind = random.choice(random.choice([*FAMILIES, FAMILIES[0], FAMILIES[5], ["Tone.E", "string"]]))
    return Field(name, number, kind, random.choice(LABELS), random.choice(KEYS), "", default, **flags)


def generate(random):
    messages = {name: Type([]) for name in ("Crate", "Lid", "Tag")}
    for holder in messages.values():
        for _ in range(random.randint(1, 4)):
            holder.members.append(_new_field(random, holder))
            if holder.members[-1].name == "unitCost":  # collides with unit_cost, which edits are left to try
                holder.members.pop()
    messages["Row"] = Type([Field("key", 1, "string"), Field("value", 2, "int32")])
    messages["Stamp"] = Type([Field("seconds", 1, "int64"), Field("nanos", 2, "int32")])
    messages["Boxed"] = Type([Field("value", 1, "int32")])
    enums = {
        name: Type([[value, number] for number, value in enumerate(VALUES[: random.choice([1, *[2, 3] * 6])])])
        for name in ("Tone", "Shade")
    }
    for enum in enums.values():
        enum.closed = random.random() < 0.4
    return Schema(random.choice(SYNTAXES), messages, enums)


def _retire(random, holder, name, number):
    holder.reserved += random.choice([[], [number], [number, name], [number, name], [number, name]])


def _edit_field(random, holder):
    if not holder.members or random.random() < 0.12:
        holder.members.insert(random.randint(0, len(holder.members)), _new_field(random, holder))
        return "add a field"
    it, other, fresh = random.choice(holder.members), random.choice(holder.members), _new_field(random, holder)
    flags = ["expanded", "delimited", "unverified"]
    edit = random.choice(["kin"] * 4 + ["label"] * 3 + ["type", "key", "name", "number", "json_name", "default"] + flags
                         + ["swap", "delete", "delete", "order"])  # fmt: skip
    if edit == "kin":
        it.type = _free(random, next((kin for kin in FAMILIES if it.type in kin), FAMILIES[5]), [it.type])
    elif edit == "json_name":
        it.json_name = random.choice(JSON_NAMES)
    elif edit == "default":
        it.default = random.choice([None, *range(6)])
    elif edit in flags:
        setattr(it, edit, not getattr(it, edit))
    elif edit == "swap":
        it.number, other.number = other.number, it.number
    elif edit == "delete":
        holder.members.remove(it)
        _retire(random, holder, it.name, it.number)
    elif edit == "order":
        random.shuffle(holder.members)
    else:
        setattr(it, edit, getattr(fresh, edit))
    return f"field {edit}"


def _edit_enum(random, enum):
    it, other = random.choice(enum.members), random.choice(enum.members)
    name = _free(random, VALUES, [name for name, _ in enum.members])
    number = _free(random, range(8), [number for _, number in enum.members])
    edit = random.choice(["add", "alias", "rename", "renumber", "swap", "delete", "order", "closed"])
    if edit in ("add", "alias"):
        enum.members.insert(random.randint(0, len(enum.members)), [name, number if edit == "add" else it[1]])
    elif edit == "rename":
        it[0] = name
    elif edit == "renumber":
        it[1] = number
    elif edit == "swap":
        it[1], other[1] = other[1], it[1]
    elif edit == "delete":
        enum.members.remove(it)
        _retire(random, enum, *it)
    elif edit == "order":
        random.shuffle(enum.members)
    else:
        enum.closed = not enum.closed
    return f"enum {edit}"


def _swap_for_copy(random, schema):
    """Fields come to hold a copy of their type, which may differ, and whose original may go."""
    types = random.choice([schema.messages, schema.messages, schema.enums])
    name = random.choice([name for name in types if name != "Crate"][:3])
    twin = types[f"{name}2"] = copy.deepcopy(types[name])
    suffix = ".E" if types is schema.enums else ""
    for holder in schema.messages.values():
        for it in holder.members:
            if it.type == name + suffix:
                it.type = f"{name}2{suffix}"
    edit = (_edit_enum if suffix else _edit_field)(random, twin) if random.random() < 0.8 else "nothing"
    if random.random() < 0.3:
        del types[name]
    return f"swap for a copy with {edit}"


def mutate(random, schema):
    """Edits the schema, and says how."""
    chance = random.random()
    enums = [enum for enum in schema.enums.values() if enum.members]
    if chance < 0.05:
        schema.syntax = random.choice(SYNTAXES)
        return "syntax"
    if chance < 0.2 and enums:
        return _edit_enum(random, random.choice(enums))
    if chance < 0.45 and len(enums) == len(schema.enums):
        return _swap_for_copy(random, schema)
    return _edit_field(random, random.choice(list(schema.messages.values())[:3]))


def _is_message(kind):
    return not kind.endswith(".E") and kind != kind.lower()


def _label(schema, it):
    if schema.syntax == "proto3" and it.label in ("required", "extension"):
        return "optional"
    if it.label == "required" and it.type.rstrip("2") in FAMILIES[5]:
        return "optional"  # a message that requires itself can never be written
    closed = it.type.endswith(".E") and getattr(schema.enums.get(it.type[:-2]), "closed", False)
    explicit = schema.syntax == "proto2" or (schema.syntax != "proto3" and (closed or _is_message(it.type)))
    return "optional" if it.label == "plain" and explicit else it.label


def _options(schema, it, label):
    editions, scalar = not schema.syntax.startswith("proto"), not _is_message(it.type)
    if it.json_name and label != "extension":
        yield f'json_name = "{it.json_name}"'
    if it.default is not None and scalar and schema.syntax != "proto3" and label not in ("plain", "repeated", "map"):
        enum = schema.enums.get(it.type[:-2]) if it.type.endswith(".E") else None
        choices = [name for name, _ in enum.members] if enum else DEFAULTS.get(it.type, ["0", "1", "9"])
        yield f"default = {(choices or ['NONE'])[it.default % (len(choices) or 1)]}"
    if label == "repeated" and scalar and it.type not in ("string", "bytes") and it.expanded:
        yield "features.repeated_field_encoding = EXPANDED" if editions else "packed = false"
    if editions and label in ("plain", "required"):
        yield f"features.field_presence = {'IMPLICIT' if label == 'plain' else 'LEGACY_REQUIRED'}"
    if editions and it.delimited and not scalar and label != "map":
        yield "features.message_encoding = DELIMITED"
    if editions and it.unverified and (it.type == "string" or (label == "map" and it.key == "string")):
        yield "features.utf8_validation = NONE"


def _field_text(schema, it):
    label = _label(schema, it)
    word = "optional" if label == "extension" else label
    written = word == "repeated" or (word in ("optional", "required") and schema.syntax.startswith("proto"))
    kind = f"map<{it.key}, {it.type}>" if label == "map" else f"{word} {it.type}" if written else it.type
    options = ", ".join(_options(schema, it, label))
    return f"{kind} {it.name} = {it.number}{f' [{options}]' if options else ''};"


def _reserved_text(schema, holder):
    quoted = schema.syntax.startswith("proto")
    items = dict.fromkeys(holder.reserved)
    return [f'reserved "{item}";' if quoted and isinstance(item, str) else f"reserved {item};" for item in items]


def _message_text(schema, name, holder):
    lines, oneofs = _reserved_text(schema, holder), {}
    for it in holder.members:
        label, text = _label(schema, it), _field_text(schema, it)
        if label in ("way", "far"):
            oneofs.setdefault(label, []).append(text)
        else:
            lines.append(f"extensions {it.number}; extend {name} {{ {text} }}" if label == "extension" else text)
    lines += [f"oneof {oneof} {{ {' '.join(texts)} }}" for oneof, texts in oneofs.items()]
    return f"message {name} {{ {' '.join(lines)} }}"


def _enum_text(schema, name, enum):
    """Inside a message of its own, so that two enums can have values of the same names."""
    lines = [f"{value} = {number};" for value, number in enum.members] + _reserved_text(schema, enum)
    if len({number for _, number in enum.members}) < len(enum.members):
        lines.append("option allow_alias = true;")
    if enum.closed and not schema.syntax.startswith("proto"):
        lines.append("option features.enum_type = CLOSED;")
    return f"message {name} {{ enum E {{ {' '.join(lines)} }} }}"


def render(schema, package):
    types = [_message_text(schema, *item) for item in schema.messages.items()]
    types += [_enum_text(schema, *item) for item in schema.enums.items()]
    body = "\n".join(types)
    imports = [
        f'import "google/protobuf/{name}.proto";' for name, used in _IMPORTS.items() if f"protobuf.{used}" in body
    ]
    first = f'syntax = "{schema.syntax}";' if schema.syntax.startswith("proto") else f'edition = "{schema.syntax}";'
    return "\n".join([first, f"package {package};", *imports, body, ""])
