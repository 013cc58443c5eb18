"""Seeded random edits, with names chosen to collide in some generator."""

import copy
from collections.abc import Callable
from random import Random
from typing import NamedTuple

from conformance.schemas import (
    FIELD_WORDS,
    Field,
    File,
    Message,
    Rpc,
    all_enums,
    all_messages,
    join_oneof,
    random_enum,
    random_field,
    random_file,
    screaming,
    texts_of,
)

EDITS_OF_ONE_SCHEMA = 10
_PREFIXES = "get has set clear add add_all mutable release set_allocated put remove contains which is merge internal k"
_SUFFIXES = (
    "count list size bytes value map case builder or_builder builder_list or_default or_throw field_number value_list"
)
_TAKEN_FIELDS = """
    reset string descriptor proto_reflect proto_message class constructor to_string serialized_size default_instance
    unknown_fields all_fields parser_for_type cached_size initialized initialization_error_string build new delete from
    self swap clear copy_from type_name metadata errno linux unix assert stdin major import None Clear DESCRIPTOR state
    size_cache arena namespace package interface value_of
"""
_TYPE_SUFFIXES = "Schema OrBuilder Case Json Builder Entry _name _value _builder _IsValid _descriptor _MIN Proto"
_TAKEN_TYPES = (
    "Depot DepotProto DepotOuterClass Yard Builder String Object Message Descriptor File Error Array Swap None"
)
_TAKEN_VALUES = "UNRECOGNIZED EOF NULL TRUE DEBUG DOMAIN None mro name Name DESCRIPTOR BIG_ENDIAN constructor values"
_CSHARP_FIELDS = """
    types descriptor parser clone equals to_string write_to calculate_size merge_from on_construction get_hash_code
    extensions extension has_extension get_extension clear_extension none get_type reference_equals _2d string
"""
_CSHARP_TYPES = """
    Types Parser Descriptor Clone Equals Extensions DepotReflection DepotExtensions Lid HasLid ClearLid LidFieldNumber
    LidDefaultValue WayCase WayOneofCase ClearWay Lid_ lid_ System Google object event None Shed
"""
# Of a service's name and one of its RPCs'.
_LIKE_STUBS = """
    {0}Client {0}Server New{0}Client Register{0}Server Unimplemented{0}Server Unsafe{0}Server {0}_ServiceDesc {0}Grpc
    {0}Grpc {0}Stub {0}Servicer {0}Base {0}ImplBase {0}_{1}Client {0}_{1}Server {0}_{1}_FullMethodName {0}{1}Client
    {0}_{1} {0}Service {0}_client New{0} Unsafe{0} {1}Request
"""
_LIKE_RPCS = """
    {0}Async {0}Async {0}Raw {0}Raw Async{0} PrepareAsync{0} Request{0} Streamed{0} Get{0}Method {0}_ {0}All {lower}
    {upper} {service} {service}Client {service}Base {service}Stub
"""
_TAKEN_RPCS = """
    Service Stub BaseClass NewStub async Null None New Delete delete import lambda event register EOF Descriptor
    BindService Equals ToString Wait Build Close Unload
"""
_TAKEN_SERVICES = """
    Service Stub CallbackService AsyncService Descriptor BindService DepotReflection Depot dock Gate Gate Pier Pier None
    event register Tone_IsValid
"""


class Edit(NamedTuple):
    name: str  # says how to make it again
    kind: str
    old: dict  # texts by path
    new: dict


def _pick(random, words):
    return random.choice(words.split())


def _pascal(name):
    return "".join(word[:1].upper() + word[1:] for word in name.split("_"))


def _member_name(random, message):
    own = [name for it in message.fields for name in (it.name, it.oneof) if name]
    own += (screaming(it.name).lower() for it in (*message.messages, *message.enums))
    stem = random.choice(own or FIELD_WORDS)
    choices = [
        (30, f"{_pick(random, _PREFIXES)}_{stem}"),
        (38, f"{stem}_{_pick(random, _SUFFIXES)}"),
        (14, _pick(random, _TAKEN_FIELDS)),
        (8, random.choice((f"{stem}_", f"_{stem}", _pascal(stem), f"{stem}1", f"{stem}_1", stem.upper(), stem))),
        (10, random.choice(FIELD_WORDS)),
    ]
    return random.choices([name for _, name in choices], [weight for weight, _ in choices])[0]


