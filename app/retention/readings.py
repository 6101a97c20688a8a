"""Dropping a bridge's old high-rate readings each day, but none that an analysis still needs."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access.service import Caller
from app.analysis.core.progress import Progress
from app.bridges.service import changed_since, lock_bridge
from app.bridges.tables import Bridge
from app.core.database import NOW, Database, Json, now
from app.core.errors import Invalid
from app.core.times import EARLIEST
from app.durations import MINUTE, SECOND
from app.jobs import service as jobs
from app.jobs.leases import Commit
from app.jobs.tables import Job
from app.readings import channels, derived, dropping
from app.readings.lineage import Lineage
from app.readings.spans import channel_spans, share_of_work
from app.readings.store import Stored
from app.retention.schemas import ChannelRetention, RetentionIn, RetentionOut, time_at_age
from app.retention.tables import BridgeRetention
from app.vibration.scheduling import unseen_from
from app.vibration.tables import ModalAnalysis

PIECE_VALUES = 2**20
_LONG_AGO = EARLIEST // MINUTE * MINUTE
_EVERY, _WHILE_HELD = timedelta(days=1), timedelta(hours=1)
_IS_BUSY = select(Job.id).where(Job.id == BridgeRetention.job_id, Job.status.in_(jobs.UNFINISHED)).exists()
_DUE = select(BridgeRetention).where(BridgeRetention.next_at <= NOW, ~_IS_BUSY)


@dataclass(frozen=True)
class _Hold:
    """Readings of these channels are needed from `start` (ns, a whole minute) on."""

    channels: set[str]
    start: int
    reason: str


def _names(session: Session, bridge: str, patterns: list[str] | None) -> list[str]:
    """Those that are derived come first, so that none is left raw without its sources."""
    lineage, known = Lineage.of(session, bridge), list(channels.valid_ranges(session, bridge))
    named = set[str]()
    for pattern in patterns or ["*"]:
        with suppress(Invalid):  # Its channels have since been deleted.
            named.update(channels.match(known, [pattern], "channels"))
    upstream = {name: lineage.upstream([name]) for name in known}
    return sorted((name for name in known if upstream[name] & named), key=lambda name: -len(upstream[name]))


def _old_before(age: str) -> int:
    return int(time_at_age(age).timestamp()) * SECOND // MINUTE * MINUTE


def _earliest(holds: Iterable[_Hold], name: str, old_before: int) -> _Hold | None:
    own = (hold for hold in holds if name in hold.channels and hold.start < old_before)
    return min(own, key=lambda hold: hold.start, default=None)


def _holds(session: Session, bridge: Bridge) -> Iterator[_Hold]:
    lineage = Lineage.of(session, bridge.id)
    for analysis in session.scalars(select(ModalAnalysis).filter_by(bridge=bridge.id)).all():
        sources = lineage.upstream(lineage.analyses[analysis.name])
        called = f"The modal analysis '{analysis.name}'"
        if analysis.is_settled:
            start = unseen_from(session, analysis) // MINUTE * MINUTE
            yield _Hold(sources, start, f"{called} has yet to analyse them.")
        else:
            yield _Hold(sources, _LONG_AGO, f"{called} hasn't settled on its modes, and may begin again.")
    for row in session.scalars(derived.of_bridge(bridge.id)).all():
        if row.pending:
            yield _Hold(lineage.upstream([row.name]), _LONG_AGO, f"'{row.name}' is being computed.")


def describe(session: Session, bridge: Bridge, policy: RetentionIn | BridgeRetention | None) -> RetentionOut:
    names = _names(session, bridge.id, policy.channels) if policy else []
    holds, listed = list(_holds(session, bridge)), []
    for name, (start, _) in channel_spans(session, bridge.id).items():
        summarised_until = Stored.of(session, bridge.id, [name], None, None).summarised_until().get(name)
        old = due = dropping.Dropped()
        hold = None
        if policy and name in names:
            old_before = _old_before(policy.raw_readings)
            old = due = dropping.estimate(session, bridge.id, name, old_before)
            if old.readings and (hold := _earliest(holds, name, old_before)):
                due = dropping.estimate(session, bridge.id, name, hold.start)
        if old.readings or summarised_until is not None:
            held = {"held_from": hold and max(hold.start, start), "held_by": hold and hold.reason}
            about = {"name": name, "summarised_until": summarised_until}
            listed.append(ChannelRetention.model_validate(about | due._asdict() | held))
    return RetentionOut(
        raw_readings=policy.raw_readings if policy else None,
        channels=policy.channels if policy else None,
        job=policy.job_id if isinstance(policy, BridgeRetention) else None,
        high_rate=listed,
    )


def set_policy(session: Session, bridge: Bridge, stated: RetentionIn, caller: Caller) -> int:
    """On a locked bridge. Gives the job that applies it; one that ran under the last policy stops."""
    job = jobs.enqueue(session, "retention", bridge.id, {}, caller)
    progress = {
        "next_at": now() + _EVERY,
        "job_id": job.id,
        "done_until": {},
        "seen_revision": bridge.revision,
    }
    session.merge(BridgeRetention(bridge=bridge.id, **stated.model_dump(), **progress))
    return job.id


def schedule_drops(database: Database) -> None:
    for bridge in database.scalars(_DUE.with_only_columns(BridgeRetention.bridge)):
        with database.write() as session:
            lock_bridge(session, bridge)
            if policy := session.scalar(_DUE.where(BridgeRetention.bridge == bridge)):
                policy.next_at, policy.job_id = (
                    now() + _EVERY,
                    jobs.enqueue(session, "retention", bridge, {}).id,
                )


def _own_policy(session: Session, job: Job) -> BridgeRetention | None:
    """None once it has been changed or removed, or the job has been cancelled."""
    return session.scalar(select(BridgeRetention).filter_by(job_id=job.id, bridge=job.bridge).where(_IS_BUSY))


def drop_old_readings(database: Database, job: Job, progress: Progress) -> Commit:
    with database.read() as session:
        policy = _own_policy(session, job)
        if policy is None:
            return lambda _session: {"readings": 0, "bytes": 0}
        bridge = session.get_one(Bridge, job.bridge)
        names, old_before = _names(session, bridge.id, policy.channels), _old_before(policy.raw_readings)
        changed = changed_since(session, bridge, policy.seen_revision)
    total, done_until = Counter(readings=0, bytes=0), {}
    for number, name in enumerate(names):
        start = min(policy.done_until.get(name, EARLIEST), changed) // MINUTE * MINUTE
        while piece := _drop_piece(database, job, name, start, old_before):
            progress(number / len(names), "summarising readings")
            start, dropped = piece
            total.update(dropped._asdict())
        done_until[name] = start

    def commit(session: Session) -> Json:
        lock_bridge(session, bridge.id)
        if own := _own_policy(session, job):
            own.done_until, own.seen_revision = done_until, bridge.revision
            if any(until < old_before for until in done_until.values()):
                own.next_at = now() + _WHILE_HELD
        return dict(total)

    return commit


def _drop_piece(
    database: Database, job: Job, name: str, start: int, old_before: int
) -> tuple[int, dropping.Dropped] | None:
    """Gives where it ended, or None if it may not go on. What holds readings is asked under the lock."""
    if start >= old_before:
        return None
    began = time.monotonic()
    with database.write() as session:
        bridge = lock_bridge(session, job.bridge or "")
        hold = _earliest(_holds(session, bridge), name, old_before)
        last = hold.start if hold else old_before
        if last <= start or not _own_policy(session, job):
            return None
        end = share_of_work(session, bridge.id, [name], start, last, PIECE_VALUES)
        valid = channels.valid_ranges(session, bridge.id).get(name, channels.ANY_VALUE)
        dropped = dropping.drop(session, bridge.id, name, valid, start, end)
    database.let_others_write(time.monotonic() - began)
    return end, dropped
