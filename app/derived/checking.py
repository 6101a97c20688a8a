"""Setting a formula beside a bridge's channels, and saying what it makes of them."""

from collections.abc import Iterator, Mapping

import numpy as np
from sqlalchemy.orm import Session

from app.bridges.tables import Bridge
from app.core.errors import Invalid
from app.core.times import parse_duration, to_iso
from app.derived.schemas import DerivedChannelIn, Explained, ReferenceOut, SourceOut
from app.durations import MINUTE, SECOND
from app.formats import units
from app.formats.errors import quoted
from app.formulas.formula import Formula
from app.formulas.parsing import parse
from app.readings import channels
from app.readings.computing import Calculation, look_up
from app.readings.spans import channel_spans, has_summaries, start_of_latest
from app.readings.store import Stored
from app.readings.tables import Channel

# For a channel with too few readings to show its interval.
_USUAL_INTERVAL = 10 * MINUTE


def prepare(session: Session, bridge: Bridge, body: DerivedChannelIn) -> Calculation:
    valid = channels.valid_ranges(session, bridge.id)
    formula = _parse_over(body.formula, bridge.timezone, list(valid))
    gaps = {
        name: parse_duration(body.within) if body.within else _interval(session, bridge.id, name) // 2
        for name in formula.inputs
    }
    references = [look_up(session, bridge.id, each, valid) for each in formula.references]
    return Calculation(formula, gaps, references, valid)


def _parse_over(text: str, zone: str | None, known: list[str]) -> Formula:
    try:
        formula = parse(text, zone)
        for name in formula.sources:
            if name not in known:
                raise channels.unknown_channel(name, known, "formula")
    except Invalid as error:
        # The likeliest cause, which the parser can't see: LX-1 was read as LX less 1.
        named = max((name for name in known if name in text and not name.isidentifier()), key=len, default="")
        if named and text[: text.index(named)][-1:] not in ('"', "'", "`", "["):
            raise Invalid(f'{error} Here, write it as "{named}".') from None
        raise
    return formula


def _interval(session: Session, bridge: str, name: str) -> int:
    """The median step between a channel's latest readings."""
    start = start_of_latest(session, bridge, name, 1_000)
    steps = np.diff(Stored.of(session, bridge, [name], start, None).values(name).times)
    if not len(steps):
        return SECOND if has_summaries(session, bridge, [name]) else _USUAL_INTERVAL
    return int(np.median(steps))


def explain(session: Session, bridge: str, own: Calculation, known: Mapping[str, Channel]) -> Explained:
    sources = [
        SourceOut(
            name=name,
            unit=known[name].unit,
            within_seconds=own.gaps[name] / SECOND if name in own.gaps else None,
        )
        for name in own.formula.sources
    ]
    references = [
        ReferenceOut.model_validate(vars(reference) | {"value": found["value"]})
        for reference, found in zip(own.formula.references, own.references, strict=True)
    ]
    return Explained(
        sources=sources, references=references, notes=list(_notes(session, bridge, own, sources))
    )


def _notes(session: Session, bridge: str, own: Calculation, sources: list[SourceOut]) -> Iterator[str]:
    spans = channel_spans(session, bridge, own.formula.sources)
    for name in own.formula.sources:
        if name not in spans:
            yield f"{quoted(name)} has no readings."
    for reference, found in zip(own.formula.references, own.references, strict=True):
        if found["value"] is None:
            period = f"from {to_iso(reference.start)} to {to_iso(found['until'])}"
            yield f"{quoted(reference.channel)} has no valid reading {period}, so its reference is missing."
    stated = list(dict.fromkeys(source.unit for source in sources if source.unit))
    for position, unit in enumerate(stated):
        for other in stated[:position]:
            if units.can_convert(unit, other) and not units.are_same(unit, other):
                yield f"The sources are in {other} and in {unit}, and a formula converts nothing."
    if has_summaries(session, bridge, own.formula.inputs):
        yield (
            "Where the sources' readings were dropped before it was computed, it has a value a minute, from "
            "their means; or none, if the formula isn't straight over that minute's readings."
        )
