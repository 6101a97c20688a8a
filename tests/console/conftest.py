"""One server for all of the console's tests, and one browser for each file."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import watched_page
from tests.support.servers import ADMIN_KEY, Server

expect.set_options(timeout=40_000)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    environment = {
        "SPANWATCH_DATA_DIR": str(tmp_path_factory.mktemp("console")),
        "SPANWATCH_WEBHOOKS_ALLOW_PRIVATE": "true",
    }
    with Server(environment) as server:
        yield server


@pytest.fixture
def page(browser, server):
    """Signed in as an admin."""
    with watched_page(browser, server.address, ADMIN_KEY) as page:
        yield page
