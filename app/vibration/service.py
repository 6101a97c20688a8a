"""Defining, describing and deleting modal analyses."""

from collections import Counter
from dataclasses import replace

import numpy as np
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from app.analysis.modal.tracking import mean_shape
from app.bridges.service import lock_bridge
from app.bridges.tables import Bridge
from app.core.errors import Conflict, Invalid, NotFound
from app.core.times import EARLIEST
from app.durations import SECOND
from app.jobs import service as jobs
from app.jobs.tables import Job
from app.readings import channels, datasets, store
from app.readings.lineage import Lineage
from app.readings.schemas import Derivation
from app.readings.service import channel_spans, create_derived
from app.readings.tables import Dataset
from app.vibration.readers import models_reading, refuse_losing_sources
from app.vibration.results import Analyser, describe_window
from app.vibration.scheduling import analyse_all_again, start_job
from app.vibration.schemas import AnalysisIn, AnalysisOut, ModeOut, WindowOut
from app.vibration.tables import ModalAnalysis, ModalWindow

_SUMMARISED_WINDOWS = 1_000
_MOST_SAMPLES = 50_000_000


def find_analysis(session: Session, bridge: str, name: str) -> ModalAnalysis | None:
    return session.scalar(
        select(ModalAnalysis).where(ModalAnalysis.bridge == bridge, ModalAnalysis.name == name)
    )


def get_analysis(session: Session, bridge: str, name: str) -> ModalAnalysis:
    if analysis := find_analysis(session, bridge, name):
        return analysis
    raise NotFound(f"Bridge '{bridge}' has no modal analysis '{name}'. PUT to this address makes one.")


def define(session: Session, bridge_id: str, name: str, settings: AnalysisIn) -> Job:
    """Make an analysis, or analyse everything again. Its channels keep meaning the same modes."""
    bridge = lock_bridge(session, bridge_id)
    lineage = Lineage.of(session, bridge_id)
    # Neither its own results, nor what a formula makes of them.
    known = [
        channel
        for channel in channels.all_channels(session, bridge_id)
        if not any(each.startswith(f"{name}.") for each in lineage.upstream([channel]))
    ]
    settings = settings.model_copy(update={"channels": channels.match(known, settings.channels, "channels")})
    _check_rates(session, bridge_id, settings)
    analysis = find_analysis(session, bridge_id, name)
    running = None
    if analysis is None:
        analysis = _create(session, bridge, name, settings)
    elif Analyser.of(analysis).settings == settings:
        running = _running_search(session, analysis)
    else:
        _change(session, analysis, settings)
    analyse_all_again(session, Analyser.of(analysis))
    return running or start_job(session, analysis, searches_history=True)


def _create(session: Session, bridge: Bridge, name: str, settings: AnalysisIn) -> ModalAnalysis:
    in_use = [*channel_spans(session, bridge.id), *Lineage.of(session, bridge.id).formulas]
    taken = [channel for channel in in_use if channel.startswith(f"{name}.")]
    if taken:
        raise Conflict(f"The results would be mixed with the channel '{taken[0]}'. Choose another name.")
    if readers := models_reading(session, bridge.id, name, only_live=False):
        channel, model = min(readers.items())
        raise Conflict(
            f"The model '{model}' reads '{channel}' of an earlier analysis, and a new one would number "
            "the modes afresh. Choose another name, or delete that model first."
        )
    analysis = ModalAnalysis(
        bridge=bridge.id,
        name=name,
        settings=settings.model_dump(mode="json"),
        dataset_id=create_derived(session, bridge.id, name, _derivation(settings)),
        seen_revision=bridge.revision,
    )
    session.add(analysis)
    session.flush()
    return analysis


def _change(session: Session, analysis: ModalAnalysis, settings: AnalysisIn) -> None:
    """Carry the references over to other settings. The channels keep their values until the job comes."""
    before = Analyser.of(analysis)
    sensors = before.settings.channels
    own = ModalWindow.analysis_id == analysis.id
    dropped = before.stored(session).summarised_windows(before.settings.length)
    kept = dropped.intersection(session.scalars(select(ModalWindow.start).where(own)))
    if kept and (sensors, before.settings.length) != (settings.channels, settings.length):
        raise Conflict(
            f"The acceleration of {len(kept):,} windows has been dropped, and with other `channels` or "
            "another `window` their modes would be lost. Use another name for the new analysis."
        )
    references = [reference.on_sensors(sensors, settings.channels) for reference in before.references]
    # Shapes can only be compared where they were measured, and one point has no shape.
    is_comparable = len(set(sensors) & set(settings.channels)) >= min(len(sensors), 2)
    after = replace(before, settings=settings, references=references if is_comparable else [])
    lost = before.channels() - after.channels()
    refuse_losing_sources(session, analysis.bridge, lost)
    # Without references the numbers are used again, which would mislead any version that went live later.
    readers = models_reading(session, analysis.bridge, analysis.name, only_live=is_comparable)
    if channel := min(lost & readers.keys(), default=None):
        raise Conflict(
            f"The model '{readers[channel]}' reads '{channel}', which these settings would no longer give. "
            "Keep its mode within `band_hz` and its sensors in `channels`, or use another name for the new "
            "analysis."
        )
    analysis.settings = settings.model_dump(mode="json")
    analysis.references = {"modes": [reference.model_dump() for reference in after.references]}
    analysis.is_settled = before.is_settled and is_comparable
    session.get_one(Dataset, analysis.dataset_id).options = _derivation(settings).model_dump()
    session.execute(delete(ModalWindow).where(own, ModalWindow.start > max(kept, default=EARLIEST)))


