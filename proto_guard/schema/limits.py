"""What is refused before protoc sees it, because protoc would crash on it or take minutes."""

import re
from itertools import accumulate

from proto_guard.errors import CannotJudge
from proto_guard.schema.text import tokens

MAX_NESTING = 64
_OPEN, _CLOSE = b"{[<", b"}]>"
_STEPS = bytes(1 if byte in _OPEN else 255 for byte in range(256))
_OTHER_BYTES = bytes(byte for byte in range(256) if byte not in _OPEN + _CLOSE)
_LONG_OPTION_PATH = re.compile(rb"\)(?:\.\w+){%d}" % MAX_NESTING)


def check_nesting(path: str, text: bytes) -> None:
    # Counting in comments too is quick, so the tokenizer runs only on a suspect.
    if _too_deep(text) and _too_deep(_code(text)):
        raise CannotJudge(
            f"{path} nests deeper than the limit of {MAX_NESTING} levels",
            "flatten it, or list it under `exclude` in proto-guard.toml",
        )


def _code(text: bytes) -> bytes:
    return b"".join(token.text for token in tokens(text) if not token.text.startswith((b'"', b"'")))


def _too_deep(text: bytes) -> bool:
    steps = memoryview(text.translate(_STEPS, _OTHER_BYTES)).cast("b")  # 1 or -1 for each bracket
    return max(accumulate(steps), default=0) > MAX_NESTING or bool(_LONG_OPTION_PATH.search(text))
