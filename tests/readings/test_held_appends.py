"""Small appends, before and after they are cut into blocks."""

import json
from datetime import timedelta
from random import Random

import numpy as np
import pandas as pd
import pytest
from sqlalchemy import func, select, text, update

from app.bridges.service import changed_since, touched_since
from app.bridges.tables import Bridge, HeldAppend, Touch
from app.core.database import now
from app.core.times import EARLIEST, LATEST
from app.durations import HOUR
from app.readings import datasets, holding, merging, spans, writer
from app.readings.service import window_means
from app.readings.store import Stored
from app.readings.tables import Block
from tests.support.calls import ok, refusal

NAMES = ("A", "B", "C")
FIRST = pd.Timestamp("2024-01-01", tz="UTC").value
HOURS = 200


@pytest.fixture
def few_slots(monkeypatch):
    monkeypatch.setattr(holding, "SLOTS", 5)
    monkeypatch.setattr(merging, "MERGE_EVERY", 3)
    monkeypatch.setattr(writer, "OPEN_BELOW", 20)


def rows_of(cells):
    """From values by (channel, hour)."""
    return [
        {"time": pd.Timestamp(FIRST + hour * HOUR, tz="UTC").isoformat()}
        | {name: cells.get((name, hour)) for name in NAMES}
        for hour in sorted({hour for _, hour in cells})
    ]


def append(client, bridge, cells):
    return ok(client.post(f"/bridges/{bridge}/readings", json=rows_of(cells)))


def assert_reads_like(session, bridge, expected, random):
    start, end = sorted(random.sample(range(HOURS + 1), 2))
    period = FIRST + start * HOUR, FIRST + end * HOUR
    whole, part = Stored.of(session, bridge, NAMES, None, None), Stored.of(session, bridge, NAMES, *period)
    ranges = {}
    for name, means in zip(NAMES, window_means(session, bridge, NAMES, *period, HOUR, {}), strict=True):
        own = sorted((FIRST + hour * HOUR, value) for (each, hour), value in expected.items() if each == name)
        assert list(zip(*whole.values(name)[:2], strict=True)) == own
        assert part.count(name)[0] == sum(period[0] <= time < period[1] for time, _ in own)
        np.testing.assert_array_equal(
            means, [expected.get((name, hour), np.nan) for hour in range(start, end)]
        )
        if own:
            ranges[name] = own[0][0], own[-1][0] + 1
    latest = {name: end - 1 for name, (_, end) in ranges.items()}
    assert spans.channel_spans(session, bridge) == ranges
    assert spans.latest_by_channel(session, [bridge])[bridge] == latest
    assert spans.latest_reading(session, bridge, ["B"]) == latest.get("B")
    earlier = (FIRST + hour * HOUR for _, hour in expected if hour < end)
    assert spans.latest_reading_before(session, bridge, None, period[1]) == max(earlier, default=None)


def assert_touches_cover(session, bridge, revision, then, expected):
    touches = touched_since(session, bridge, revision)
    first = changed_since(session, session.get_one(Bridge, bridge), revision)
    assert first == min((touch.start for touch in touches), default=LATEST)
    for (name, hour), _ in then.items() ^ expected.items():
        time = FIRST + hour * HOUR
        assert any(each.start <= time < each.end and name in (each.channels or NAMES) for each in touches)


