"""Every route, with no key, each role, and a key scoped to another bridge."""

import re

import pytest

from app.simulation.cable_stayed import simulate_cable_stayed
from tests.support.calls import alarms_of, new_bridge, ok, train

ADMIN_ONLY = ("/keys", "/webhooks", "/notifications", "/audit", "/retention")
UPLOADS = {"upload_dataset", "append_readings", "import_cost_records", "import_inspections"}
PREDICTIONS = {"compute_control_values", "compute_residual_flags", "estimate_costs", "forecast_budget"}
BODIES = {
    "record_event": {"kind": "works", "start": "2024-01-01T00:00Z"},
    "correct_event": {"kind": "works", "start": "2024-01-01T00:00Z"},
    "patch_bridge": {},
    "patch_channels": {"name": "D"},
    "put_modal_analysis": {"channels": ["D"], "band_hz": [1, 2]},
    "put_derived_channel": {"formula": "2 * D"},
    "preview_formula": {"formula": "2 * D"},
    "put_bridge_retention": {"raw_readings": "90d"},
    "set_live_version": {"version": 1},
    "put_schedule": {"every": "1d"},
}
QUERIES = {"get_spectrum": {"channel": "D"}, "get_relation": {"x": "T1", "y": "D"}}


@pytest.fixture(scope="module")
def secret(client):
    """A bridge with one of everything, all named or numbered so that the walk reaches it."""
    ok(client.put("/bridges/secret"))
    ok(client.post("/bridges/secret/datasets", content=simulate_cable_stayed(rows=600).readings.to_csv()))
    request = {"kind": "deflection", "bridge": "secret", "targets": ["D"], "temperatures": ["T*"]}
    train(client, "secret", **request)
    ok(client.post("/bridges/secret/events", json=BODIES["record_event"]))
    assert alarms_of(client, "secret", "stale")[0]["id"] == 1
    return request


def walk(client, secret, key):
    for path, methods in ok(client.get("http://test/openapi.json"))["paths"].items():
        address = re.sub(
            r"\{\w+\}", "1", re.sub(r"\{(bridge|model)\}", "secret", path.replace("{part}", "years"))
        )
        for method, operation in methods.items():
            name = operation["operationId"]
            if path.startswith("/v1"):
                sent = {
                    "json": (BODIES | {"train_version": secret}).get(name, {}),
                    "params": QUERIES.get(name),
                }
                yield (
                    name,
                    method,
                    path,
                    client.request(
                        method, address.removeprefix("/v1"), headers={"Authorization": key}, **sent
                    ),
                )


def key_for(client, role, **more):
    return "Bearer " + ok(client.post("/keys", json={"name": role, "role": role} | more))["key"]


def test_without_a_key_every_route_refuses(client, secret):
    statuses = [response.status_code for *_, response in walk(client, secret, "")]
    assert (set(statuses), len(statuses) > 70) == ({401}, True)


def test_a_key_scoped_to_another_bridge_sees_and_changes_nothing(client, secret):
    before = ok(client.get("/changes?limit=10000"))
    for name, method, path, response in walk(
        client, secret, key_for(client, "engineer", bridges=[new_bridge(client)])
    ):
        if response.is_success:
            assert (method, "{" in path, "secret" in response.text) == ("get", False, False), name
        else:
            assert response.status_code in (403, 404, 422), name
    assert ok(client.get("/changes?limit=10000")) == before


@pytest.mark.parametrize("role", ["read", "ingest", "engineer", "admin"])
def test_each_role_is_forbidden_exactly_what_is_not_its_own(client, secret, role):
    # The last two really delete things, so they come last.
    for name, method, path, response in walk(client, secret, key_for(client, role)):
        is_for_admins = path.removeprefix("/v1").startswith(ADMIN_ONLY)
        allowed = {
            "read": not is_for_admins and (method == "get" or name in PREDICTIONS),
            "ingest": name in UPLOADS or name == "get_caller",
            "engineer": not is_for_admins,
            "admin": True,
        }
        assert (response.status_code != 403) == allowed[role], name
        assert response.status_code < 500, name
