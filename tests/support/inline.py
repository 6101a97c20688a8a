"""An API with no processes beside it. The test runs jobs and scoring itself, when it chooses."""

import pytest
from fastapi.testclient import TestClient

from app.alarms.scoring import Scorer
from app.jobs import leases
from app.main import create_app
from app.vibration.scheduling import schedule_analyses
from tests.support.calls import ok
from tests.support.servers import AUTHORIZATION
from workers.child import work

# For a test in which the database has no part that another doesn't cover.
only_sqlite = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)


@pytest.fixture(scope="module")
def client(settings, database):
    with TestClient(
        create_app(settings, database), base_url="http://test/v1", headers=AUTHORIZATION
    ) as client:
        yield client


def run_jobs(client, job=None):
    """All that wait. Gives the result of `job`."""
    database = client.app.state.database
    schedule_analyses(database)
    while lease := leases.claim_next(database, 600):
        work(lease)
    if job:
        ended = ok(client.get(f"/jobs/{job['id']}"))
        assert ended["status"] == "succeeded", ended
        return ended["result"]
    return None


def train(client, model, **request):
    return run_jobs(client, ok(client.post(f"/models/{model}/versions", json=request)))["version"]


def alarms_of(client, bridge, kind):
    scorer = Scorer(client.app.state.database)
    while scorer.score_due():
        pass
    return ok(client.get("/alarms", params={"bridge": bridge, "kind": kind}))["items"]
