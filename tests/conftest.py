import os
import shutil
from contextlib import asynccontextmanager

import pytest
from fastapi.testclient import TestClient
from hypothesis import settings as hypothesis_settings

from app.core import schema
from app.core.database import Database
from app.main import create_app
from app.settings import Settings
from tests.support.background import working_in_threads
from tests.support.browser import chromium
from tests.support.calls import SHARED_DATA, new_bridge
from tests.support.servers import (
    ADMIN_KEY,
    AUTHORIZATION,
    MOSQUITTO,
    PGBOUNCER,
    Mosquitto,
    PgBouncer,
    Postgres,
    Redis,
    postgres_programs,
)

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


def _need(is_installed, package):
    if not is_installed:
        (pytest.fail if os.environ.get("REQUIRE_SERVERS") else pytest.skip)(f"{package} is not installed")


@pytest.fixture(scope="session")
def postgres():
    _need(postgres_programs(), "postgresql")
    with Postgres("fsync=off") as server:
        yield server


@pytest.fixture
def redis():
    _need(shutil.which("redis-server"), "redis-server")
    with Redis() as server:
        yield server


@pytest.fixture
def pgbouncer(postgres):
    _need(PGBOUNCER, "pgbouncer")
    with PgBouncer(postgres) as server:
        yield server


@pytest.fixture
def mosquitto():
    _need(MOSQUITTO, "mosquitto")
    with Mosquitto() as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    _need(shutil.which("chromium"), "chromium")
    with chromium() as context:
        yield context


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the real measurements are not in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def settings(request, tmp_path_factory):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
    folder = tmp_path_factory.mktemp("data")
    return Settings(
        data_dir=folder,
        database_url=url,
        redis_url=None,
        admin_key=ADMIN_KEY,
        job_threads=1,
        webhooks_allow_private=True,
    )


@pytest.fixture(scope="module")
def database(settings):
    database = Database(settings.database)
    schema.migrate(database)
    yield database
    database.engine.dispose()


@pytest.fixture(scope="module")
def client(settings, database):
    @asynccontextmanager
    async def lifespan(_app):
        with working_in_threads(settings, database):
            yield

    app = create_app(settings, database, lifespan)
    with TestClient(app, base_url="http://test/v1", headers=AUTHORIZATION) as client:
        yield client


@pytest.fixture
def bridge(client):
    return new_bridge(client, timezone="UTC")
