"""The scorer: taking turns at the bridges that are behind, and storing what was found on them."""

import logging
import random
import secrets
import time
from datetime import timedelta

from sqlalchemy import bindparam, delete, func, or_, select, update
from sqlalchemy.orm import Session

from app.alarms.examining import Examiner, Findings
from app.alarms.reconciling import reconcile, reconcile_outage, unshelve
from app.alarms.tables import Watch
from app.bridges.tables import Bridge, Rescoring
from app.core.bulk import Among, upsert
from app.core.database import NOW, Database, insert, now
from app.core.times import LATEST, to_datetime
from app.models.loading import LoadedVersions
from app.models.tables import Model
from app.predictions.tables import StoredVerdict

TURN = timedelta(seconds=4)
_BRIEF_WAIT = timedelta(seconds=2)
_BUSY_WAIT = timedelta(minutes=1)
_BATCH = 50
# What was found is stored after this long at most, so that a slow bridge holds up few others.
_PART_SECONDS = 0.3
# Every bridge is judged in turn, so a cache that is a little too small would never be hit.
_VERSION_BYTES = 2**30
_RETRY = timedelta(seconds=30)
_IS_FREE = or_(Watch.taken_until.is_(None), Watch.taken_until < NOW)
# For a query that joins bridges to their watches.
IS_BEHIND = or_(
    Bridge.revision > func.coalesce(Watch.seen_revision, 0), Bridge.id.in_(select(Rescoring.bridge))
)
_IS_DUE = or_(IS_BEHIND, Watch.due_at <= NOW)
# Whoever has waited longest goes first.
_DUE = (
    select(Bridge.id)
    .outerjoin(Watch)
    .where(Bridge.is_measured, _IS_DUE, _IS_FREE)
    .order_by(Watch.taken_until.nulls_first())
    .limit(_BATCH)
)
# With the lock of `keep_bridge`.
_TAKE_DUE = _DUE.with_for_update(read=True, key_share=True, of=Bridge, skip_locked=True)
_KEEP = Among(select(Bridge.id).order_by(Bridge.id).with_for_update(read=True, key_share=True), Bridge.id)
_TURNS = select(Watch.bridge, Watch.taken_by).order_by(Watch.bridge)
_READ_TURNS, _LOCK_TURNS = Among(_TURNS, Watch.bridge), Among(_TURNS.with_for_update(), Watch.bridge)
_KEEP_MODELS = Among(
    select(Model.name, Model.bridge, Model.live_version).with_for_update(read=True, key_share=True),
    Model.name,
)
_FORGET_RESCORINGS = Among(delete(Rescoring), Rescoring.id)
_UPDATE_WATCH = update(Watch).where(Watch.bridge == bindparam("of"))

log = logging.getLogger(__name__)


def longest_wait(session: Session) -> timedelta:
    """How long readings may wait to be judged before their bridge's last verdict no longer counts.

    While looks keep ending, there is time for a burst from many bridges.
    """
    clock = now()
    is_recent = Watch.taken_by.is_(None) & Watch.taken_until.between(clock - _BRIEF_WAIT, clock)
    return _BUSY_WAIT if session.scalar(select(select(Watch).where(is_recent).exists())) else _BRIEF_WAIT


def is_being_judged(session: Session, bridge: str) -> bool:
    """Whether its alarms lag behind its readings, models or limits."""
    return bool(session.scalar(select(Bridge.id).outerjoin(Watch).where(Bridge.id == bridge, IS_BEHIND)))


