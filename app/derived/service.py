"""Defining, describing and deleting derived channels. Writers hold the bridge's lock."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from app.bridges.service import request_rescoring
from app.bridges.tables import Bridge
from app.core import changes
from app.core.database import now
from app.core.errors import Conflict, Invalid, NotFound, TooLarge
from app.core.times import EARLIEST, LATEST
from app.derived.checking import explain, prepare
from app.derived.schemas import DerivedChannelIn, DerivedChannelOut
from app.formats.errors import quoted
from app.models.service import channels_read
from app.readings import channels, datasets, derived
from app.readings.lineage import Lineage
from app.readings.spans import channel_spans, has_summaries
from app.readings.tables import Channel, Dataset, DerivedChannel

MOST_DERIVED_CHANNELS = 500


def get_derived(session: Session, bridge: str, name: str) -> DerivedChannel:
    if row := session.get(DerivedChannel, (bridge, name)):
        return row
    raise NotFound(f"Bridge '{bridge}' has no derived channel '{name}'. PUT a `formula` to this address.")


def define(session: Session, bridge: Bridge, name: str, body: DerivedChannelIn) -> bool:
    """Store a formula, and mark all of the channel to be computed. Says whether the channel is new."""
    own, lineage = prepare(session, bridge, body), Lineage.of(session, bridge.id)
    if name in lineage.upstream(own.formula.sources):
        raise Invalid(f"`formula`: {quoted(name)} would be computed from itself. Choose another name.")
    row = session.get(DerivedChannel, (bridge.id, name))
    is_new = row is None
    if row is None:
        row = _create(session, bridge, name, lineage)
    is_changed = is_new or (row.formula, row.within) != (body.formula, body.within)
    is_fixed = has_summaries(session, bridge.id, lineage.downstream(name))
    if is_changed and is_fixed:
        raise Conflict(
            f"Readings of {quoted(name)}, or of a channel derived from it, have been dropped, and their "
            "summaries can't follow another formula. Give the new formula another name."
        )
    # Also for the same text, since the bridge's zone or a logger's interval may have changed.
    if not is_fixed:
        row.formula, row.within, row.timezone = body.formula, body.within, bridge.timezone
        row.sources, row.gaps, row.references = own.formula.sources, dict(own.gaps), own.references
        row.pending = [EARLIEST, LATEST]
    if is_changed:
        row.defined_at = now()
        session.add(row)
        changes.record(session, "derived_channel.set", bridge.id, channel=name, formula=body.formula)
    if "unit" in body.model_fields_set:
        channel = session.scalars(channels.of_bridge(bridge.id).where(Channel.name == name)).one()
        channel.unit, channel.is_unit_stated = body.unit, body.unit is not None
        request_rescoring(session, bridge.id, LATEST)
    bridge.channels_revision += 1
    return is_new


def _create(session: Session, bridge: Bridge, name: str, lineage: Lineage) -> DerivedChannel:
    if name == "time" or name != name.strip():
        raise Invalid("A channel can't be called 'time', or begin or end with a space. Choose another name.")
    if channel_spans(session, bridge.id, [name]):
        raise Conflict(f"The channel {quoted(name)} has readings of its own. Choose another name.")
    if analysis := lineage.analysis_of(name):
        raise Conflict(f"Names that begin with '{analysis}.' are that modal analysis's. Choose another.")
    if len(lineage.formulas) >= MOST_DERIVED_CHANNELS:
        raise TooLarge(f"A bridge can have {MOST_DERIVED_CHANNELS} derived channels. Delete some first.")
    channels.register(session, bridge.id, {name: None})
    dataset = Dataset(bridge=bridge.id, kind="formula", identity=name, state="published", end=1)
    session.add(dataset)
    session.flush()
    bridge.has_derived_channels = True
    return DerivedChannel(bridge=bridge.id, name=name, dataset_id=dataset.id)


def remove(session: Session, bridge: Bridge, name: str) -> int:
    """With its values, limits and description. Gives the dataset whose space is to be freed."""
    row = get_derived(session, bridge.id, name)
    if readers := _readers(session, bridge.id)[name]:
        raise Conflict(f"{quoted(name)} is read by the {readers[0]}. Change or delete that first.")
    session.delete(row)
    session.execute(delete(Channel).filter_by(bridge=bridge.id, name=name))
    left = session.scalar(derived.of_bridge(bridge.id).with_only_columns(func.count()))
    bridge.has_derived_channels = bool(left)
    bridge.channels_revision += 1
    datasets.undo_formula(session, bridge, row.dataset_id)
    request_rescoring(session, bridge.id, LATEST)
    changes.record(session, "derived_channel.deleted", bridge.id, channel=name)
    return row.dataset_id


def _readers(session: Session, bridge: str) -> defaultdict[str, list[str]]:
    lineage, readers = Lineage.of(session, bridge), defaultdict[str, list[str]](list)
    for what, reads in (
        ("derived channel", lineage.formulas),
        ("modal analysis", lineage.analyses),
        ("model", channels_read(session, bridge, only_live=True)),
    ):
        for reader, names in reads.items():
            for name in names:
                readers[name].append(f"{what} '{reader}'")
    return readers


def describe(session: Session, bridge: str, rows: Sequence[DerivedChannel]) -> list[DerivedChannelOut]:
    known, readers = channels.all_channels(session, bridge), _readers(session, bridge)
    valid, lineage = channels.valid_ranges(session, bridge), Lineage.of(session, bridge)
    behind = select(DerivedChannel.name).filter_by(bridge=bridge).where(DerivedChannel.pending.is_not(None))
    pending = set(session.scalars(behind))
    return [
        DerivedChannelOut(
            **dict(explain(session, bridge, derived.calculation(row, valid), known)),
            name=row.name,
            formula=row.formula,
            unit=known[row.name].unit,
            within=row.within,
            timezone=row.timezone,
            is_current=pending.isdisjoint(lineage.upstream([row.name])),
            read_by=readers[row.name],
            defined_at=row.defined_at,
        )
        for row in rows
    ]
