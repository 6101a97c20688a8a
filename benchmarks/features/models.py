"""Training monitoring models, asking them, and modal analysis."""

import json
from functools import partial
from itertools import count

from app.simulation.arch import ambient_frame, simulate_ambient, simulate_arch
from benchmarks.features.uploads import STREAMED, logged
from benchmarks.harness import getting, posting
from tests.support.calls import as_table, finished, new_bridge, ok, train

_NETWORK_ROWS = (1_008, 5_256, 52_560)
_POSTED_ROWS = (1, 1_000, 10_000)


def deflection(server, size, seed):
    client, readings = server.client, logged(seed, STREAMED[size])
    request = {"kind": "deflection", "targets": ["D"], "temperatures": ["T*"]}
    bridge = new_bridge(client, readings)
    for method in ("auto", "mlr"):
        training = partial(train, client, method, **request, bridge=bridge, method=method)
        yield f"Train deflection on rows: `{method}`", STREAMED, training
    shorter = new_bridge(client, logged(seed, _NETWORK_ROWS[size]))
    for method in ("bpnn", "lstm", "nlstm"):
        fixed = {"bridge": shorter, "method": method, "options": {"epochs": 2}}
        yield (
            f"Train two epochs on rows: `{method}`",
            _NETWORK_ROWS,
            partial(train, client, method, **request, **fixed),
        )

    whole = {"start": readings.index[0].isoformat(), "format": "csv"}
    for part in ("control-values", "residual-flags"):
        yield f"`{part}` as CSV, `auto`", STREAMED, getting(client, f"/models/auto/{part}", **whole)
    body = json.dumps(as_table(logged(seed + 1, _POSTED_ROWS[size])))
    for part in ("control-values", "residual-flags"):
        yield (
            f"`{part}` for posted rows, `auto`",
            _POSTED_ROWS,
            posting(client, f"/models/auto/{part}", body),
        )
    some = (10, 100, 1_000)
    # Past the first rows, which have no window to predict from.
    period = {"start": readings.index[100].isoformat(), "end": readings.index[100 + some[size]].isoformat()}
    yield "`control-values`, `nlstm`", some, getting(client, "/models/nlstm/control-values", **period)

    rows = count(1)

    def append_and_ask():
        row = readings[-1:].shift(next(rows), freq="10min")
        ok(client.post(f"/bridges/{bridge}/readings", json=as_table(row)))
        ok(client.get("/models/auto/residual-flags", params={"start": row.index[0].isoformat()}))

    yield "Append a row and get its flag, after rows", STREAMED, append_and_ask
    yield "A bridge's status, with rows", STREAMED, getting(client, f"/bridges/{bridge}/status")
    yield "Deflection report, on rows", STREAMED, getting(client, "/models/auto/versions/1/report")


def frequency(server, size, seed):
    client, hours = server.client, (1_440, 8_760, 87_600)
    readings = simulate_arch(seed, days=hours[size] // 24, start="2015-01-01").readings
    request = {"kind": "frequency", "targets": ["f?"], "temperatures": ["T*"], "traffic": ["R*"]}
    request["bridge"] = new_bridge(client, readings)
    whole = readings.index[0].isoformat()
    for method in ("auto", "lasso"):
        yield (
            f"Train four modes on hours: `{method}`",
            hours,
            partial(train, client, method, **request, method=method),
        )
        asking = getting(client, f"/models/{method}/residual-flags", start=whole, format="csv")
        yield f"`residual-flags` of four modes as CSV, `{method}`", hours, asking
    yield "Frequency report, on hours", hours, getting(client, "/models/auto/versions/1/report")

    windows, names = (3, 144, 1_440), count()
    record = ambient_frame(
        simulate_ambient(sample_rate_hz=20, minutes=10 * windows[size], seed=seed), 20, "2024"
    )
    path = f"/bridges/{new_bridge(client, record)}/modal-analyses"

    def analyse():
        job = ok(client.put(f"{path}/m{next(names)}", json={"channels": ["A?"], "band_hz": [0.5, 5]}))
        assert finished(client, job)["status"] == "succeeded"

    yield "Modal analysis of windows, 4 channels at 20 Hz", windows, analyse
    yield "Its modes, after windows", windows, getting(client, f"{path}/m0")
    yield "A stabilisation diagram, after windows", windows, getting(client, f"{path}/m0/stabilisation")
