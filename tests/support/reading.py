import io

import pandas as pd

from app.formats.options import ReadOptions
from app.formats.readings import open_readings


def _open(content, options):
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    return open_readings(file, ReadOptions(**{"timezone": "UTC"} | options))


def read(content, **options):
    """A file's readings in time order, with `time` in UTC but without a zone."""
    with _open(content, options) as readings:
        parts = [pd.DataFrame(series.values, pd.to_datetime(series.times)) for series in readings]
    return pd.concat(parts).groupby(level=0).last().reset_index(names="time")


def reported(content, **options):
    with _open(content, options) as readings:
        list(readings)
    return readings