def _type_name(random, file, scope):
    message = scope if isinstance(scope, Message) else random.choice(file.messages)
    member = _pascal(random.choice([name for it in message.fields for name in (it.name, it.oneof) if name] or ["x"]))
    known = random.choice([it.name for it in (*all_messages(file), *all_enums(file))])
    inner = random.choice([member, *(it.name for it in (*message.messages, *message.enums))])
    suffix = _pick(random, _TYPE_SUFFIXES)
    if scope is file:
        return random.choice(
            (known + suffix, known + suffix, f"{message.name}_{inner}", _pick(random, _TAKEN_TYPES), "Shed")
        )
    return random.choice((member, member, member + suffix, known + suffix, known, _pick(random, _TAKEN_TYPES)))


def _new_field(random, file, message):
    number = max((it.number for it in message.fields), default=0) + 1
    made = random_field(random, file, _member_name(random, message), number)
    message.fields.insert(random.choice((0, len(message.fields), len(message.fields))), made)
    return made


def _any_message(random, files):
    return random.choice(list(all_messages(files[0])))


def add_field(random, files):
    _new_field(random, files[0], _any_message(random, files))


def add_oneof_member(random, files):
    message = _any_message(random, files)
    oneofs = [it.oneof for it in message.fields if it.oneof]
    name = random.choice(oneofs) if oneofs and random.random() < 0.6 else _member_name(random, message)
    join_oneof(_new_field(random, files[0], message), name)


def add_type(random, files):
    file = files[0]
    scope = random.choice((file, _any_message(random, files)))
    name = _type_name(random, file, scope)
    if random.random() < 0.65:
        scope.messages.append(Message(name))
    else:
        scope.enums.insert(random.choice((0, len(scope.enums))), random_enum(random, name))


def add_enum_value(random, files):
    enum = random.choice(all_enums(files[0]))
    known, number = random.choice(enum.values)
    prefix = screaming(enum.name)
    name = random.choice(
        (f"{known}_VALUE", f"{prefix}_4K", "SILVER", f"{prefix}_SILVER", f"{enum.name}_MAX", f"{prefix}_UNRECOGNIZED",
         f"{prefix}_", f"{prefix.lower()}_silver", _pick(random, _TAKEN_VALUES), _pick(random, _TAKEN_VALUES))
    )  # fmt: skip
    enum.values.append([name, number if random.random() < 0.15 else len(enum.values)])


def add_service_or_rpc(random, files):
    services = files[0].services
    if services and random.random() < 0.5:
        next(iter(services.values())).append(Rpc(random.choice(("Depot", "Unload", "Constructor", "load"))))
    else:
        services.setdefault(_type_name(random, files[0], files[0]), [Rpc("Ask")])


def add_extension(random, files):
    file = files[0]
    if file.messages[0].is_extendable:
        name = random.choice(("toll_field_number", "Toll", "toll_", "descriptor", "fee", "class", "depot"))
        file.extensions.append(Field(name, "int32", 100 + len(file.extensions)))


def reorder_fields(random, files):
    random.shuffle(_any_message(random, files).fields)


def change_default(random, files):
    for it in _any_message(random, files).fields:
        if it.options.get("default") == "0":
            del it.options["default"]


def change_field_option(random, files):
    it = random.choice(_any_message(random, files).fields or [Field("", "", 0)])
    is_edition = not files[0].syntax.startswith("proto")
    if it.type == "int64":
        it.options["jstype"] = random.choice(("JS_STRING", "JS_NUMBER", "JS_NORMAL"))
    elif it.type in ("string", "bytes") and is_edition:
        it.options["features.(pb.cpp).string_type"] = random.choice(("VIEW", "STRING"))
    elif it.type in ("string", "bytes"):
        it.options["ctype"] = random.choice(("STRING", "CORD", "STRING_PIECE"))
    else:
        it.options["deprecated"] = "true"


def change_file_option(random, files):
    choices = [("java_multiple_files", "true"), ("java_outer_classname", '"Depot"'), ("java_package", '"PKG"')]
    choices += [("java_package", '"PKG.api"'), ("go_package", '"example.com/PKG;PKG"')]
    if not files[0].syntax.startswith("proto"):
        choices += [("features.(pb.go).api_level", it) for it in ("API_OPEN", "API_HYBRID", "API_OPAQUE")]
    name, value = random.choice(choices)
    files[0].options[name] = value


