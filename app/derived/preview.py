"""What a formula would give, without storing it."""

import numpy as np
from sqlalchemy.orm import Session

from app.arrays import FloatArray
from app.bridges.tables import Bridge
from app.core.times import EARLIEST, LATEST, TimeRange
from app.derived.checking import explain, prepare
from app.derived.schemas import DerivedChannelIn, Preview
from app.readings import channels
from app.readings.spans import share_of_work
from app.readings.store import Stored

_MOST_READINGS = 2**20
_SHOWN = 2_000


def preview(session: Session, bridge: Bridge, body: DerivedChannelIn, period: TimeRange) -> Preview:
    own = prepare(session, bridge, body)
    start, last = period.resolve(bridge.timezone)
    start, last = EARLIEST if start is None else start, LATEST if last is None else last
    end = share_of_work(session, bridge.id, own.formula.inputs, start, last, _MOST_READINGS)
    stored = Stored.of(session, bridge.id, own.formula.inputs, start - own.reach, end + own.reach)
    times, values, inputs, _ = own.of_stored(stored, start, end)

    explained = explain(session, bridge.id, own, channels.all_channels(session, bridge.id))
    known = values[~np.isnan(values)]
    shown = np.linspace(0, len(times) - 1, min(len(times), _SHOWN)).astype(int)
    return Preview.model_validate(
        dict(explained)
        | {
            "columns": {"time": times[shown].tolist(), "value": _cells(values[shown])},
            "inputs": {name: _cells(each[shown]) for name, each in inputs.items()},
            "count": len(known),
            "missing": len(times) - len(known),
            "min": known.min() if len(known) else None,
            "max": known.max() if len(known) else None,
            "stopped_at": end if end < last else None,
        }
    )


def _cells(values: FloatArray) -> list[float | None]:
    return [None if np.isnan(value) else value for value in values.tolist()]
