import asyncio

import pandas as pd
import pytest
from pydantic import HttpUrl

from app.alarms.scoring import Scorer
from app.notifications.sender import Notifications
from tests.support.calls import new_bridge, ok, refusal
from tests.support.mail import mail_server, mail_url, text_of
from tests.support.receiver import receiving
from tests.support.servers import free_port

START = pd.Timestamp("2024-07-01T10:00Z")


class Deck:
    """A bridge whose channels warn beyond 10 mm, and are critical beyond 20."""

    def __init__(self, client, name="Mill Bridge"):
        self.client, self.rows = client, 0
        self.id = new_bridge(client, name=name, timezone="Europe/Berlin", in_service=False)
        self.read(D1=0, D2=0)
        for channel in ("D1", "D2"):
            limits = {"name": channel, "unit": "mm", "warning": {"high": 10}, "alarm": {"high": 20}}
            ok(client.patch(f"/bridges/{self.id}/channels", json=limits))

    def read(self, rows=1, **values):
        times = [START + pd.Timedelta(minutes=10 * (self.rows + row)) for row in range(rows)]
        self.rows += rows
        ok(
            self.client.post(
                f"/bridges/{self.id}/readings", json=[{"time": str(at)} | values for at in times]
            )
        )

    @property
    def incident(self):
        return ok(self.client.get("/incidents", params={"bridge": self.id}))["items"][-1]["id"]

    def answer(self, how, **fields):
        ok(self.client.post(f"/alarms/{how}", json={"incidents": [self.incident]} | fields))


@pytest.fixture
def deck(client):
    return Deck(client)


def labels(inbox):
    return [subject.partition(":")[0] for subject in inbox.subjects]


def test_an_incident_is_told_once_then_when_critical_and_when_over(client, notify, inbox, deck, run):
    path = notify(inbox.url)
    for values in ({"D1": 12, "D2": 0}, {"D1": 13, "D2": 11}, {"D1": 25, "D2": 11}, {"D1": 26, "D2": 30}):
        deck.read(**values)
        run()
    deck.read(rows=8, D1=0, D2=0)
    run(minutes=600)
    assert inbox.subjects == [
        "Warning: Mill Bridge, D1 passed its limit",
        "Now critical: Mill Bridge, D1 passed its limit (and 1 more)",
        "Over: Mill Bridge, D1 passed its limit (and 1 more)",
    ]
    first = text_of(inbox[0])
    assert "D1 read 12 mm, above its warning limit of 10" in first
    assert "began at 1 Jul 2024, 12:10 CEST" in first
    assert first.endswith(f"http://test/#/incidents/{deck.incident}")
    assert text_of(inbox[2]).startswith("It ended at 1 Jul 2024, 1")
    tries = ok(client.get(f"{path}/deliveries"))["items"]
    assert [(each["type"], each["incident"], each["error"]) for each in tries] == [
        (type, deck.incident, None) for type in ("opened", "escalated", "ended")
    ]


def test_each_recipient_hears_only_of_its_bridges_severity_and_kinds(client, notify, inbox, deck, run):
    other = Deck(client, "Other")
    choices = {
        "all": {},
        "own": {"bridges": [deck.id]},
        "critical": {"severity": "critical"},
        "sensors": {"kinds": ["sensor"]},
        "off": {"is_enabled": False},
    }
    paths = {name: notify(inbox.url.replace("duty", name), **fields) for name, fields in choices.items()}
    deck.read(D1=12)
    other.read(D1=22)
    run()
    ok(client.patch(paths["off"], json={"is_enabled": True}))
    run()
    assert sorted((mail.recipients[0].partition("@")[0], mail["Subject"][:14]) for mail in inbox) == [
        ("all", "Critical: Othe"),
        ("all", "Warning: Mill "),
        ("critical", "Critical: Othe"),
        ("own", "Warning: Mill "),
    ]
    assert "no bridge 'typo'" in refusal(client.patch(paths["own"], json={"bridges": ["typo"]}))


@pytest.mark.parametrize("answer", ["acknowledge", "shelve"])
def test_reminders_come_until_someone_answers(notify, inbox, deck, run, answer):
    notify(inbox.url, remind_every="30min")
    deck.read(D1=12)
    counts = []
    for minutes in (0, 29, 2, 29, 600):
        run(minutes)
        counts.append(len(inbox))
    assert counts == [1, 1, 2, 2, 3]
    assert labels(inbox)[1] == "Not yet acknowledged (warning)"
    deck.answer(answer)
    run(600)
    assert len(inbox) == 3


