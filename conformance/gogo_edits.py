"""Seeded schemas that use gogoproto, and edits to them. Many options are set where they have no effect."""

import copy
import json
from dataclasses import dataclass, field
from random import Random

EDITS_OF_ONE_SCHEMA = 10
_STAMP, _SPAN, _FLAG = (f"google.protobuf.{it}" for it in ("Timestamp", "Duration", "BoolValue"))
WELL_KNOWN = {"timestamp": _STAMP, "duration": _SPAN, "wrappers": _FLAG}
_KINDS = ("int32", "sint32", "string", "bytes", "Tone", "Lid", "Lid", _STAMP, _SPAN, _FLAG)
_FIELDS = ("qty", "get_qty", "size", "lid", "get_lid", "equal", "compare", "description", "top", "id", "value", "proto")
_GO_NAMES = ("Qty", "ID", "Id", "Size", "Size_", "Lid", "Top", "GetTop", "Fetch")
_TYPES = ("Tone_RED", "Crate_Qty", "Crate_Top", "Red", "Hue", "NewPopulatedCrate", "CrateFace", "Tone_name", "Pallet")
_OF_MESSAGES = (
    "goproto_getters", "goproto_getters", "equal", "verbose_equal", "compare", "gostring", "populate", "description",
    "messagename", "face", "protosizer", "goproto_stringer", "marshaler", "unmarshaler", "goproto_unrecognized",
    "stable_marshaler", "goproto_extensions_map",
)  # fmt: skip
_OF_ENUMS = ("goproto_enum_prefix", "goproto_enum_prefix", "goproto_enum_stringer")
# What the schemas' casts name, as its user would write it.
SUPPORT = """package yard
type Width int32
type Key string
type Blob []byte
func (Blob) Marshal() ([]byte, error) { return nil, nil }
func (Blob) MarshalTo([]byte) (int, error) { return 0, nil }
func (*Blob) Unmarshal([]byte) error { return nil }
func (Blob) Size() int { return 0 }
func (Blob) ProtoSize() int { return 0 }
func (Blob) Equal(Blob) bool { return true }
func (Blob) Compare(Blob) int { return 0 }
func NewPopulatedBlob(interface{}) *Blob { return nil }
"""


@dataclass(eq=False)
class Part:
    """A file, message, enum, value or field."""

    noun: str
    name: str
    number: int = 0
    kind: str = ""
    shape: str = ""  # of a field: "", "repeated", "map" or "oneof"
    options: dict = field(default_factory=dict)
    parts: list = field(default_factory=list)

    def walk(self):
        return [self, *(inner for part in self.parts for inner in part.walk())]


def _field_options(part, syntax):
    """Each with the values that gogo takes there."""
    single, is_message = part.shape == "", part.kind in ("Lid", _STAMP, _SPAN, _FLAG)
    options = {
        "customname": _GO_NAMES,
        "jsontag": (part.name, f"{part.name},omitempty", f"{part.name},string", "other", "-", ",omitempty"),
        "moretags": ('yaml:"a"', 'yaml:"b"', 'db:"c" yaml:"a"'),
        "castkey": ("Key", "string"),
    }
    if part.shape != "oneof" and (is_message or not single or syntax == "proto2" or "customtype" in part.options):
        options["nullable"] = (False, False, True)
    casts = {"int32": ("Width", "int32"), "sint32": ("Width", "int32"), "string": ("Key", "string")}
    if part.kind in casts:
        options["castvalue" if part.shape == "map" else "casttype"] = casts[part.kind]
    if part.kind == "bytes":
        options["customtype"] = ("Blob",)
    if part.kind == "Lid" and single and "customname" not in part.options:
        options["embed"] = (True, True, False)
    if part.options.get("embed"):
        del options["customname"]
    if standard := {_STAMP: "stdtime", _SPAN: "stdduration", _FLAG: "wktpointer"}.get(part.kind):
        options[standard] = (True, True, False)
    return options


def _choices(part, syntax):
    if part.noun == "field":
        return _field_options(part, syntax)
    if part.noun == "value":
        return {"enumvalue_customname": ("Red", "RED", "Tone_RED", part.name)}
    if part.noun == "enum":
        return dict.fromkeys(_OF_ENUMS, (True, False)) | {"enum_customname": ("Hue", part.name)}
    names = _OF_MESSAGES if part.noun == "message" else [f"{it}_all" for it in (*_OF_MESSAGES, *_OF_ENUMS)]
    return dict.fromkeys(names, (True, False))


def _set_option(random, schema, nouns=("file", "message", "enum", "value", "field")):
    part = random.choice([it for it in schema.walk() if it.noun in nouns])
    name, values = random.choice(sorted(_choices(part, schema.kind).items()))
    part.options[name] = random.choice(values)


def _set_field_option(random, schema):
    _set_option(random, schema, ["field"])


