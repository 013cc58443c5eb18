"""Waivers: reading them from comments, and finding the one that names a change."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from proto_guard.config.load import check_rule
from proto_guard.config.settings import Waiver
from proto_guard.errors import CannotJudge
from proto_guard.rules.engine import Hit
from proto_guard.schema.text import comments

_MARK = re.compile(r"[\s/*]*proto-guard\s*:(.*?)(?:\*/)?\s*$")
_WAIVER = re.compile(r"\s*allow\s+(\S+)\s+(?!--\s)(\S+)(?:\s+(?!--\s)(.*?))?\s+--\s+(\S.*)")


def inline_waivers(path: str, text: bytes) -> Iterator[Waiver]:
    line, counted = 1, 0
    for comment in comments(text) if b"proto-guard" in text else ():
        line += text.count(b"\n", counted, comment.start)
        counted = comment.start
        for offset, row in enumerate(comment.text.decode(errors="replace").split("\n")):
            if marked := _MARK.match(row):
                yield _parse(marked[1], path, f"{path}:{line + offset}")


def _parse(text: str, path: str, where: str) -> Waiver:
    found = _WAIVER.fullmatch(text)
    if not found:
        raise CannotJudge(
            f"{where}: malformed waiver" + ("" if re.search(r"\s--\s+\S", text) else ": a reason is required"),
            "write it as `// proto-guard: allow RULE SYMBOL [CHANGE] -- REASON`",
        )
    return Waiver(check_rule(found[1], where), found[2], found[3], path, found[4].strip(), where)


def _target(symbol: str, change: str | None) -> str:
    """Symbol and change as one text, because a file's path may hold spaces."""
    return " ".join(f"{symbol} {change or ''}".split())


class Waivers:
    def __init__(self, waivers: Iterable[Waiver]) -> None:
        self._by_target: defaultdict[tuple[str, str], list[Waiver]] = defaultdict(list)
        for waiver in waivers:
            self._by_target[waiver.rule, _target(waiver.symbol, waiver.change)].append(waiver)

    def covering(self, hit: Hit) -> Waiver | None:
        return self._find(hit, hit.breach.change)

    def incomplete(self, hit: Hit) -> Waiver | None:
        """A waiver that would cover the hit, if it named the change."""
        return self._find(hit, None) if hit.breach.change else None

    def _find(self, hit: Hit, change: str | None) -> Waiver | None:
        paths = (None, hit.old.file.path, hit.path)
        for waiver in self._by_target.get((hit.rule.id, _target(hit.symbol, change)), ()):
            # A deleted file cannot hold the comment that waives its deletion.
            if waiver.path in paths or (hit.new is None and waiver.origin.startswith(f"{waiver.path}:")):
                return waiver
        return None
