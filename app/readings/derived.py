"""Keeping derived channels in step with their sources. Callers hold the bridge's lock.

Their values are stored like any others. A write computes them in its own transaction if that is brief.
Otherwise it leaves a pending range, which `datasets.catch_up` works through.
"""

import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from graphlib import TopologicalSorter

import numpy as np
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from app.arrays import IntArray
from app.bridges.tables import Bridge
from app.core.errors import Conflict
from app.core.times import EARLIEST, LATEST
from app.durations import MINUTE
from app.formats.errors import quoted
from app.formats.series import Series
from app.formulas.parsing import parse
from app.readings import channels, merging, summaries, windows
from app.readings.computing import Calculation, Computed, ValidRanges, look_up
from app.readings.spans import has_summaries, share_of_work
from app.readings.store import Piece, Stored
from app.readings.tables import Dataset, DerivedChannel, ReferenceValue
from app.readings.writer import BlockCutter

PIECE_VALUES = 2**18
_SECONDS_IN_A_TRANSACTION = 0.25


@dataclass(frozen=True)
class Changed:
    """Channels whose readings may differ from before, and a range (ns) that holds the differences."""

    names: frozenset[str] = frozenset()
    start: int = LATEST
    end: int = EARLIEST

    def __or__(self, other: "Changed") -> "Changed":
        return Changed(self.names | other.names, min(self.start, other.start), max(self.end, other.end))


def of_bridge(bridge: str) -> Select[DerivedChannel]:
    return select(DerivedChannel).where(DerivedChannel.bridge == bridge)


def in_order(rows: Iterable[DerivedChannel]) -> list[DerivedChannel]:
    """Each after those that it reads."""
    by_name = {row.name: row for row in rows}
    order = TopologicalSorter({name: row.sources for name, row in by_name.items()}).static_order()
    return [by_name[name] for name in order if name in by_name]


def calculation(row: DerivedChannel, valid: ValidRanges) -> Calculation:
    return Calculation(parse(row.formula, row.timezone), row.gaps, row.references, valid)


