"""A table of residual flags as series to draw."""

from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from app.readings import traces
from app.readings.traces import Trace


class ResidualTraces(BaseModel):
    target: str
    measured: Trace
    control: Trace
    residual: Trace
    limit: Trace = Field(description="How far from the control value a measurement may lie")
    flagged: Trace = Field(description="The residuals of the flagged rows")


def residual_traces(table: dict[str, Any], points: int) -> list[ResidualTraces]:
    """`table` has a row for each window and target, with the targets in turn."""
    names = table["target"].names
    times = table["time"].view(np.int64)[:: len(names)]
    step = traces.step_for(int(times[-1] - times[0]) if len(times) else 0, points)
    is_flagged = np.asarray(table["flagged"].fill_null(False))
    series = {name: table[name] for name in ("measured", "control", "residual")} | {
        "limit": table["upper"] - table["control"],
        "flagged": np.where(is_flagged, table["residual"], np.nan),
    }

    def of_target(first: int) -> dict[str, Trace]:
        own = np.s_[first :: len(names)]
        return {name: traces.of_values(times, values[own], step, points) for name, values in series.items()}

    return [ResidualTraces(target=name, **of_target(first)) for first, name in enumerate(names)]