@pytest.mark.usefixtures("few_slots")
def test_a_long_history_of_appends_reads_like_a_stack_of_dictionaries(client, database, bridge, monkeypatch):
    random, path, today = Random(0), f"/bridges/{bridge}", now()
    monkeypatch.setattr(datasets, "now", lambda: today)
    # Each write with its dataset, and the winning values at each revision.
    layers, states, clock = [], [{}], 0
    for _ in range(90):
        action = random.choices(["live", "late", "ragged", "upload", "undo"], [12, 5, 1, 2, 1])[0]
        today += timedelta(days=random.random() < 0.15)
        if action == "undo" and layers:
            undone = random.choice(layers[-8:])[0]
            ok(client.delete(f"{path}/datasets/{undone}"))
            layers = [layer for layer in layers if layer[0] != undone]
        else:
            first = clock if action == "live" else max(clock - random.choice([1, 2, 5, 60]), 0)
            hours = range(first, first + random.choice([1, 1, 1, 3]))
            names = NAMES if random.random() < 0.7 else random.sample(NAMES, random.randint(1, 2))
            cells = {(name, hour): random.choice([1.5, random.random()]) for name in names for hour in hours}
            if action == "ragged":
                cells["A", hours.stop] = 7.0
            clock = max(clock, hours.stop)
            if action == "upload":
                content = json.dumps(rows_of(cells)) + " " * len(states)
                written = ok(client.post(f"{path}/datasets", content=content))
            else:
                written = append(client, bridge, cells)
                days = ok(client.get(f"{path}/datasets", params={"kind": "appends"}))["items"]
                written["id"] = days[-1]["id"]
            assert written["replaced"] == sum(states[-1].get(key, new) != new for key, new in cells.items())
            layers.append((written["id"], cells))
        states.append({key: value for _, cells in layers for key, value in cells.items()})
        with database.read() as session:
            assert_reads_like(session, bridge, states[-1], random)
            revision = max(len(states) - random.choice([1, 2, 4, 9, 30]), 0)
            assert_touches_cover(session, bridge, revision, states[revision], states[-1])


@pytest.mark.usefixtures("few_slots")
def test_a_cut_leaves_few_rows_and_a_scorer_that_kept_up_its_place(client, database, bridge):
    for hour in range(11):
        append(client, bridge, {(name, hour): 1.5 for name in NAMES})
    with database.read() as session:
        counts = [
            session.scalar(select(func.count()).where(table.bridge == bridge))
            for table in (Block, Touch, HeldAppend)
        ]
        assert counts == [len(NAMES), 2, 5]
        assert changed_since(session, session.get_one(Bridge, bridge), 10) == FIRST + 10 * HOUR


@pytest.mark.usefixtures("few_slots")
def test_a_snapshot_keeps_its_values_across_a_cut(client, database, bridge):
    for hour in range(5):
        append(client, bridge, {("A", hour): hour})
    with database.read() as session:
        session.execute(text("SELECT count(*) FROM bridges"))
        append(client, bridge, {("A", 0): 9})
        assert list(Stored.of(session, bridge, ["A"], None, None).values("A").values) == [0, 1, 2, 3, 4]


@pytest.mark.usefixtures("few_slots")
def test_who_is_behind_the_swept_touches_must_look_at_everything(client, database, bridge):
    for hour in range(16):
        append(client, bridge, {("A", hour): 1})
    with database.write() as session:
        old = update(Touch).where(Touch.bridge == bridge, Touch.revision <= 10)
        session.execute(old.values(at=now() - 2 * datasets.TOUCHES_KEPT))
    datasets.sweep(database)
    with database.read() as session:
        firsts = [changed_since(session, session.get_one(Bridge, bridge), seen) for seen in (0, 9, 10, 16)]
        assert firsts == [EARLIEST, EARLIEST, FIRST + 10 * HOUR, LATEST]
        assert session.scalar(select(func.count()).where(Touch.bridge == bridge)) == 2


def test_a_file_sent_again_knows_of_held_values_that_cover_it(client, bridge):
    content = json.dumps(rows_of({("A", 0): 1, ("A", 1): 2}))
    ok(client.post(f"/bridges/{bridge}/datasets", content=content), 201)
    append(client, bridge, {("A", 1): 5})
    assert ok(client.post(f"/bridges/{bridge}/datasets", content=content), 200)["covered"] == 1


@pytest.mark.usefixtures("few_slots")
def test_a_refused_append_takes_its_cut_back_with_it(client, bridge):
    path = f"/bridges/{bridge}"
    append(client, bridge, {("A", 0): 0})
    ok(client.put(f"{path}/derived-channels/B", json={"formula": "2 * A"}))
    for hour in range(1, 6):
        refusal(client.post(f"{path}/readings", json=rows_of({("A", 0): 9, ("B", 0): 9})), 409)
        append(client, bridge, {("A", hour): hour})
    columns = ok(client.get(f"{path}/readings"))["columns"]
    assert (columns["A"], columns["B"]) == ([0, 1, 2, 3, 4, 5], [0, 2, 4, 6, 8, 10])
