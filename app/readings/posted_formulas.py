"""Derived channels for readings that are posted to be judged, and not stored."""

from dataclasses import replace

from sqlalchemy.orm import Session

from app.core.errors import TooLarge
from app.formats import limits
from app.formats.series import Series
from app.readings import channels, derived
from app.readings.computing import Calculation, Source
from app.readings.lineage import Lineage
from app.readings.posted import Posted
from app.readings.store import Stored


def with_derived(session: Session, bridge: str, posted: Posted, wanted: list[str]) -> Posted:
    """Adds those of `wanted` that were not sent, but a source of which was."""
    needed, valid = Lineage.of(session, bridge).upstream(wanted), channels.valid_ranges(session, bridge)
    for row in derived.in_order(session.scalars(derived.of_bridge(bridge))):
        sent = set(posted.channels)
        if row.name in needed - sent and not sent.isdisjoint(row.gaps):
            series = _compute(session, bridge, row.name, derived.calculation(row, valid), posted)
            posted = replace(posted, series=[*posted.series, series], units=posted.units | {row.name: None})
    return posted


def _compute(session: Session, bridge: str, name: str, own: Calculation, posted: Posted) -> Series:
    """Stored readings supply the inputs that weren't sent."""
    start, end = posted.bounds(1)
    inputs, columns = own.formula.inputs, posted.channels
    sent = {each: Source(*posted.values(each)[:2]) for each in inputs if each in columns}
    others = [each for each in inputs if each not in sent]
    stored = Stored.of(session, bridge, others, start - own.reach, end + own.reach)
    if sum(map(stored.within(start, end).least_count, others)) > limits.POSTED_CELLS:
        raise TooLarge(
            f"'{name}' would need too many stored readings. Post a shorter period, or post '{name}'."
        )
    sources = sent | {each: Source.of(stored, each, own.valid[each], start, end) for each in others}
    computed = own.of_sources(sources, own.instants(sent, start, end))
    return Series(computed.times, {name: computed.values})
