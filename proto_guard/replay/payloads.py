"""The messages inside `bytes` and `Any` fields, as `[payloads]` declares them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from proto_guard.checker.versions import Version
from proto_guard.checker.workspace import Workspace
from proto_guard.errors import CannotJudge
from proto_guard.replay.counterparts import element
from proto_guard.replay.following import changed_messages, follow
from proto_guard.replay.reader import Reader
from proto_guard.samples.decoded import ANY
from proto_guard.schema.model import Field, Message


class Payloads:
    """Against one baseline. `chosen` is `--payload`."""

    def __init__(
        self, workspace: Workspace, baseline: Version, old: Reader, new: Reader, chosen: Sequence[str]
    ) -> None:
        self._workspace, self._baseline, self._old, self._new, self._chosen = workspace, baseline, old, new, chosen
        self._closed: set[str] = set()  # the bytes fields that are not declared
        for name in sorted(set(chosen).difference(*workspace.settings.payloads.values())):
            raise CannotJudge(
                f"--payload {name} is not under [payloads]", "list it there for the field that carries it"
            )

    def carried(self, old: Field, new: Field) -> list[tuple[Message, Message]]:
        declared = self._workspace.settings.payloads
        names = declared.get(new.full_name) or declared.get(old.full_name, ())
        if element(old).type_text == element(new).type_text == ANY:
            return list(self._versions(new, names))
        if element(old).kind != "bytes" or old.owner.full_name == ANY:
            return []
        if not names or element(new).kind != "bytes":
            self._closed.add(new.full_name)
            return []
        chosen = names if len(names) == 1 else [name for name in names if name in self._chosen]
        if len(chosen) != 1:
            cause = f"{new.full_name} carries {' or '.join(names)}, and bytes do not say which"
            raise CannotJudge(cause, f"name the one in this data, as in --payload {names[0]}")
        return list(self._versions(new, chosen))

    def _versions(self, field: Field, names: Sequence[str]) -> Iterator[tuple[Message, Message]]:
        for name in names:
            old, new = self._old.find(name), self._new.find(name)
            if not (old and new) and (ends := follow(self._workspace, self._baseline, name, None)):
                old, new = self._old.find(ends.old.full_name), self._new.find(ends.new.full_name)
            if old and new:
                yield old, new
            else:
                self._workspace.notices.append(f"{field.full_name} was not decoded: {self._old.label} has no {name}")

    def note_closed(self) -> None:
        """After the last message, when all the types that the data leads to are known."""
        if self._closed and (beyond := sorted(changed_messages(self._workspace, self._baseline) - self._old.reached)):
            self._workspace.notices.append(
                f"the change touches {beyond[0]}, which the message does not reach, and these fields were not "
                f"decoded: {', '.join(sorted(self._closed))}; if one carries a message, declare it under [payloads]"
            )
