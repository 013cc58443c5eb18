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
    suspect = _depth(text) > MAX_NESTING or _LONG_OPTION_PATH.search(text)
    code = b"".join(token.text for token in tokens(text) if token.text[0] not in b"\"'") if suspect else b""
    if _depth(code) > MAX_NESTING or _LONG_OPTION_PATH.search(code):
        raise CannotJudge(
            f"{path} nests deeper than the limit of {MAX_NESTING} levels",
            "flatten it, or list it under `exclude` in proto-guard.toml",
        )


def _depth(text: bytes) -> int:
    return max(accumulate(memoryview(text.translate(_STEPS, _OTHER_BYTES)).cast("b")), default=0)
