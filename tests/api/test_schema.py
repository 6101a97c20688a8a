import subprocess
from pathlib import Path

import pytest

from app.simulation.cable_stayed import simulate_cable_stayed
from app.simulation.portfolio import simulate_portfolio
from tests.support.calls import ok, train
from tests.support.servers import ADMIN_KEY, SPANWATCH, Server

# Real names, so that generated calls get past "not found".
CONFIG = """
[parameters]
"path.bridge" = "b1"
"path.model" = "m"
"query.wait" = 0
[[operations]]
include-operation-id = ["estimate_costs", "forecast_budget"]
parameters = { "path.model" = "c" }
[[operations]]
include-operation-id = ["delete_bridge", "delete_model", "stop_watching"]
parameters = { "path.bridge" = "other", "path.model" = "other" }
[[operations]]
# A made-up address must never be called; tests/integrations and tests/notifications cover these.
include-operation-id = ["create_webhook", "patch_webhook", "create_notification", "patch_notification"]
enabled = false
"""


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_schemathesis_finds_no_500_and_no_answer_off_its_schema(kind, request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if kind == "postgresql" else ""
    with Server(
        {"SPANWATCH_DATA_DIR": str(tmp_path), "SPANWATCH_DATABASE_URL": url, "SPANWATCH_LOG_LEVEL": "error"}
    ) as server:
        client, portfolio = server.client, simulate_portfolio(bridges=40, records=80)
        ok(client.put("/bridges/b1"))
        for path, table in (("/inspections", portfolio.inspections), ("/cost-records", portfolio.records)):
            ok(client.post(path, content=table.to_csv(index=False)))
        ok(client.post("/bridges/b1/datasets", content=simulate_cable_stayed(rows=600).readings.to_csv()))
        train(client, "m", kind="deflection", bridge="b1", targets=["D"], temperatures=["T*"])
        train(client, "c", kind="cost")
        (tmp_path / "schemathesis.toml").write_text(CONFIG)
        checks = (
            "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
        )
        command = [
            Path(SPANWATCH).with_name("schemathesis"),
            "run",
            f"{server.address}/openapi.json",
            "--checks",
            checks,
        ]
        command += [
            "--header",
            f"Authorization: Bearer {ADMIN_KEY}",
            "--phases",
            "examples,fuzzing",
            "--max-examples",
            "15",
            "--seed",
            "1",
        ]
        done = subprocess.run(
            [*command, "--suppress-health-check", "all"], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout[-6_000:] + server.output[-6_000:]
