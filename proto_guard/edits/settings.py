"""Sets keys of the configuration, keeping its comments and layout."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Mapping, Sequence
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from proto_guard.config.load import parse_toml
from proto_guard.edits.lines import line_end_of
from proto_guard.errors import CannotJudge
from proto_guard.files import decode_text, encode_like

Value = str | Sequence[str]


def with_keys(name: str, data: bytes, values: Mapping[str, Value | None]) -> bytes:
    """None unsets a key. The edit counts only if the result parses to the old settings with these values."""
    expected = copy.deepcopy(parse_toml(name, data))
    _update(expected, values)
    text = decode_text(data)
    end = line_end_of(text)
    with contextlib.suppress(TOMLKitError, CannotJudge):
        document = tomlkit.parse(text.replace(end, "\n"))
        _update(document, values)
        edited = encode_like(name, document.as_string().replace("\n", end), data)
        if parse_toml(name, edited) == expected:
            return edited
    wanted = tomlkit.dumps({key: value for key, value in values.items() if value is not None})
    raise CannotJudge(f"{name} cannot be edited safely, so nothing was written", f"set there:\n{wanted}")


def _update(document: Any, values: Mapping[str, Value | None]) -> None:
    ours = document.get("tool", {}).get("proto-guard", document)
    for key, value in values.items():
        if value is None:
            ours.pop(key, None)
        elif ours.get(key) != value:
            ours[key] = value
