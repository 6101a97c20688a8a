"""The scorer and the sender run when a test says so, on a clock that it can move."""

import asyncio
from datetime import timedelta

import pytest
from sqlalchemy import select

from app.alarms.scoring import Scorer
from app.notifications.sender import Notifications
from app.notifications.tables import Notice, Notification
from tests.support.calls import ok
from tests.support.inline import client  # noqa: F401
from tests.support.mail import mail_server, mail_url
from tests.support.servers import free_port


@pytest.fixture
def notify(client):  # noqa: F811
    """Makes a notification, and gives its path."""
    paths = []

    def make(url, **fields):
        made = ok(client.post("/notifications", json={"url": url} | fields), 201)
        paths.append(f"/notifications/{made['id']}")
        return paths[-1]

    yield make
    for path in paths:
        ok(client.delete(path))


@pytest.fixture
def inbox():
    with mail_server(port := free_port()) as mails:
        mails.url = mail_url(port)
        yield mails


@pytest.fixture
def run(database, settings):
    """Lets minutes pass for the sender, then scores and sends what is due, as new processes would."""

    def run(minutes=0):
        with database.write() as session:
            for table, names in ((Notice, ("due_at", "told_at")), (Notification, ("next_try_at",))):
                for row in session.scalars(select(table)):
                    for name in filter(vars(row).get, names):
                        setattr(row, name, getattr(row, name) - timedelta(minutes=minutes))
        while Scorer(database).score_due():
            pass
        outbox = Notifications(database, settings)
        while due := outbox.take_due():
            for notification in due:
                asyncio.run(outbox.deliver(notification))

    return run
