"""Runs your own decoder over a message's golden fixtures.

from proto_guard.testing import golden

@golden("depot.Crate")
def test_decodes(fixture):
    fixture.check(my_decoder(fixture.data))
"""

from __future__ import annotations

import contextlib
import inspect
import os
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from proto_guard.fixtures.archive import Archive
    from proto_guard.fixtures.generation import StoredSample
    from proto_guard.fixtures.trimming import Trimmed

__all__ = ["Fixture", "golden"]

_Test = TypeVar("_Test", bound=Callable[..., Any])


class Fixture:
    """One sample, as `golden` hands it to a test."""

    def __init__(self, archive: Archive, sample: StoredSample) -> None:
        self._archive = archive
        self._sample = sample
        self._fate = archive.fates.of(sample.set)

    @property
    def name(self) -> str:
        """Such as `typical` or `lowest-2`."""
        return self._sample.name

    @property
    def path(self) -> Path:
        """A file that holds the stored bytes, at least until the tests end."""
        return self._archive.file_of(self._sample)

    @property
    def file(self) -> str:
        """The `.proto` file that defined the message when the sample was written."""
        return self._sample.set.location[0]

    @property
    def data(self) -> bytes:
        """The encoded message, less any field for which an accepted break makes today's schema refuse it."""
        return self._readable.data

    @property
    def left_out(self) -> list[str]:
        """The fields that the stored bytes have and `data` lacks, as in "lid.width". Usually none."""
        return list(self._readable.left_out)

    @property
    def values(self) -> dict[str, Any]:
        """The recorded values of `data`, in ProtoJSON with the fields' own names. Empty if ProtoJSON refuses them."""
        from proto_guard.fixtures.schema import NO_JSON

        try:
            return dict(self._sample.set.generation.schema.values(self._sample.set.parse(self.data)))
        except NO_JSON:
            return {}

    def check(
        self,
        decoded: object,
        *,
        only: Collection[str] | None = None,
        ignore: Collection[str] = (),
        complete: bool = False,
    ) -> None:
        """Fail, showing each difference, unless `decoded` holds the recorded values.

        `decoded` is a Protobuf message, a mapping, or an object with an attribute for each field. `only` names the
        fields to compare and `ignore` those to leave out, as in "lid.width". With `complete`, the decoder must know
        every field of today's schema.
        """
        __tracebackhide__ = True
        from proto_guard.fixtures.decoders.matching import Matcher
        from proto_guard.fixtures.decoders.paths import Paths

        samples, archive = self._sample.set, self._archive
        only, ignore = [only] if isinstance(only, str) else only, [ignore] if isinstance(ignore, str) else ignore
        with self._checking():
            matcher = Matcher(
                archive, samples, Paths(self._fate, only, ignore, decoded, archive.is_crosscheck), complete
            )
            differences = matcher.differences(samples.parse(self.data), decoded)
            if differences and self.left_out and not matcher.differences(samples.parse(self._sample.data), decoded):
                return  # the test read `path`
        self._fail_on(differences and [*differences, *matcher.notes], "was not decoded to its recorded values")

    def check_relayed(self, data: bytes) -> None:
        """Fail unless these bytes, which the code passed on, hold all that the sample does: unknown fields too."""
        __tracebackhide__ = True
        from proto_guard.fixtures.decoders.relaying import losses

        samples, fate = self._sample.set, self._fate
        if (passed := samples.parse(bytes(data))) is None:
            self._fail_on([f"the bytes are not a valid {samples.location[1]}"], "was not passed on whole")
        with self._checking():
            lost = list(losses(samples.parse(self.data), passed))
            # An accepted change may spoil a value on its way through today's schema.
            if lost and (read := fate.read(self.data)) is not None and not fate.refusal_in(self._sample.recorded):
                lost = list(losses(samples.parse(read.SerializePartialToString()), passed))
        self._fail_on(lost, "was not passed on whole")

    def _fail_on(self, differences: list[str], what: str) -> None:
        __tracebackhide__ = True
        if differences:
            raise AssertionError("\n  ".join([f"{self._sample.where} {what}:", *differences]))

    @contextlib.contextmanager
    def _checking(self) -> Iterator[None]:
        __tracebackhide__ = True
        from proto_guard.errors import CannotJudge

        try:
            if self._archive.is_crosscheck:
                self._archive.refuse_todays_code()
            yield
        except CannotJudge as failure:
            raise AssertionError(f"{self._sample.where} cannot be checked: {failure}") from None

    @cached_property
    def _readable(self) -> Trimmed:
        from proto_guard.fixtures.trimming import parsable

        with self._checking():
            return parsable(self._fate, self._sample.data)

    def __repr__(self) -> str:
        return f"<Fixture {self._sample.where}>"


def golden(
    message: str, *, file: str | None = None, dir: str | os.PathLike[str] | None = None, future: bool = False
) -> Callable[[_Test], _Test]:
    """Make a pytest test run once for each stored sample, given as its argument `fixture`.

    `message` is a full name. `file` chooses among several `.proto` files that define it. `dir` is the folder of
    fixtures, by default the configured one. Both paths start at the top of the repository. `future` adds samples with
    a field, an enum number and a oneof arm that no version has yet.
    """

    def decorate(test: _Test) -> _Test:
        __tracebackhide__ = True
        import pytest

        from proto_guard.errors import CannotJudge
        from proto_guard.fixtures.archive import open_archive
        from proto_guard.fixtures.decoders.future import future_samples

        try:
            archive = open_archive(Path(inspect.getfile(inspect.unwrap(test))).resolve().parent, dir)
            samples = archive.samples(message.lstrip("."), file)
        except CannotJudge as failure:
            raise LookupError(str(failure)) from None
        samples += list(future_samples(archive.fates, samples)) if future else []
        cases = [pytest.param(Fixture(archive, sample), id=sample.label) for sample in samples]
        test.decodes_golden_fixtures = True  # type: ignore[attr-defined]
        marked: _Test = pytest.mark.parametrize("fixture", cases)(test)
        return marked

    return decorate
