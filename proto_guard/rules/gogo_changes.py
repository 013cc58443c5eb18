"""What a change to gogoproto's options does to Go code. Loaded only where a file imports them."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any

from proto_guard.diff.element_events import Kept
from proto_guard.languages.go_tags import tags_of
from proto_guard.languages.gogo import Options, is_on, names_around, options_of, own_options, struct_names
from proto_guard.languages.name_conflicts import Loss
from proto_guard.languages.names import Name
from proto_guard.rules.advice import set_option
from proto_guard.rules.record import NAME, Claim, Context, Harm
from proto_guard.schema.model import Element, Enum, Field, File

_IN_GO = Harm("package", languages=("go",))
# The package does not compile without these, so they are switched off to be written by hand. Any one option gives each.
_REPLACEABLE = {
    "String()": ("goproto_stringer", "stringer", "goproto_enum_stringer", "enum_stringer"),
    "Marshal()": ("marshaler", "unsafe_marshaler"),
    "Unmarshal()": ("unmarshaler", "unsafe_unmarshaler"),
    "Size()": ("sizer",),
    "the type": ("typedecl", "enumdecl"),
}
_GOGOFAST = {"marshaler": True, "unmarshaler": True, "sizer": True}  # also gogofaster, gogoslick and gocosmos


def _changed(pair: Kept[Any]) -> list[str]:
    before, after = options_of(pair.old), options_of(pair.new)
    return [name for name in {**before, **after} if before.get(name) != after.get(name)]


def api_claims(pair: Kept[Any], context: Context) -> Iterator[Claim]:
    changed = _changed(pair)
    if not changed or _is_retyped(pair):
        return
    if lost := _losses(pair, changed):
        # Two options may take a name only together.
        causes = [option for option in changed if _losses(pair, [option])] or changed
        more = f", and {len(lost) - 1} more" if len(lost) > 1 else ""
        yield _claim(pair, causes, f"Go: {lost[0].sentence}{more}", _IN_GO, context)
    by_plain, by_fast = _dropped(pair, {}), _dropped(pair, _GOGOFAST)
    if dropped := list(dict.fromkeys([*by_plain, *by_fast])):
        causes = [option for option in changed if any(option in _REPLACEABLE[it] for it in dropped)]
        generator = "gogo" if by_plain == by_fast else "gogofast" if by_fast else "plain protoc-gen-gogo"
        harm = _IN_GO._replace(blocks=False, note="code that needs it breaks, unless you write it by hand")
        yield _claim(pair, causes, f"Go: {generator} no longer generates {', '.join(dropped)}", harm, context)


def _is_retyped(pair: Kept[Any]) -> bool:
    """Then its options had to follow, and the rules on types speak."""
    if not isinstance(pair.old, Field) or pair.old.holds_opaque or pair.new.holds_opaque:
        return False
    return bool((pair.old.kind, pair.old.repeated) != (pair.new.kind, pair.new.repeated))


def _dropped(pair: Kept[Any], defaults: Options) -> list[str]:
    """By the plugin with these defaults. The schema does not say which one is run."""

    def is_generated(element: Element, options: Sequence[str]) -> bool:
        own = (option for option in options if ("enum" in option) == isinstance(element, Enum))
        return any(is_on({**defaults, **options_of(element)}, option) for option in own)

    return [what for what, by in _REPLACEABLE.items() if is_generated(pair.old, by) and not is_generated(pair.new, by)]


def _losses(pair: Kept[Any], options: Sequence[str]) -> list[Loss]:
    """What the old element would lose by taking these from the new one, and the new one really lacks."""
    mixed = {name: value for name, value in options_of(pair.old).items() if name not in options}
    mixed.update((name, value) for name, value in options_of(pair.new).items() if name in options)
    edited = names_around(pair.old, lambda element: mixed if element is pair.old else options_of(element))
    remaining = set(map(_meaning, (*edited, *names_around(pair.new))))
    heirs = {(name.element, name.role): name for name in edited}
    lost = (name for name in names_around(pair.old) if name.is_public and _meaning(name) not in remaining)
    return [Loss(name, heirs.get((name.element, name.role)), None) for name in lost]


def _meaning(name: Name) -> object:
    """With the number, so that a name which passes to another member is lost."""
    return name.scope, name.text, name.form, getattr(name.element, "number", None)


def tag_claims(pair: Kept[Field], context: Context) -> Iterator[Claim]:
    changed = [] if pair.old.is_extension or pair.new.is_extension else _changed(pair)
    if "jsontag" in changed and (found := _json_effect(pair)):
        effect, blocks = found
        harm = Harm("json", blocks=blocks, languages=("go",))
        yield _claim(pair, ["jsontag"], f"Go's encoding/json {effect}", harm, context)
    if "moretags" in changed:
        before, after = tags_of(pair.old), tags_of(pair.new)
        if key := next((key for key in before if key != "json" and before[key] != after.get(key)), None):
            effect = f"Go: its {key} tag {'changes' if key in after else 'is gone'}"
            yield _claim(pair, ["moretags"], effect, _IN_GO, context)


def _json_effect(pair: Kept[Field]) -> tuple[str, bool] | None:
    """In words, and whether it blocks."""
    (old_key, old_flags), (new_key, new_flags) = _json_tag(pair.old), _json_tag(pair.new)
    if old_key is None:
        return None
    if new_key is None:
        return "now leaves it out", True
    if old_key != new_key:
        before, after = (f"as {json.dumps(key)}" if key else "flattened" for key in (old_key, new_key))
        return f"now writes it {after}, not {before}", True
    if "string" in old_flags ^ new_flags:
        return f"{'now' if 'string' in new_flags else 'no longer'} quotes it", True
    if "omitempty" in old_flags ^ new_flags and _can_be_empty(pair.new):
        return f"now {'omits' if 'omitempty' in new_flags else 'writes'} an empty value", False
    return None


def _json_tag(field: Field) -> tuple[str | None, set[str]]:
    """The key, and the flags. The key is None for a field that is left out, and empty for one that is flattened."""
    tag = tags_of(field)["json"]
    key, *flags = tag.split(",")
    if not key and not options_of(field).get("embed"):
        key = struct_names(field.owner)[field]
    return None if tag == "-" else key, set(flags)


def _can_be_empty(field: Field) -> bool:
    """A struct never is."""
    options = options_of(field)
    is_other_type = any(options.get(it) for it in ("customtype", "casttype", "stdduration", "wktpointer"))
    return field.repeated or not field.message or is_other_type or is_on(options, "nullable")


def _claim(pair: Kept[Any], options: Sequence[str], effect: str, harm: Harm, context: Context) -> Claim:
    """A change that comes from the file is reported for the file."""
    is_own = any(option in own_options(side) for side in (pair.old, pair.new) for option in options)
    is_of_file = not is_own and context.pairing.same_file(pair.old.file, pair.new.file)
    subject = Kept(pair.old.file, pair.new.file) if is_of_file else pair
    edits = [_Edit(subject, f"{option}_all" if is_of_file else option) for option in options]
    where = "" if is_of_file else f" of {NAME}"
    said = [f"{it.option}{'' if index else where} changed from {it.old} to {it.new}" for index, it in enumerate(edits)]
    change = ", ".join(f"{it.option}: {it.old} -> {it.new}" for it in edits)
    fix = ", and ".join(it.undoing for it in edits)
    return Claim(f"{', and '.join(said)}. {effect}", fix, [harm], change, subject=subject)


class _Edit:
    """One option's change, in words."""

    def __init__(self, pair: Kept[Any], name: str) -> None:
        read = own_options if isinstance(pair.old, File) else options_of
        before, after = read(pair.old).get(name), read(pair.new).get(name)
        self.option = f"(gogoproto.{name})"
        self.old, self.new = ("(unset)" if it is None else json.dumps(it) for it in (before, after))
        if before is not None:
            self.undoing = set_option(pair.new, self.option, self.old)
        elif name in own_options(pair.new):
            self.undoing = f"remove {self.option} from {pair.new.name}"
        else:
            self.undoing = set_option(pair.new, self.option, is_on({}, name))
