import pytest

from app.simulation.cable_stayed import simulate_cable_stayed
from tests.support.calls import new_bridge, ok
from tests.support.inline import client, train  # noqa: F401


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_the_described_examples_give_numbers_with_the_tutorials_model(client):  # noqa: F811
    bridge = new_bridge(client, simulate_cable_stayed(rows=1_000).readings)
    train(client, "m", kind="deflection", bridge=bridge, targets=["D"], temperatures=["T*"])
    paths = ok(client.get("http://test/openapi.json"))["paths"]
    for call, column in (("control-values", "control"), ("residual-flags", "residual")):
        body = paths[f"/v1/models/{{model}}/{call}"]["post"]["requestBody"]["content"]["application/json"]
        values = ok(client.post(f"/models/m/{call}", json=body["example"]))["columns"][column]
        assert [type(value) for value in values] == [float, float]