def test_a_second_recipient_hears_only_of_what_nobody_acknowledged(client, notify, inbox, deck, run):
    notify(mail_url(free_port()))  # The first one's server is down.
    notify(inbox.url, unacknowledged_for="20min")
    answered, passing = Deck(client, "Answered"), Deck(client, "Passing")
    for each in (deck, answered, passing):
        each.read(D1=12)
    run()
    answered.answer("acknowledge")
    passing.read(rows=8, D1=0)
    run(19)
    assert inbox == []
    run(2)
    deck.answer("resolve", cause="Jacking", note="Planned")
    run()
    assert inbox.subjects == [
        f"{label}: Mill Bridge, D1 passed its limit"
        for label in ("Not yet acknowledged (warning)", "Resolved")
    ]
    assert "Cause: Jacking. Note: Planned." in text_of(inbox[1])


def test_nothing_is_lost_while_the_server_is_down_and_nothing_is_out_of_date(client, notify, deck, run):
    path, passing = notify(mail_url(port := free_port())), Deck(client, "Passing")
    deck.read(D1=12)
    passing.read(D1=12)
    run()
    deck.read(D1=25)
    passing.read(rows=8, D1=0)
    run(1)
    assert ok(client.get(path))["failures"] >= 2
    assert "spanwatch_notifications_failing 1.0" in client.get("/metrics").text
    assert ok(client.get(f"{path}/deliveries"))["items"][0]["error"] == "No connection: Connection refused."
    with mail_server(port) as inbox:
        run(1)
        run(600)
    assert (sorted(labels(inbox)), ok(client.get(path))["failures"]) == (["Critical", "Over"], 0)


def test_a_message_that_is_turned_down_holds_up_no_other(client, notify, inbox, deck, run):
    notify(inbox.url)
    inbox.answer = lambda mail: "554 Spam" if "Mill" in mail["Subject"] else None
    deck.read(D1=12)
    run()
    Deck(client, "Other").read(D1=12)
    run(1)
    inbox.answer = lambda _mail: None
    run(1)
    assert [subject[9:13] for subject in inbox.subjects] == ["Othe", "Mill"]


def test_retry_after_is_honoured(notify, deck, run):
    with receiving(port := free_port(), 429, [("Retry-After", "7200")]) as calls:
        notify(f"json://127.0.0.1:{port}/")
        deck.read(D1=12)
        for minutes, count in ((0, 1), (119, 1), (2, 2)):
            run(minutes)
            assert len(calls) == count


def test_a_stalled_senders_turn_is_taken_over_and_it_sends_nothing(
    database, settings, notify, inbox, deck, run
):
    notify(inbox.url)
    deck.read(D1=12)
    Scorer(database).score_due()
    stalled = Notifications(database, settings)
    (taken,) = stalled.take_due()
    run()
    assert inbox == []
    run(1)
    deck.read(D1=25)
    Scorer(database).score_due()
    asyncio.run(stalled.deliver(taken))
    assert labels(inbox) == ["Warning"]


def test_a_change_of_settings_during_a_send_does_not_double_it(client, notify, inbox, deck, run):
    path = notify(inbox.url)
    inbox.answer = lambda _mail: ok(client.patch(path, json={"remind_every": "1h"})) and None
    deck.read(D1=12)
    run()
    assert len(inbox) == 1
    run(61)
    assert len(inbox) == 2


def test_links_lead_to_the_public_address(client, notify, inbox, monkeypatch, settings):
    monkeypatch.setattr(settings, "public_url", HttpUrl("https://example.org/spanwatch"))
    assert ok(client.post(f"{notify(inbox.url)}/test"))["error"] is None
    assert text_of(*inbox).endswith("https://example.org/spanwatch/")


def test_a_deleted_bridge_is_reminded_of_no_more(client, notify, inbox, deck, run):
    notify(inbox.url, remind_every="1h")
    deck.read(D1=12)
    run()
    ok(client.delete(f"/bridges/{deck.id}"))
    run(600)
    assert len(inbox) == 1