class Scorer:
    def __init__(self, database: Database) -> None:
        self.database, self.versions = database, LoadedVersions(_VERSION_BYTES)
        # Names the turn that is under way, if one is.
        self._turn: str | None = None

    def score_due(self) -> bool:
        """Says whether to go on at once. A pause lets appends to one bridge share a look.

        Several scorers share the work.
        """
        if not self.database.scalars(_DUE):
            return False
        turn = secrets.token_hex(8)
        with self.database.write() as session:
            wanted = sorted(session.scalars(_TAKE_DUE))
            taken = {"taken_by": turn, "taken_until": now() + TURN}
            take = insert(session, Watch).on_conflict_do_update(
                index_elements=["bridge"], set_=taken, where=_IS_FREE
            )
            rows = [{"bridge": bridge, **taken} for bridge in wanted]
            bridges = list(session.connection().scalars(take.returning(Watch.bridge), rows)) if rows else []
        # Or a bridge that kills its scorer would keep the same others waiting each time.
        random.shuffle(bridges)
        self._turn = turn
        try:
            while bridges:
                self._score_some(bridges, turn)
        finally:
            self._turn = None
        return len(wanted) == _BATCH

    def renew_turn(self) -> None:
        """For another thread to call, several times within each `TURN`."""
        if turn := self._turn:
            # One that is locked is being stored.
            mine = select(Watch.bridge).where(Watch.taken_by == turn).with_for_update(skip_locked=True)
            with self.database.write() as session:
                session.execute(update(Watch).where(Watch.bridge.in_(mine)).values(taken_until=now() + TURN))

    def _score_some(self, bridges: list[str], turn: str) -> None:
        """Takes those that it deals with off the list."""
        findings, failed = list[Findings](), None
        with self.database.read() as session:
            mine = {bridge for bridge, taken_by in _READ_TURNS.execute(session, bridges) if taken_by == turn}
            bridges[:] = [bridge for bridge in bridges if bridge in mine]
            examiner, deadline = Examiner(session, bridges, self.versions), time.monotonic() + _PART_SECONDS
            while bridges and not failed and (not findings or time.monotonic() < deadline):
                bridge = bridges.pop()
                try:
                    findings.append(examiner.examine(bridge))
                except Exception:
                    log.exception("Bridge %r could not be scored", bridge)
                    failed = bridge
        if failed:
            self._put_off([failed], turn)
        # A change of alarms ends with the change log's lock, which must be the last that is taken.
        parts = [[each] for each in findings if not each.is_quiet]
        for part in filter(None, [*parts, [each for each in findings if each.is_quiet]]):
            try:
                with self.database.write() as session:
                    _store(session, part, turn)
            except Exception:
                log.exception("What was found on %r could not be stored", part[0].bridge)
                self._put_off([each.bridge for each in part], turn)

    def _put_off(self, bridges: list[str], turn: str) -> None:
        """Their watches stay behind, so their status says unknown, and other bridges go on."""
        mine = Watch.bridge.in_(bridges) & (Watch.taken_by == turn)
        with self.database.write() as session:
            session.execute(update(Watch).where(mine).values(taken_by=None, taken_until=now() + _RETRY))


def _store(session: Session, findings: list[Findings], turn: str) -> None:
    kept = [bridge for (bridge,) in _KEEP.execute(session, (each.bridge for each in findings))]
    mine = {bridge for bridge, taken_by in _LOCK_TURNS.execute(session, kept) if taken_by == turn}
    findings = [each for each in findings if each.bridge in mine]
    if not findings:
        return
    # A model may have been deleted meanwhile, and its name have gone to another.
    verdicts = {
        (own["model"], each.bridge, own["version"]): own for each in findings for own in each.verdicts
    }
    live = map(tuple, _KEEP_MODELS.execute(session, (model for model, _, _ in verdicts)))
    upsert(session, StoredVerdict, [verdicts[key] for key in live if key in verdicts])
    _FORGET_RESCORINGS.execute(session, (number for each in findings for number in each.rescorings))

    watches, clock = [], time.time_ns()
    for found in findings:
        dues = [] if found.due == LATEST else [to_datetime(found.due)]
        if not found.is_quiet:
            reconcile(session, found.bridge, found.look)
            reconcile_outage(
                session, found.bridge, found.latest, found.stale_after if found.is_stale else None
            )
            dues += filter(None, [unshelve(session, found.bridge)])
        watches.append(
            {
                "of": found.bridge,
                "due_at": min(dues, default=None),
                "seen_revision": found.revision,
                "judged": found.judged,
                "latest_reading": found.latest,
                "scored_until": None if found.latest is None else min(found.latest, clock),
                "stale_after": found.stale_after,
                "taken_until": now(),
                "taken_by": None,
            }
        )
    session.connection().execute(_UPDATE_WATCH, watches)
