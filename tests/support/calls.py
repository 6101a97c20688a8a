"""Steps that many tests and benchmarks take."""

import io
import secrets
from pathlib import Path

import pandas as pd

from tests.support.servers import wait_until

SHARED_DATA = Path(__file__).parents[3] / "shared" / "data"
NIBELUNGEN = {
    "kind": "deflection",
    "targets": ["*445LVU*", "*423NU_*", "*467NU_*", "*080DU*"],
    "temperatures": ["*TU_*", "*TI_*", "*NUT_*", "*TA_*"],
}


def ok(response, status=None):
    assert response.status_code == status if status else response.is_success, response.text
    return response.json() if response.content else None


def refusal(response, status=422):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    return response.json()["detail"]


def new_bridge(client, readings=None, **fields):
    bridge = f"b{secrets.token_hex(4)}"
    ok(client.put(f"/bridges/{bridge}", json=fields), 201)
    if readings is not None:
        content = readings.to_parquet() if isinstance(readings, pd.DataFrame) else readings
        ok(client.post(f"/bridges/{bridge}/datasets", content=content), 201)
    return bridge


def send_table(client, path, table):
    return ok(client.post(path, content=table.to_csv(index=False)))


def finished(client, job):
    return ok(client.get(f"/jobs/{job['id']}", params={"wait": 590}))


def train(client, model, **request):
    """The new version."""
    job = ok(client.post(f"/models/{model}/versions", json=request), 202)
    while job["status"] in ("queued", "running"):
        job = finished(client, job)
    assert job["status"] == "succeeded", job
    return ok(client.get(f"/models/{model}/versions/{job['result']['version']}"))


def forecast(client, model, **request):
    job = finished(client, ok(client.post(f"/models/{model}/budget-forecasts", json=request)))
    assert job["status"] == "succeeded", job
    return job["result"]


def frame(client, path, **query):
    response = client.get(path, params=query | {"format": "parquet"})
    assert response.is_success, response.text
    return pd.read_parquet(io.BytesIO(response.content))


def series(client, bridge, channel, **query):
    return frame(client, f"/bridges/{bridge}/readings", channel=channel, **query).set_index("time")[channel]


def define(client, bridge, name, formula, **more):
    return ok(client.put(f"/bridges/{bridge}/derived-channels/{name}", json={"formula": formula} | more))


def as_table(readings):
    """A frame with a time index as the API's JSON table."""
    columns = {
        name: [None if pd.isna(value) else value for value in column] for name, column in readings.items()
    }
    return {"columns": {"time": [time.isoformat() for time in readings.index]} | columns}


def wait_for_scoring(client, **waiting):
    wait_until(
        lambda: "spanwatch_bridges_waiting 0.0" in client.get("/metrics").text, what="scoring", **waiting
    )


def alarms_of(client, bridge, kind):
    """Once everything that was sent has been judged."""
    wait_for_scoring(client)
    return ok(client.get("/alarms", params={"bridge": bridge, "kind": kind}))["items"]
