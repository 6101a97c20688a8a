import pytest

from app.kinds.registry import KINDS
from tests.support.calls import ok

NETWORK_OPTIONS = {
    "recipe",
    "budget_seconds",
    "search",
    "layers",
    "units",
    "window",
    "epochs",
    "batch_size",
    "learning_rate",
}
MONITOR_OPTIONS = {"recipe", "rule", "false_flag_rate", "test_share", "compare", "ablation"}


def test_the_methods_are_listed_with_their_own_options(client):
    kinds = {each["kind"]: each for each in ok(client.get("/methods"))["items"]}
    methods = {kind: {method["name"]: method for method in each["methods"]} for kind, each in kinds.items()}
    assert {kind: list(own) for kind, own in methods.items()} == {
        "deflection": ["auto", "mlr", "bpnn", "lstm", "nlstm"],
        "frequency": ["auto", "lasso"],
        "cost": ["auto", "ann", "cnn", "quadratic"],
    }
    assert all(method["summary"] for own in methods.values() for method in own.values())
    assert kinds["frequency"]["options"]["properties"].keys() == MONITOR_OPTIONS
    assert methods["deflection"]["lstm"]["options"]["properties"].keys() == NETWORK_OPTIONS
    assert methods["deflection"]["mlr"]["options"]["properties"] == {}
    assert methods["cost"]["cnn"]["options"]["properties"]["steps"]["default"] == 300


@pytest.mark.parametrize("kind", ["deflection", "frequency"])
def test_a_request_takes_any_methods_options_in_one_flat_object(kind):
    body = {"kind": kind, "bridge": "b", "targets": ["D"], "temperatures": ["T"], "options": {"epochs": 3}}
    stored = KINDS[kind].request.model_validate(body).model_dump()["options"]
    assert stored.keys() == MONITOR_OPTIONS | NETWORK_OPTIONS
    assert (stored["epochs"], stored["window"], stored["rule"]) == (3, 30, "calibrated")
