from datetime import datetime

import pandas as pd
import pytest
from sqlalchemy import select

from app.notifications import monthly
from app.notifications.tables import Notice
from tests.support.calls import new_bridge, ok, refusal
from tests.support.mail import mail_server, mail_url, text_of
from tests.support.servers import free_port

# The last month that has ended in every zone.
MONTH = (pd.Timestamp.now("UTC").tz_localize(None) - pd.Timedelta(days=1)).to_period("M") - 1
READINGS = "time,D\n" + "".join(f"{MONTH}-{day:02}T12:00Z,{day}\n" for day in range(1, 28))


@pytest.fixture
def at(monkeypatch):
    """Gives what an action does at another time."""

    def at(time, action):
        with monkeypatch.context() as patch:
            patch.setattr(monthly, "now", lambda: pd.Timestamp(time, tz="UTC").to_pydatetime())
            return action()

    return at


@pytest.fixture
def subscribe(at, notify):
    """Makes a notification in the middle of a past month, after which the service was stopped."""
    return lambda url, month=MONTH, **fields: at(f"{month}-15", lambda: notify(url, kinds=[], **fields))


@pytest.fixture
def mill(client):
    return new_bridge(client, READINGS, name="Mill <Bridge>", timezone="Europe/Berlin")


def of_month(inbox, month=MONTH):
    return [mail for mail in inbox if mail["Subject"].endswith(month.strftime("%B %Y"))]


def test_each_month_is_sent_once_with_its_verdict_and_page(client, subscribe, inbox, mill, run):
    path = subscribe(inbox.url, MONTH - 1, bridges=[mill], monthly_report="bridges")
    run()
    for fields in (
        {"monthly_report": None},
        {"monthly_report": "bridges"},
        {"is_enabled": False},
        {"is_enabled": True},
    ):
        ok(client.patch(path, json=fields))
        run()
    assert (len(of_month(inbox, MONTH - 1)), len(of_month(inbox))) == (1, 1)
    (mail,), report = of_month(inbox), f"/bridges/{mill}/report?month={MONTH}"
    assert mail["Subject"].startswith("Mill <Bridge>: report for")
    assert text_of(mail).startswith(ok(client.get(f"{report}&format=json"))["headline"])
    assert text_of(mail).endswith(f"http://test/#/bridges/{mill}")
    (page,) = mail.iter_attachments()
    assert (page.get_filename(), page.get_content_type()) == (f"{MONTH}-{mill}.html", "text/html")
    assert page.get_payload(decode=True) == client.get(report).content


def test_reports_are_due_in_the_morning_on_each_bridges_clock(client, database, subscribe, at):
    zones = {
        "Pacific/Kiritimati": "2024-03-31T16:00Z",
        "Europe/Berlin": "2024-04-01T04:00Z",
        "-10:00": "2024-04-01T16:00Z",
    }
    mornings = {new_bridge(client, timezone=zone): datetime.fromisoformat(due) for zone, due in zones.items()}

    def queued(kind, time):
        own = int(
            subscribe(mail_url(25), "2024-03", bridges=list(mornings), monthly_report=kind).rpartition("/")[2]
        )
        with database.write(commit=False) as session:
            at(time, lambda: monthly.queue(session, own))
            notices = session.scalars(select(Notice).filter_by(notification_id=own, month="2024-03"))
            return {each.bridge: each.due_at for each in notices}

    assert queued("bridges", "2024-03-31T09:59") == {}
    assert queued("bridges", "2024-03-31T10:00") == mornings
    assert queued("portfolio", "2024-03-31T10:00") == {None: max(mornings.values())}


def test_a_portfolio_report_covers_only_its_bridges_and_outlasts_an_outage(client, subscribe, mill, run):
    new_bridge(client, READINGS, name="Another owner's")
    subscribe(mail_url(port := free_port()), bridges=[mill], monthly_report="portfolio")
    run()
    with mail_server(port) as inbox:
        run(1)
        run(1)
    ((page,),) = (mail.iter_attachments() for mail in of_month(inbox))
    content = page.get_payload(decode=True)
    assert (b"Mill &lt;Bridge&gt;" in content, b"Another owner" in content) == (True, False)


def test_a_page_that_is_too_large_leaves_the_verdict_and_the_link(subscribe, mill, run):
    subscribe(mail_url(port := free_port()), bridges=[mill], monthly_report="bridges")
    with mail_server(port, data_size_limit=3_000) as inbox:
        run()
        run(1)
    (mail,) = of_month(inbox)
    assert (list(mail.iter_attachments()), "did not take the report" in text_of(mail)) == ([], True)


def test_a_report_that_cannot_be_written_is_owned_up_to(subscribe, inbox, mill, run, monkeypatch):
    monkeypatch.setattr("app.period_reports.service.MOST_BRIDGES", 0)
    subscribe(inbox.url, bridges=[mill], monthly_report="portfolio")
    run()
    assert "could not be written. A report covers at most" in text_of(*of_month(inbox))


def test_a_pager_takes_no_reports(client):
    body = {"url": "pagerduty://routing@key", "monthly_report": "portfolio", "is_enabled": False}
    assert "would page someone" in refusal(client.post("/notifications", json=body))
