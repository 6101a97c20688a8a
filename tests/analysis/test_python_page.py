import re
from pathlib import Path

import pandas as pd
import pytest

from app.analysis.core.grid import Grid


def test_the_manuals_cells_find_the_drop_and_the_modes(capsys):
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
    exec("\n".join(re.findall(r"(?s)```python\n(.*?)```", page)), {})
    printed = capsys.readouterr().out
    assert "20 thermometers" in printed
    assert re.findall(r"step of -1[456] on (\S+)", printed) == ["2024-02-14"]
    assert "1.9, 2.7, 3.5] Hz" in printed


def test_a_frame_in_any_zone_and_order_gives_means_on_even_windows():
    times = pd.to_datetime(["2024-03-01 05:44", "2024-03-01 08:00", "2024-03-01 05:31"]).tz_localize(
        "Asia/Kolkata"
    )
    grid = Grid.from_frame(pd.DataFrame({"D": [1, 7, 2]}, times), "1h")
    assert grid.start == pd.Timestamp("2024-03-01T00:00Z").value
    assert grid.columns["D"] == pytest.approx([1.5, float("nan"), 7], nan_ok=True)