class Follower:
    """One transaction's work on a bridge's derived channels. It asks nothing of a bridge that has none."""

    def __init__(self, session: Session, bridge: Bridge) -> None:
        self._session, self._bridge = session, bridge
        self._rows = in_order(session.scalars(of_bridge(bridge.id))) if bridge.has_derived_channels else []
        self._pending = {row.name: row.pending for row in self._rows if row.pending}
        self._backlog = set(self._pending)

    @cached_property
    def _valid(self) -> ValidRanges:
        return channels.valid_ranges(self._session, self._bridge.id)

    def refuse_writes(self, names: Collection[str]) -> None:
        for row in self._rows:
            if row.name in names:
                raise Conflict(
                    f"{quoted(row.name)} is a derived channel, which only its formula writes. Nothing was "
                    "stored. Leave the column out (an upload takes `ignore`), or delete the derived channel."
                )

    def follow(self, changed: Changed) -> Changed:
        """A write's change, together with what it does to derived channels."""
        self.note(changed)
        return changed | self.work()

    def note(self, changed: Changed) -> None:
        """Mark what has to be computed again."""
        if self._rows:
            # Blocks are read past the session, which would otherwise hold back a dataset's new state.
            self._session.flush()
        for row in self._rows:
            if changed.names.isdisjoint(row.sources):
                continue
            own = calculation(row, self._valid)
            reach = own.reach_of(changed.names)
            self._mark(row, changed.start - reach, changed.end + reach)
            row.references = [
                {**was, "is_stale": True}
                if each.channel in changed.names and changed.end > each.start and changed.start < was["until"]
                else was
                for each, was in zip(own.formula.references, row.references, strict=True)
            ]

    def work(self, with_backlog: bool = False) -> Changed:
        """Compute for a short while. The caller raises the bridge's revision if anything changed.

        A write leaves the backlog alone, or every append would wait for a long history.
        """
        deadline, changed = time.monotonic() + _SECONDS_IN_A_TRANSACTION, Changed()
        for row in self._rows:
            if with_backlog or row.name not in self._backlog:
                while row.name in self._pending and time.monotonic() < deadline:
                    piece = self._compute_piece(row)
                    self.note(piece)
                    changed |= piece
        for row in self._rows:
            row.pending = self._pending.get(row.name)
        if self._pending.keys() - self._backlog:
            self._session.info["is_behind"] = True
        return changed

    def _mark(self, row: DerivedChannel, start: int, end: int) -> None:
        # Whole minutes, since a summary can't be divided.
        start, end = max(start, EARLIEST) // MINUTE * MINUTE, -(-min(end, LATEST) // MINUTE) * MINUTE
        before = self._pending.get(row.name, [start, end])
        self._pending[row.name] = [min(start, before[0]), max(end, before[1])]

    def _renew_references(self, row: DerivedChannel) -> None:
        # Summaries can't be computed again, so another zero would put a step where they end.
        is_fixed = has_summaries(self._session, row.bridge, [row.name])
        renewed = list[ReferenceValue]()
        for each, was in zip(parse(row.formula, row.timezone).references, row.references, strict=True):
            if was.get("is_stale") and not is_fixed:
                renewed.append(look_up(self._session, row.bridge, each, self._valid))
            else:
                renewed.append({"value": was["value"], "until": was["until"]})
            if renewed[-1]["value"] != was["value"]:
                self._mark(row, EARLIEST, LATEST)
        row.references = renewed

    def _compute_piece(self, row: DerivedChannel) -> Changed:
        if any(each.get("is_stale") for each in row.references):
            self._renew_references(row)
        own, (start, last) = calculation(row, self._valid), self._pending.pop(row.name)
        names = [row.name, *own.gaps]
        end = share_of_work(self._session, row.bridge, names, start, last, PIECE_VALUES)
        if end < last:
            self._pending[row.name] = [end, last]
        stored = Stored.of(self._session, row.bridge, names, start - own.reach, end + own.reach)
        return self._store(row, stored.within(start, end), own.of_stored(stored, start, end))

    def _store(self, row: DerivedChannel, stored: Stored, computed: Computed) -> Changed:
        """Write only what differs, which after an append is mostly one new value."""
        is_wanted, changed = ~np.isnan(computed.values), Changed()
        if row.name in stored.summarised:
            minutes, kept = _summarised_minutes(row, stored, computed)
            is_wanted &= ~summaries.is_among(computed.times, kept)
            if len(outdated := np.setdiff1d(minutes, kept)):
                merging.remove_summaries(stored, row.bridge, row.name, outdated)
                changed = Changed(frozenset([row.name]), int(outdated[0]), int(outdated[-1]) + MINUTE)
        old, new = _differing(
            stored.values(row.name), Piece(computed.times[is_wanted], computed.values[is_wanted])
        )
        ends = [int(time) for times in (old.times, new.times) for time in (*times[:1], *times[-1:])]
        if not ends:
            return changed
        if len(old.times):
            dataset = self._session.get_one(Dataset, row.dataset_id)
            merging.withdraw(self._session, dataset, int(old.times[0]), int(old.times[-1]) + 1, [row.name])
        blocks = list(BlockCutter().cut([Series(new.times, {row.name: new.values})]))
        merging.add_blocks(self._session, self._bridge, row.dataset_id, blocks)
        return changed | Changed(frozenset([row.name]), min(ends), max(ends) + 1)


def _summarised_minutes(row: DerivedChannel, stored: Stored, computed: Computed) -> tuple[IntArray, IntArray]:
    """The channel's own, and those of them that still hold. They say more than a formula of means would."""
    own = windows.combine([stored.summaries(row.name)], MINUTE)
    # With more values than any input has readings, a minute holds some of a dataset that was deleted.
    inputs = windows.joined([stored.totals(name, MINUTE) for name in row.gaps])
    inputs = inputs[summaries.is_among(inputs["start"], own["start"])]
    backed = inputs["start"][inputs["count"] >= own["count"][own["start"].searchsorted(inputs["start"])]]
    return own["start"], np.intersect1d(backed, computed.dropped_minutes)


def _differing(old: Piece, new: Piece) -> tuple[Piece, Piece]:
    """Both without the beginning and the end that they share."""
    for direction in (1, -1):
        shared = min(len(old.times), len(new.times))
        differs = old.times[::direction][:shared] != new.times[::direction][:shared]
        differs |= old.values[::direction][:shared] != new.values[::direction][:shared]
        same = int(differs.argmax()) if differs.any() else shared
        rest = slice(same, None) if direction == 1 else slice(-same or None)
        old, new = (Piece(each.times[rest], each.values[rest]) for each in (old, new))
    return old, new