def _derivation(settings: AnalysisIn) -> Derivation:
    return Derivation(sources=settings.channels, window=settings.length)


def _running_search(session: Session, analysis: ModalAnalysis) -> Job | None:
    job = session.scalar(select(Job).where(Job.id == analysis.job_id, Job.status.in_(jobs.UNFINISHED)))
    return job if job and job.payload.get("searches_history") else None


def _check_rates(session: Session, bridge: str, settings: AnalysisIn) -> None:
    stored = store.Stored.of(session, bridge, settings.channels, None, None)
    for channel in stored.blocks:
        # The median step of the first values, so that a stray row from a reset clock doesn't count.
        times = next(stored.pieces(channel)).times
        rate = SECOND / np.median(np.diff(times)) if len(times) > 1 else 0
        if rate * 1.05 < 2 * settings.band_hz[1]:
            raise Invalid(
                f"'{channel}' is sampled at {rate:.3g} Hz, which shows nothing above {rate / 2:.3g} Hz. "
                "Lower `band_hz`, or name channels of raw acceleration."
            )
        if rate * settings.length / SECOND * len(settings.channels) > _MOST_SAMPLES:
            raise Invalid(f"A window would hold over {_MOST_SAMPLES:,} samples. Shorten `window`.")


def remove(session: Session, analysis: ModalAnalysis) -> None:
    """With its channels. The sweep frees their space."""
    own = filter(Analyser.of(analysis).owns, channels.all_channels(session, analysis.bridge))
    refuse_losing_sources(session, analysis.bridge, own)
    datasets.undo(session, analysis.bridge, analysis.dataset_id)
    session.delete(analysis)
    session.flush()


def describe(session: Session, analysis: ModalAnalysis) -> AnalysisOut:
    analyser = Analyser.of(analysis)
    own = ModalWindow.analysis_id == analysis.id
    by_reason = select(ModalWindow.reason, func.count()).where(own).group_by(ModalWindow.reason)
    counts = dict(session.execute(by_reason).all())
    latest = select(ModalWindow).where(own).order_by(ModalWindow.start.desc()).limit(_SUMMARISED_WINDOWS)
    windows = [
        describe_window(row) for row in session.scalars(latest) if row.reason in (None, "no_clear_mode")
    ]
    return AnalysisOut(
        name=analysis.name,
        settings=analyser.settings,
        channels=analyser.settings.channels,
        rms_channels=[analyser.rms_channel(source) for source in analyser.settings.channels],
        modes=[_describe_mode(analyser, position, windows) for position in analyser.tracked() if windows],
        is_settled=analysis.is_settled,
        windows=sum(counts.values()),
        reasons={reason: count for reason, count in counts.items() if reason},
        rejected_poles=sum((Counter(window.rejected_poles) for window in windows), Counter[str]()),
        job=analysis.job_id,
        created_at=analysis.created_at,
    )


def _describe_mode(analyser: Analyser, position: int, windows: list[WindowOut]) -> ModeOut:
    channel = analyser.frequency_channel(position)
    reference = analyser.references[position]
    found = [mode for window in windows for mode in window.modes if mode.channel == channel]

    def median(part: str) -> float | None:
        values = [value for mode in found if (value := getattr(mode, part)) is not None]
        return float(np.median(values)) if values else None

    return ModeOut(
        channel=channel,
        damping_channel=analyser.damping_channel(position),
        mac_channel=analyser.mac_channel(position),
        frequency_hz=median("frequency_hz") or reference.frequency_hz,
        spread_hz=np.std([mode.frequency_hz for mode in found]) if found else None,
        order_spread_hz=median("order_spread_hz"),
        mac=median("mac"),
        damping_ratio=median("damping_ratio"),
        shape=mean_shape(np.array([mode.shape for mode in found], float)) if found else reference.shape,
        quality=median("quality"),
        found_share=len(found) / len(windows),
    )
