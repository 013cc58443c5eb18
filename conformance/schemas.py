"""Small random schemas that can be edited and written out. `PKG` stands for the package."""

from dataclasses import dataclass, field

SCALARS = ("string", "bytes", "int32", "int64", "bool", "double")
FIELD_WORDS = ("label", "items", "lid", "tone", "qty", "note", "way", "road", "tag", "pay_way", "size", "value", "id2")
TYPE_WORDS = ("Crate", "Lid", "Bay", "Road", "Kind", "Note", "HTTPGate")
VALUE_WORDS = ("RED", "BLUE", "DARK_GREEN", "GOLD")


@dataclass
class Field:
    name: str
    type: str
    number: int
    label: str = ""  # "", "optional" or "repeated"
    oneof: str = ""
    options: dict = field(default_factory=dict)


@dataclass
class Enum:
    name: str
    values: list  # of [name, number]
    options: dict = field(default_factory=dict)


@dataclass
class Message:
    name: str
    fields: list = field(default_factory=list)
    messages: list = field(default_factory=list)
    enums: list = field(default_factory=list)
    options: dict = field(default_factory=dict)
    is_extendable: bool = False


@dataclass
class Rpc:
    name: str
    request: int = 0  # the index of a top-level message
    response: int = 0
    streams_requests: bool = False
    streams_responses: bool = False


@dataclass
class File:
    name: str
    syntax: str  # proto2, proto3, 2023 or 2024
    options: dict = field(default_factory=dict)
    imports: list = field(default_factory=list)  # statements
    messages: list = field(default_factory=list)
    enums: list = field(default_factory=list)
    services: dict = field(default_factory=dict)  # each one's RPCs
    extensions: list = field(default_factory=list)  # of the first message
    package: str = "PKG"


def all_messages(scope):
    for message in scope.messages:
        yield message
        yield from all_messages(message)


def all_enums(file):
    return [enum for scope in (file, *all_messages(file)) for enum in scope.enums]


def screaming(name):
    return "".join(f"_{it}" if it.isupper() and index else it for index, it in enumerate(name)).upper()


def random_enum(random, name):
    prefix = f"{screaming(name)}_" if random.random() < 0.85 else f"{name[0].upper()}{len(name)}_"
    words = ["UNSPECIFIED", *random.sample(VALUE_WORDS, random.randint(1, 2))]
    return Enum(name, [[prefix + word, number] for number, word in enumerate(words)])


def random_field(random, file, name, number):
    named = [f".PKG.{it.name}" for it in (*file.messages, *file.enums)]
    kind = random.choice(named) if named and random.random() < 0.4 else random.choice(SCALARS[:1] + SCALARS)
    shape = random.choice(("", "", "", "optional", "repeated", "repeated", "map"))
    if shape == "map":
        return Field(name, f"map<string, {kind}>", number)
    made = Field(name, kind, number, shape)
    if file.syntax != "proto3" and shape != "repeated" and kind in ("int32", "int64") and random.random() < 0.4:
        made.options["default"] = random.choice(("0", "5"))
    return made


def join_oneof(member, name):
    member.oneof, member.label = name, ""
    member.type = "string" if member.type.startswith("map<") else member.type


def fill(random, file, message):
    words = random.sample(FIELD_WORDS, random.randint(3, 6))
    oneof = words.pop()
    message.fields = [random_field(random, file, word, number) for number, word in enumerate(words, 1)]
    if random.random() < 0.5:
        for member in message.fields[-2:]:
            join_oneof(member, oneof)


def random_file(random):
    file = File("depot", random.choice(("proto3", "proto3", "proto3", "proto2", "2023", "2023", "2024")))
    file.options["go_package"] = '"example.com/PKG"'
    if file.syntax != "2024" and random.random() < 0.5:
        file.options["java_multiple_files"] = "true"
    if random.random() < 0.2:
        file.options["java_outer_classname"] = '"Yard"'
    if file.syntax in ("2023", "2024") and random.random() < 0.6:
        file.options["features.(pb.go).api_level"] = random.choice(
            ("API_OPEN", "API_HYBRID", "API_HYBRID", "API_OPAQUE")
        )
    names = random.sample(TYPE_WORDS, 4)
    file.enums = [random_enum(random, random.choice(("Tone", "Tone", "ToneKind")))]
    file.messages = [Message(name) for name in names[:2]]
    if random.random() < 0.4:
        file.messages[0].messages = [Message(names[2])]
    if random.random() < 0.4:
        file.messages[0].enums = [random_enum(random, names[3])]
    for message in all_messages(file):
        fill(random, file, message)
    if random.random() < 0.3:
        file.services["Dock"] = [Rpc("Load")]
    if file.syntax != "proto3" and random.random() < 0.4:
        file.messages[0].is_extendable = True
        file.extensions = [Field("toll", "int32", 100)]
    return file


def _options(options):
    return "".join(f"option {name} = {value}; " for name, value in options.items())


def _field(it, syntax):
    label = it.label
    if label != "repeated" and not it.oneof and not it.type.startswith("map<"):
        label = {"proto2": "optional", "proto3": label}.get(syntax, "")
    options = ", ".join(f"{name} = {value}" for name, value in it.options.items())
    return f"{label} {it.type} {it.name} = {it.number}{f' [{options}]' if options else ''};".lstrip()


def _enum(enum, export=""):
    has_alias = len({number for _, number in enum.values}) < len(enum.values)
    values = " ".join(f"{name} = {number};" for name, number in enum.values)
    return f"{export}enum {enum.name} {{ {'option allow_alias = true; ' * has_alias}{_options(enum.options)}{values} }}"


def _message(message, syntax):
    parts = [_options(message.options)]
    written = set()
    for it in message.fields:
        if not it.oneof:
            parts.append(_field(it, syntax))
        elif it.oneof not in written:
            written.add(it.oneof)
            members = " ".join(_field(other, syntax) for other in message.fields if other.oneof == it.oneof)
            parts.append(f"oneof {it.oneof} {{ {members} }}")
    parts += (_message(inner, syntax) for inner in message.messages)
    parts += map(_enum, message.enums)
    parts += ["extensions 100 to 199;"] * message.is_extendable
    return f"message {message.name} {{ {' '.join(filter(None, parts))} }}"


def _rpc(rpc, file):
    request, response = (f".{file.package}.{file.messages[index].name}" for index in (rpc.request, rpc.response))
    request, response = "stream " * rpc.streams_requests + request, "stream " * rpc.streams_responses + response
    return f"rpc {rpc.name}({request}) returns ({response});"


def text_of(file):
    body = [_options(file.options)]
    body += (_message(message, file.syntax) for message in file.messages)
    body += map(_enum, file.enums)
    for name, methods in file.services.items():
        body.append(f"service {name} {{ {' '.join(_rpc(it, file) for it in methods)} }}")
    if file.extensions:
        body.append(
            f"extend {file.messages[0].name} {{ {' '.join(_field(it, file.syntax) for it in file.extensions)} }}"
        )
    text = "\n".join(body)
    imports = [f'import "google/protobuf/{it}_features.proto";' for it in ("go", "java", "cpp") if f"(pb.{it})" in text]
    first = f'syntax = "{file.syntax}";' if file.syntax.startswith("proto") else f'edition = "{file.syntax}";'
    return "\n".join([first, f"package {file.package};", *imports, *file.imports, text, ""])


def texts_of(files):
    """By path."""
    return {f"PKG/{file.name}.proto": text_of(file) for file in files}
