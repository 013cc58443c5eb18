"""Runs your own decoder over every generation of a message's golden fixtures.

from proto_guard.testing import golden

@golden("depot.Crate")
def test_decodes(fixture):
    fixture.check(my_decoder(fixture.data))
"""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from google.protobuf.message import Message

    from proto_guard.fixtures.archive import Archive
    from proto_guard.fixtures.generation import Generation

__all__ = ["Fixture", "golden"]

_Test = TypeVar("_Test", bound=Callable[..., Any])


class Fixture:
    """One sample of one generation, as `golden` hands it to a test."""

    def __init__(self, archive: Archive, generation: Generation, sample: str) -> None:
        self._archive = archive
        self._generation = generation
        self._sample = sample

    @property
    def path(self) -> Path:
        """The `.binpb` file."""
        return self._archive.root / self._generation.path(self._sample)

    @property
    def file(self) -> str:
        """The `.proto` file that defined the message when the sample was written."""
        return self._generation.message.file.path

    @property
    def data(self) -> bytes:
        """The encoded message."""
        self._refuse_damage()
        return self._generation.data(self._sample)

    @property
    def values(self) -> dict[str, Any]:
        """The recorded values, in ProtoJSON with the fields' own names."""
        self._refuse_damage()
        return dict(self._generation.values(self._sample))

    def check(self, decoded: Message | Mapping[str, Any], *, ignore: Collection[str] = ()) -> None:
        """Fail, showing each difference, unless `decoded` holds the recorded values.

        `ignore` names fields to leave out, as in "lid.width".
        """
        __tracebackhide__ = True
        from proto_guard.fixtures.matching import Matcher

        recorded = self._generation.schema.parse(self._generation.message, self.data)
        matcher = Matcher(self._archive, self._generation, [ignore] if isinstance(ignore, str) else ignore)
        if differences := matcher.differences(recorded, decoded):
            heading = f"{self._generation.path(self._sample)} was not decoded to its recorded values:"
            raise AssertionError("\n  ".join([heading, *differences]))

    def _refuse_damage(self) -> None:
        __tracebackhide__ = True
        for path, kind in self._generation.damage():
            raise AssertionError(f"{path} is {kind}; run `proto-guard fixtures verify`")

    def __repr__(self) -> str:
        return f"<Fixture {self._generation.path(self._sample)}>"


def golden(
    message: str, *, file: str | None = None, dir: str | os.PathLike[str] | None = None
) -> Callable[[_Test], _Test]:
    """Make a pytest test run once for each sample of each generation, given as its argument `fixture`.

    `message` is a full name. `file` chooses among several `.proto` files that define it. `dir` is the folder of
    fixtures, by default the configured one. Both paths start at the top of the repository.
    """

    def decorate(test: _Test) -> _Test:
        __tracebackhide__ = True
        import pytest

        from proto_guard.errors import CannotJudge
        from proto_guard.fixtures.archive import open_archive

        try:
            archive = open_archive(Path(inspect.getfile(inspect.unwrap(test))).resolve().parent, dir)
            generations = archive.generations(message.lstrip("."), file)
        except CannotJudge as failure:
            raise LookupError(str(failure)) from None
        cases = [
            pytest.param(Fixture(archive, generation, sample), id=archive.label(generation, sample))
            for generation in generations
            for sample in generation.samples
        ]
        test.decodes_golden_fixtures = True  # type: ignore[attr-defined]
        marked: _Test = pytest.mark.parametrize("fixture", cases)(test)
        return marked

    return decorate
