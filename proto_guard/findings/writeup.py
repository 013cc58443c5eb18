"""Makes a finding of a weighed breach: its position, its witness and its remedy."""

from __future__ import annotations

from proto_guard.findings.finding import Finding, Witness
from proto_guard.findings.positions import Position, Positions
from proto_guard.findings.remedies import remedy
from proto_guard.findings.weighing import Weight
from proto_guard.rules.engine import Breach
from proto_guard.rules.record import Harm
from proto_guard.schema.compiler import Compiler
from proto_guard.schema.model import File


class Writer:
    """Give it the breaches file by file: it keeps the positions of one."""

    def __init__(self) -> None:
        self._positions: dict[File, Positions] = {}

    def finding(self, breach: Breach, weight: Weight, baselines: tuple[str, ...], side: Compiler) -> Finding:
        """`side` compiled the breach's new element."""
        assert weight.severity
        position = self._position(breach, side)
        harm, witness = _shown_harm(weight)
        note = f": {harm.note}" if harm.note else ""
        return Finding(
            rule=breach.rule.id,
            severity=weight.severity,
            level=weight.level,
            readers=weight.readers,
            languages=weight.languages,
            symbol=breach.symbol,
            change=breach.change,
            path=breach.path,
            baselines=baselines,
            message=breach.message + note,
            headline=breach.headline + note,
            fix=remedy(breach, weight),
            witness=witness,
            reservation=breach.reservation,
            **position._asdict(),
        )

    def _position(self, breach: Breach, side: Compiler) -> Position:
        if not breach.new:
            return Position()
        file = side.files.get(breach.path, breach.new.file)
        if file not in self._positions:
            self._positions = {file: Positions(file)}
        return self._positions[file].of(breach.new, breach.part)


def _shown_harm(weight: Weight) -> tuple[Harm, Witness | None]:
    harms = weight.harms
    if any(harm.probe for harm in harms):
        from proto_guard.findings.witness import first_witness

        return first_witness(harms, strict_json=weight.strict_json) or (harms[0], None)
    return harms[0], None