def _set_outer_option(random, schema):
    _set_option(random, schema, ["file", "message", "enum"])


def _change_option(random, schema):
    if set_ones := [(part, name) for part in schema.walk() for name in part.options]:
        part, name = random.choice(set_ones)
        value = random.choice([None, *_choices(part, schema.kind).get(name, ())[-2:]])
        if value is None or value == part.options[name]:
            del part.options[name]
        else:
            part.options[name] = value


def _hand_down(random, schema):
    """One of the file's options goes to its definitions, though one may be forgotten."""
    if schema.options:
        name = random.choice(sorted(schema.options))
        value = schema.options.pop(name)
        for part in schema.walk():
            if name.removesuffix("_all") in _choices(part, schema.kind) and random.random() < 0.9:
                part.options.setdefault(name.removesuffix("_all"), value)


def _add_field(random, schema):
    owner = random.choice([it for it in schema.walk() if it.name in ("Crate", "In")])
    free = [name for name in _FIELDS if all(it.name != name for it in owner.parts)]
    shape = random.choice(["", "", "", "repeated", "map", "oneof"])
    new = Part("field", random.choice(free), len(owner.parts) + 1, random.choice(_KINDS), shape)
    if random.random() < 0.2:
        new.options["customname"] = random.choice(_GO_NAMES)
    owner.parts.insert(random.randint(0, len(owner.parts)), new)


def _add_type(random, schema):
    schema.parts.append(Part("message", random.choice([it for it in _TYPES if it != schema.parts[-1].name])))


def _drop_all_options(random, schema):
    for part in schema.walk():
        part.options.clear()


_EDITS = (
    *[_set_field_option] * 6, *[_set_outer_option] * 4, *[_change_option] * 7, *[_add_field] * 3, _set_option,
    _hand_down, _add_type, _drop_all_options,
)  # fmt: skip


def _schema(random):
    def enum(name, *values):
        return Part("enum", name, parts=[Part("value", it, number) for number, it in enumerate(values)])

    crate = Part("message", "Crate", parts=[Part("message", "In"), enum("Side", "LEFT", "RIGHT")])
    lid = Part("message", "Lid", parts=[Part("field", "width", 1, "int32")])
    schema = Part("file", "", kind=random.choice(["proto2", "proto3"]), parts=[enum("Tone", "RED", "BLUE"), lid, crate])
    for _ in range(7):
        _add_field(random, schema)
    if random.random() < 0.5:
        schema.options |= {"marshaler_all": True, "unmarshaler_all": True, "sizer_all": True}
    for _ in range(random.choice([0, 1, 2, 3, 3])):
        _set_option(random, schema, ["file", "enum", "value"])
    for _ in range(random.choice([0, 6, 12, 12])):
        _set_field_option(random, schema)
    return schema


def _text(part, syntax):
    settings = [f"(gogoproto.{name}) = {json.dumps(value)}" for name, value in part.options.items()]
    if part.noun in ("field", "value"):
        plain = f"optional {part.kind}" if syntax == "proto2" and part.kind else part.kind
        kind = {"": plain, "repeated": f"repeated {part.kind}", "map": f"map<string, {part.kind}>", "oneof": part.kind}
        options = f" [{', '.join(settings)}]" if settings else ""
        return f"{kind[part.shape]} {part.name} = {part.number}{options};"
    lines = [f"option {it};" for it in settings]
    lines += (_text(inner, syntax) for inner in part.parts if inner.shape != "oneof")
    if members := [_text(inner, syntax) for inner in part.parts if inner.shape == "oneof"]:
        lines += ["oneof pick {", *members, "}"]
    if part.name == "In" and syntax == "proto2":
        lines.append("extensions 100 to 199;")
    return "\n".join(lines if part.noun == "file" else [f"{part.noun} {part.name} {{", *lines, "}"])


def text_of(schema):
    """It imports gogoproto only if it sets an option."""
    body = _text(schema, schema.kind)
    imports = {"gogoproto/gogo": "(gogoproto.", **{f"google/protobuf/{it}": name for it, name in WELL_KNOWN.items()}}
    lines = [f'import "{path}.proto";' for path, sign in imports.items() if sign in body]
    return "\n".join([f'syntax = "{schema.kind}";', "package yard;", *lines, body, ""])


def edits_of(seed):
    """The old text, and the new ones. One side of each edit imports gogoproto."""
    random = Random(seed)
    schema = _schema(random)
    old, edited = text_of(schema), []
    while len(edited) < EDITS_OF_ONE_SCHEMA:
        draft = copy.deepcopy(schema)
        for _ in range(random.choice([1, 1, 1, 2])):
            random.choice(_EDITS)(random, draft)
        new = text_of(draft)
        if new not in (old, *edited) and "gogoproto" in old + new:
            edited.append(new)
    return old, edited
