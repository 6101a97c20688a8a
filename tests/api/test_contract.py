import re

from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from app.core.database import Base
from app.simulation.cable_stayed import simulate_cable_stayed
from tests.support.calls import finished, ok


def test_the_migrations_and_the_tables_agree(database):
    with database.read() as session:
        assert compare_metadata(MigrationContext.configure(session.connection()), Base.metadata) == []


def test_the_explorer_needs_no_other_host(client):
    page = client.get("http://test/docs").text
    addresses = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert len(addresses) >= 2
    for address in addresses:
        assert address.startswith("/")
        assert client.get(f"http://test{address}").status_code == 200


def test_every_operation_has_a_clean_id_and_a_typed_answer(client):
    operations = [
        op for path in ok(client.get("http://test/openapi.json"))["paths"].values() for op in path.values()
    ]
    ids = [operation["operationId"] for operation in operations]
    assert len(set(ids)) == len(ids)
    assert all(re.fullmatch(r"[a-z]+(_[a-z]+){1,3}", name) for name in ids)
    for operation in operations:
        for status, answer in operation["responses"].items():
            if status.startswith("2") and status != "204":
                assert all(content["schema"] for content in answer["content"].values()), operation[
                    "operationId"
                ]


def test_the_examples_work(client):
    document = ok(client.get("http://test/openapi.json"))

    def example(schema):
        return document["components"]["schemas"][schema]["examples"][0]

    readings = document["paths"]["/v1/bridges/{bridge}/readings"]["post"]["requestBody"]["content"][
        "application/json"
    ]["example"]
    ok(client.put("/bridges/b1", json=example("BridgeIn")))
    ok(client.post("/keys", json=example("KeyIn")))
    week = simulate_cable_stayed(rows=1_000, start="2024-02-23").readings
    ok(client.post("/bridges/b1/datasets", content=week[["T1", "T2", "D"]].to_csv()))
    ok(client.post("/bridges/b1/readings", json=readings))
    ok(client.patch("/bridges/b1/channels", json=example("ChannelPatch")))
    assert (
        finished(client, ok(client.post("/models/m1/versions", json=example("MonitorRequest"))))["status"]
        == "succeeded"
    )
    ok(client.put("/models/m1/live", json=example("LiveIn")))
    assert None not in ok(client.post("/models/m1/residual-flags", json=readings))["columns"]["flagged"]


def test_no_parameter_that_takes_one_value_lets_the_last_of_two_win(client):
    tried = 0
    for path, methods in ok(client.get("http://test/openapi.json"))["paths"].items():
        address = "http://test" + re.sub(r"\{\w+\}", "1", path)
        for method, operation in methods.items():
            in_query = [each for each in operation.get("parameters", []) if each["in"] == "query"]
            for parameter in in_query:
                name, is_list = parameter["name"], "'array'" in str(parameter["schema"])
                answer = client.request(method, address, params={name: ["1", "2"]})
                assert (f"'{name}' is given several values" in answer.text) != is_list, (path, name)
                tried += 1
    assert tried > 100