def change_syntax(random, files):
    file = files[0]
    if file.syntax == "proto2":
        file.options |= {"features.enum_type": "CLOSED", "features.json_format": "LEGACY_BEST_EFFORT"}
        file.options |= {"features.utf8_validation": "NONE", "features.repeated_field_encoding": "EXPANDED"}
    file.syntax = {"proto2": "2023", "2023": "2024"}.get(file.syntax, file.syntax)


def _sibling(random, file, name):
    options = {key: value for key, value in file.options.items() if key != "java_outer_classname"}
    return File(name, file.syntax, options)


def add_file(random, files):
    other = _sibling(random, files[0], random.choice(("shed", "more/depot", files[0].messages[0].name.lower(), "yard")))
    other.messages = [Message(_type_name(random, files[0], files[0]))]
    files.append(other)


def move_enum(random, files):
    other = _sibling(random, files[0], "parts")
    other.enums = [files[0].enums.pop()]
    files[0].imports.append(f'import {random.choice(("", "public "))}"PKG/parts.proto";')
    files.append(other)


def add_csharp_member(random, files):
    message = _any_message(random, files)
    stem = random.choice([name for it in message.fields for name in (it.name, it.oneof) if name] or FIELD_WORDS)
    derived = [f"{stem}_{suffix}" for suffix in ("default_value", "field_number", "oneof_case", "case")]
    derived += (f"has_{stem}", f"clear_{stem}", f"_{stem}", _pascal(stem))
    own = screaming(message.name).lower()
    name = random.choice((*derived, own, f"_{own}", f"has_{own}", *random.sample(_CSHARP_FIELDS.split(), 5)))
    made = _new_field(random, files[0], message)
    if random.random() < 0.25:
        join_oneof(made, name)
    else:
        made.name = name


def add_csharp_type(random, files):
    scope = random.choice((files[0], files[0], _any_message(random, files)))
    name = _pick(random, _CSHARP_TYPES)
    if random.random() < 0.3:
        scope.enums.append(random_enum(random, name))
        return
    members = [Field("lid", "int32", 1, "optional", random.choice(("", "", "way")))]
    scope.messages.append(Message(name, members, [Message("Peg")] * (random.random() < 0.4)))


def add_respelled_value(random, files):
    enum = random.choice(all_enums(files[0]))
    known, number = random.choice(enum.values)
    last = known.rpartition("_")[2]
    name = random.choice((last, last.title(), known.lower(), f"{known}_", known.replace("_", "", 1), f"{known}2X"))
    number = random.choice((number, len(enum.values)))
    enum.values.insert(random.choice((1, len(enum.values))), [name, number])


def add_csharp_extension(random, files):
    file = files[0]
    if file.syntax != "proto3":
        file.messages[0].is_extendable = True
        name = random.choice(("Toll", "toll_", "depot_extensions", "parser", "fee", file.messages[0].name.lower()))
        file.extensions.append(Field(name, "int32", 100 + len(file.extensions)))


def add_inner_package(random, files, word=None):
    types = [it.name for it in (*files[0].messages, *files[0].enums)]
    word = word or random.choice([*types, *files[0].services, "Shed"])
    package = f"PKG.{screaming(word).lower()}{random.choice(('', '', '.v1'))}"
    other = File(f"inner{len(files)}/peg", "proto3", messages=[Message("Peg")], package=package)
    other.options["go_package"] = f'"example.com/PKG/inner{len(files)}"'
    if random.random() < 0.25:
        other.options["csharp_namespace"] = f'"Pkg.{random.choice((word, f"{word}s"))}"'
    files.append(other)


def add_type_or_file_beside_others(random, files):
    name = random.choice(("Shed", "Shed", "Sheds", "DepotReflection", "ShedReflection", "DepotExtensions"))
    if random.random() < 0.5:
        files[0].messages.append(Message(name))
    else:
        files.append(_sibling(random, files[0], random.choice(("shed", "more/depot", "Depot_"))))
        files[-1].messages = [Message(name)]


def _random_rpc(random, name):
    return Rpc(name, *(int(random.random() < chance) for chance in (0.25, 0.25, 0.25, 0.35)))


def _any_service(random, files):
    return random.choice(list(files[0].services.items()))


def _name_like_a_stub(random, files):
    service, rpcs = _any_service(random, files)
    return _pick(random, _LIKE_STUBS).format(service, random.choice(rpcs).name)


