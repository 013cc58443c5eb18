"""Seeded pairs of one schema that differ in their nanopb options, inline and in the .options file."""

from random import Random
from typing import NamedTuple

# Crate's, by name: the number and the type. The last three are a oneof's.
FIELDS = {
    "tag": (1, "string"), "seal": (2, "bytes"), "qty": (3, "uint32"), "shift": (4, "sint32"), "mass": (5, "int64"),
    "notes": (6, "repeated string"), "slots": (7, "repeated uint32"), "keys": (8, "repeated bytes"), "lid": (9, "Lid"),
    "text": (10, "string"), "code": (11, "int32"), "cap": (12, "Lid"),
}  # fmt: skip
_ONEOF = ("text", "code", "cap")
# nanopb refuses a fixed or static field that has no size, so those come with one. It pads odd sizes of bytes.
_FIELD_OPTIONS = (
    *["max_size:{size}", "max_length:{length}", "max_count:{count}", "int_size:IS_{bits}"] * 3,
    "max_size:{size} max_count:{count}", "fixed_length:true max_size:{size}", "fixed_count:true max_count:{count}",
    "fixed_length:false", "fixed_count:false", "type:FT_POINTER", "type:FT_CALLBACK", "type:FT_DEFAULT",
    "type:FT_STATIC max_size:{size} max_count:{count}", "fallback_type:FT_POINTER", "proto3:{switch}",
    "proto3_singular_msgs:{switch}", "sort_by_tag:false",
)  # fmt: skip
_ENUM_OPTIONS = ("long_names:{switch}", "enum_to_string:{switch}")
_MESSAGE_OPTIONS = ("anonymous_oneof:{switch}", "no_unions:{switch}", "msgid:{count}", "submsg_callback:{switch}")
_NAMINGS = ("mangle_names:M_STRIP_PACKAGE", "mangle_names:M_FLATTEN", "mangle_names:M_PACKAGE_INITIALS", 'package:"fw"')
_PATTERNS = (
    *["depot.v1.Crate@.{field}"] * 4, "*.{field}", "*Crate@.{field}", "Crate@.{field}", "depot.v1.Crate@.*", "*.[st]*",
    "depot.v1.Crate@.???", "depot.v1.Crate@", "*Crate@", "*", "*.proto", "depot.*", "*.Note@.*", "*.load", "*.Tone@",
)  # fmt: skip
_COMMENTS = ("{}", "{}", "{}", "{} # max_size:2", "{} // max_count:1", "/* why */ {}", "# {}", "  {}\n")


class Setting(NamedTuple):
    place: str  # an element's short name, or a pattern
    options: str
    layout: str | None = None  # of a line in the .options file; None for an inline one


def _options(random, choices):
    return random.choice(choices).format(
        size=random.choice((4, 6, 8, 12)), length=random.choice((3, 5, 8, 11)), count=random.randint(1, 4),
        bits=random.choice((8, 16, 32, 64)), switch=random.choice(("true", "false")),
    )  # fmt: skip


def _setting(random):
    field = random.choice(list(FIELDS))
    wide = (*_FIELD_OPTIONS, *_ENUM_OPTIONS, *_MESSAGE_OPTIONS)
    if random.random() < 0.5:
        pattern = random.choice(_PATTERNS).format(field=field)
        return Setting(pattern, _options(random, wide), random.choice(_COMMENTS))
    place, choices = random.choice([
        *[(field, _FIELD_OPTIONS)] * 6, *[("Crate", wide), ("file", wide)] * 2, ("Crate", _MESSAGE_OPTIONS),
        ("Tone", _ENUM_OPTIONS), ("file", _NAMINGS), ("Note", ["skip_message:{switch}"]), (field, ["type:FT_IGNORE"]),
    ])  # fmt: skip
    return Setting(place, _options(random, choices))


def _edited(random, settings):
    settings = list(settings)
    at = random.randrange(len(settings))
    kind = random.choice(("add", "add", "remove", "value", "value", "move", "outline"))
    if kind == "add":
        settings.insert(at, _setting(random))
    elif kind == "remove":
        del settings[at]
    elif kind == "value":
        name = settings[at].options.partition(":")[0]
        alike = [it for it in (*_FIELD_OPTIONS, *_ENUM_OPTIONS, *_MESSAGE_OPTIONS, *_NAMINGS) if it.startswith(name)]
        settings[at] = settings[at]._replace(options=_options(random, alike or ["skip_message:false"]))
    elif kind == "move":
        settings.append(settings.pop(at))
    else:
        settings = [Setting(f"*.{it.place}", it.options, "{}") if it.place in FIELDS else it for it in settings]
    return settings


def _files(settings, syntax, seed):
    def inline(place):
        own = (it.options for it in settings if it.place == place and it.layout is None)
        latest = dict(word.split(":") for options in own for word in options.split())
        if place in ("notes", "keys"):  # nanopb 0.4.7 crashes on a pointer to a fixed count of these
            latest["fixed_count"] = "false"
        return " ".join(f"{name}: {value}" for name, value in latest.items())

    def option(place, name):
        return f"option ({name}) = {{ {inline(place)} }};" if inline(place) else ""

    def field(name):
        number, kind = FIELDS[name]
        label = "optional " * (syntax == "proto2" and name not in _ONEOF and "repeated" not in kind)
        options = f" [(nanopb) = {{ {inline(name)} }}]" if inline(name) else ""
        return f"{label}{kind.replace('Lid', 'Lid@')} {name} = {number}{options};"

    schema = f"""syntax = "{syntax}";
package depot.v1;
import "nanopb.proto";
{option("file", "nanopb_fileopt")}
message Lid@ {{ optional bool shut = 1; }}
message Crate@ {{
  {option("Crate", "nanopb_msgopt")}
  {" ".join(field(name) for name in FIELDS if name not in _ONEOF)}
  oneof load {{ {" ".join(map(field, _ONEOF))} }}
  enum Tone@ {{ {option("Tone", "nanopb_enumopt")} DARK@ = 0; }}
  message Note@ {{ {option("Note", "nanopb_msgopt")} optional string tag = 1; }}
}}
"""
    lines = "".join(it.layout.format(f"{it.place} {it.options}") + "\n" for it in settings if it.layout)
    # The seed is in every name, so that all pairs link into one program.
    return {f"p{seed}.proto": schema.replace("@", str(seed)), f"p{seed}.options": lines.replace("@", str(seed))}


def pair(seed):
    """The files of each side."""
    random = Random(seed)
    syntax = random.choice(("proto2", "proto3"))
    old = [_setting(random) for _ in range(random.randint(2, 9))]
    if random.random() < 0.6:  # else few fields are static
        old.insert(0, Setting("file", _options(random, ["max_size:{size} max_count:{count}"])))
    new = old
    for _ in range(random.randint(1, min(4, len(old)))):
        new = _edited(random, new)
    return {"old": _files(old, syntax, seed), "new": _files(new, syntax, seed)}
