import json

import numpy as np
import pytest
from hypothesis import HealthCheck, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from app.readings import codec, holding, merging, store, writer
from tests.support.calls import new_bridge, ok

FINITE = st.floats(allow_nan=False, allow_infinity=False)
VALUES = st.one_of(
    st.lists(FINITE, min_size=1),
    st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), min_size=1),
    st.lists(st.builds(round, st.floats(-1e4, 1e4), st.integers(0, 6)), min_size=1, max_size=200),
)


@given(VALUES, st.data())
def test_a_block_gives_back_what_it_was_given(values, data):
    times = sorted(
        data.draw(st.lists(st.integers(-(2**62), 2**62), min_size=len(values), max_size=len(values)))
    )
    decoded = codec.decode(codec.encode(codec.Decoded(np.array(times), np.array(values))))
    assert (decoded.times.tolist(), decoded.values.tolist()) == (times, values)


@pytest.mark.parametrize("count", [1, 2])
def test_a_block_without_steps_keeps_its_length(count):
    decoded = codec.decode(codec.encode(codec.Decoded(np.arange(count), np.full(count, np.pi))))
    assert (decoded.times.tolist(), decoded.values.tolist()) == (list(range(count)), [np.pi] * count)


def test_a_loggers_values_take_about_a_byte_each():
    values = (20 + np.random.default_rng(0).normal(0, 0.05, 30_000).cumsum()).round(2)
    assert len(codec.encode(codec.Decoded(np.arange(30_000) * 10**9, values))) < 30_000


ROWS = st.dictionaries(st.integers(0, 59), st.integers(0, 5), min_size=1, max_size=25)
STEPS = st.lists(
    st.tuples(st.sampled_from(["upload", "upload", "append", "delete"]), ROWS), min_size=5, max_size=25
)


@pytest.fixture
def tiny_blocks(monkeypatch):
    monkeypatch.setattr(writer, "BLOCK_VALUES", 12)
    monkeypatch.setattr(writer, "OPEN_BELOW", 10)
    monkeypatch.setattr(writer, "_VALUES_WORTH_A_SUMMARY", 2)
    monkeypatch.setattr(holding, "SLOTS", 3)
    monkeypatch.setattr(merging, "MERGE_EVERY", 2)
    monkeypatch.setattr(store, "_PIECE_VALUES", 9)


@hypothesis_settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(steps=STEPS)
def test_any_history_of_writes_and_undos_reads_like_a_stack_of_dictionaries(client, tiny_blocks, steps):
    path, layers = f"/bridges/{new_bridge(client)}", []

    def expected():
        return {minute: value for _, rows in layers for minute, value in rows.items()}

    for number, (action, rows) in enumerate(steps):
        undoable = [layer for layer in layers if layer[0]]
        if action == "delete" and undoable:
            layers.remove(layer := undoable[len(rows) % len(undoable)])
            ok(client.delete(f"{path}/datasets/{layer[0]}"))
        else:
            # The padding makes each file's bytes its own.
            body = (
                json.dumps([{"time": f"2024-01-01T00:{m:02}Z", "T": v} for m, v in rows.items()])
                + " " * number
            )
            written = ok(
                client.post(f"{path}/{'readings' if action == 'append' else 'datasets'}", content=body)
            )
            assert written["replaced"] == sum(
                expected().get(minute, value) != value for minute, value in rows.items()
            )
            layers.append((written.get("id"), rows))
        stored = ok(client.get(f"{path}/readings"))["columns"]
        assert list(zip((int(t[14:16]) for t in stored["time"]), stored.get("T", []), strict=True)) == sorted(
            expected().items()
        )
    if expected():
        windows = ok(client.get(f"{path}/readings", params={"every": "10min", "stat": "max"}))["columns"]
        for time, most in zip(windows["time"], windows["T"], strict=True):
            assert most == max(
                (v for minute, v in expected().items() if minute // 10 == int(time[14])), default=None
            )
        assert ok(client.get(f"{path}/channels"))["items"][0]["count"] == len(expected())