def add_rpc(random, files):
    service, rpcs = _any_service(random, files)
    name = _pick(random, random.choice((_LIKE_RPCS, _LIKE_RPCS, _TAKEN_RPCS)))
    known = random.choice(rpcs).name
    name = name.format(known, service=service, lower=screaming(known).lower(), upper=known.upper())
    rpcs.insert(random.choice((0, len(rpcs))), _random_rpc(random, name))


def add_service(random, files):
    names = (_name_like_a_stub(random, files), _pick(random, _TAKEN_SERVICES), _type_name(random, files[0], files[0]))
    added = {random.choice(names): [_random_rpc(random, "Ask")]}
    files[0].services = random.choice((added | files[0].services, files[0].services | added | files[0].services))


def add_type_like_a_stub(random, files):
    scope = random.choice((files[0], files[0], files[0], _any_message(random, files)))
    name = _name_like_a_stub(random, files)
    if random.random() < 0.75:
        scope.messages.append(Message(name))
    else:
        scope.enums.append(random_enum(random, name))


def add_file_like_a_stub(random, files):
    other = _sibling(random, files[0], random.choice(("shed", "shed", "yard", "dock_grpc", "depot_grpc")))
    other.messages = [Message(random.choice((_name_like_a_stub(random, files), f"Peg{len(files)}")))]
    if random.random() < 0.4:
        other.services[random.choice(("Gate", "NewDock", "dock", "Pier"))] = [Rpc("Ask")]
    files.append(other)


def _prepare_csharp(random, files):
    if random.random() < 0.5:
        add_inner_package(random, files, "Shed")


def _prepare_stubs(random, files):
    """Without editions, which older plugins refuse."""
    while not files[0].syntax.startswith("proto"):
        files[0] = random_file(random)
    files[0].services = {"Dock": [_random_rpc(random, name) for name in ("Load", "GetUrl")]}
    if random.random() < 0.5:  # so that a new service can clash with what is there
        home = random.choice((files[0], _sibling(random, files[0], "parts")))
        home.messages.append(Message(random.choice(("GateClient", "GateGrpc", "NewPierClient", "PierServer"))))
        files += [home] * (home is not files[0])


class Focus(NamedTuple):
    weights: dict  # of the edits
    prepare: Callable = lambda random, files: None  # makes the first schema fit for them
    languages: tuple = ()  # those that it concerns, if not all


_WEIGHTS = {
    add_field: 36, add_oneof_member: 10, add_type: 22, add_enum_value: 10, add_service_or_rpc: 3, add_extension: 3,
    reorder_fields: 3, change_default: 2, change_field_option: 3, change_file_option: 4, change_syntax: 2, add_file: 3,
    move_enum: 2,
}  # fmt: skip
_CSHARP_WEIGHTS = {
    add_csharp_member: 30, add_csharp_type: 14, add_respelled_value: 10, add_csharp_extension: 5, add_inner_package: 8,
    add_type_or_file_beside_others: 10, add_field: 8, add_oneof_member: 4, add_type: 4, add_enum_value: 3,
    change_syntax: 2, move_enum: 2,
}  # fmt: skip
_STUB_WEIGHTS = {add_rpc: 40, add_service: 22, add_type_like_a_stub: 20, add_file_like_a_stub: 15, add_type: 3}
FOCUSES = {
    "messages": Focus(_WEIGHTS),
    "csharp": Focus(_CSHARP_WEIGHTS, _prepare_csharp, ("csharp",)),
    "stubs": Focus(_STUB_WEIGHTS, _prepare_stubs, ("go", "java", "cpp", "python", "csharp")),
}


def edits_of(seed, compiles, focus):
    """Those of one schema. `compiles` says whether protoc accepts some texts."""
    random = Random(seed)
    files = []
    while not files or not compiles(texts_of(files)):
        files = [random_file(random)]
        focus.prepare(random, files)
    for _ in range(random.choice((0, 0, 1, 2))):  # so that some names are in conflict already
        earlier = copy.deepcopy(files)
        random.choice((add_field, add_field, add_oneof_member, add_type))(random, earlier)
        files = earlier if compiles(texts_of(earlier)) else files
    old, made = texts_of(files), []
    while len(made) < EDITS_OF_ONE_SCHEMA:
        [edit] = random.choices(list(focus.weights), list(focus.weights.values()))
        edited = copy.deepcopy(files)
        edit(random, edited)
        new = texts_of(edited)
        if new != old and all(new != it.new for it in made) and compiles(new):
            made.append(Edit(f"{seed}.{len(made)}", edit.__name__, old, new))
    return made
