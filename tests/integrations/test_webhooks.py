import ssl
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from standardwebhooks import Webhook as Verifier
from standardwebhooks import WebhookVerificationError

from app.core.errors import Invalid
from app.integrations import sending
from app.integrations.addresses import check_address
from tests.support.calls import new_bridge, ok, refusal
from tests.support.receiver import receiving
from tests.support.servers import free_port, self_signed, wait_until


@pytest.fixture
def webhook(client):
    port = free_port()
    made = ok(
        client.post("/webhooks", json={"url": f"http://localhost:{port}/hook", "types": ["dataset.*"]}), 201
    )
    yield made | {"port": port, "path": f"/webhooks/{made['id']}"}
    ok(client.delete(f"/webhooks/{made['id']}"))


def upload(client):
    return new_bridge(client, "time,T\n2024-01-01T00:00Z,1\n")


def test_a_receiver_that_was_down_gets_every_event_in_order_and_signed(client, webhook):
    bridges = [upload(client) for _ in range(3)]
    (failed, *_) = wait_until(lambda: ok(client.get(f"{webhook['path']}/deliveries"))["items"])
    assert "No connection" in failed["error"]
    with receiving(webhook["port"]) as calls:
        wait_until(lambda: len(calls) == 3)
    assert [
        Verifier(webhook["secret"]).verify(body, headers)["bridge"] for headers, body, _ in calls
    ] == bridges
    assert webhook["secret"] not in client.get("/webhooks").text


def test_the_process_that_sends_webhooks_also_tells_people(client):
    with receiving(port := free_port()) as calls:
        made = ok(client.post("/notifications", json={"url": f"json://127.0.0.1:{port}/"}))
        bridge = upload(client)
        ok(client.patch(f"/bridges/{bridge}/channels", json={"name": "T", "warning": {"high": 0}}))
        assert bridge in wait_until(lambda: calls)[0][2]["title"]
        ok(client.delete(f"/notifications/{made['id']}"))


def after_a_failure(client, webhook):
    wait_until(lambda: ok(client.get(webhook["path"]))["failures"])
    return ok(client.get(webhook["path"]))


def test_a_410_disables_and_a_new_address_gets_the_whole_backlog(client, webhook):
    with receiving(webhook["port"], 410) as refused, receiving(port := free_port()) as calls:
        bridges = [upload(client), upload(client)]
        assert not after_a_failure(client, webhook)["is_enabled"]
        bridges.append(upload(client))
        assert "spanwatch_webhooks_disabled 1.0" in client.get("/metrics").text
        ok(client.patch(webhook["path"], json={"url": f"http://127.0.0.1:{port}/"}))
        wait_until(lambda: len(calls) == 3)
    assert [change["bridge"] for *_, change in calls] == bridges
    assert [headers["webhook-id"] for headers, *_ in refused] == [calls[0][0]["webhook-id"]]
    feed = ok(client.get("/changes?limit=10000"))["items"]
    assert [each["data"] for each in feed if each["type"] == "webhook.disabled"] == [
        {"webhook": webhook["id"]}
    ]


def test_retry_after_is_honoured_until_the_webhook_is_changed(client, webhook):
    with receiving(webhook["port"], 429, [("Retry-After", "7200")]):
        bridge = upload(client)
        next_try_at = datetime.fromisoformat(after_a_failure(client, webhook)["next_try_at"])
    (tried,) = ok(client.get(f"{webhook['path']}/deliveries"))["items"]
    assert (next_try_at - datetime.fromisoformat(tried["at"])).total_seconds() == pytest.approx(7200, abs=60)
    with receiving(webhook["port"]) as calls:
        ok(client.patch(webhook["path"], json={"is_enabled": True}))
        assert wait_until(lambda: calls)[0][2]["bridge"] == bridge


def test_retry_after_may_be_a_date_and_is_bounded():
    in_an_hour = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    assert sending.asked_pause(in_an_hour).total_seconds() == pytest.approx(3600, abs=60)
    for far in ("9" * 5_000, "Fri, 31 Dec 9999 23:59:59 GMT"):
        assert sending.asked_pause(far) == timedelta(days=1)
    for nothing in (
        "",
        "soon",
        "-5",
        "nan",
        "²",
        "Sunday, 06-Nov-94 08:49:37 GMT",
        "Sun Nov  6 08:49:37 1994",
    ):
        assert sending.asked_pause(nothing) <= timedelta()


def test_after_a_rotation_both_secrets_verify_unless_the_old_one_is_dropped(client, webhook):
    bridge = upload(client)
    second = ok(client.post(f"{webhook['path']}/secret"))["secret"]
    with receiving(webhook["port"]) as calls:
        headers, body, _ = wait_until(lambda: calls)[0]
        for secret in (webhook["secret"], second):
            assert Verifier(secret).verify(body, headers)["bridge"] == bridge
        third = ok(client.post(f"{webhook['path']}/secret", json={"overlap": None}))["secret"]
        ok(client.post(f"{webhook['path']}/test"))
    headers, body, _ = next(call for call in calls if call[2]["type"] == "webhook.test")
    assert Verifier(third).verify(body, headers)
    with pytest.raises(WebhookVerificationError):
        Verifier(second).verify(body, headers)


def test_the_time_limit_is_for_the_whole_call(client, webhook, monkeypatch):
    monkeypatch.setattr(sending, "TIMEOUT_SECONDS", 0.5)
    with receiving(webhook["port"], None):
        assert "did not answer within" in ok(client.post(f"{webhook['path']}/test"))["error"]


def test_slow_receivers_hold_up_no_other(client, webhook):
    with receiving(port := free_port(), None) as stalled, receiving(webhook["port"]) as calls:
        slow = [ok(client.post("/webhooks", json={"url": f"http://127.0.0.1:{port}/"})) for _ in range(20)]
        upload(client)
        wait_until(lambda: len(stalled) >= 20)
        upload(client)
        wait_until(lambda: len(calls) == 2)
        for each in slow:
            # No slow call had to end first.
            assert ok(client.get(f"/webhooks/{each['id']}"))["failures"] == 0
            ok(client.delete(f"/webhooks/{each['id']}"))


def test_https_needs_a_trusted_certificate_for_the_receivers_name(client, webhook, tmp_path, monkeypatch):
    certificate, key = self_signed(tmp_path)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    monkeypatch.setattr(sending, "_trusted", sending._trusted.__wrapped__)

    def error_at(host):
        ok(client.patch(webhook["path"], json={"url": f"https://{host}:{webhook['port']}/"}))
        return ok(client.post(f"{webhook['path']}/test"))["error"]

    with receiving(webhook["port"], tls=tls) as calls:
        assert "self-signed" in error_at("localhost")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert "mismatch" in error_at("127.0.0.1")
        assert error_at("localhost") is None
    assert [headers["Host"] for headers, *_ in calls] == [f"localhost:{webhook['port']}"]


def test_a_redirect_is_a_failure_and_is_not_followed(client, webhook):
    elsewhere = free_port()
    with (
        receiving(elsewhere) as followed,
        receiving(webhook["port"], 307, [("Location", f"http://127.0.0.1:{elsewhere}/")]),
    ):
        tried = ok(client.post(f"{webhook['path']}/test"))
    assert (tried["status"], bool(tried["error"]), followed) == (307, True, [])


def test_private_addresses_need_the_setting_also_when_connecting(client, webhook, settings, monkeypatch):
    monkeypatch.setattr(settings, "webhooks_allow_private", False)
    with receiving(webhook["port"]) as calls:
        assert "ALLOW_PRIVATE" in refusal(
            client.post("/webhooks", json={"url": f"http://127.0.0.1:{webhook['port']}/"})
        )
        moved = client.patch(webhook["path"], json={"url": f"http://127.0.0.1:{webhook['port']}/"})
        assert "ALLOW_PRIVATE" in refusal(moved)
        assert "not a public address" in ok(client.post(f"{webhook['path']}/test"))["error"]
    assert calls == []


@pytest.mark.parametrize(
    "address", ["10.1.2.3", "192.168.0.9", "fe80::1", "::1", "::ffff:127.0.0.1", "64:ff9b::7f00:1", "0.0.0.0"]
)
def test_the_address_check_by_itself_refuses_what_is_not_public(address):
    with pytest.raises(Invalid):
        check_address(address, allow_private=False)


def test_changes_are_audited_and_requests_counted(client):
    response = client.put("/bridges/audited")
    client.get("/bridges/audited")
    last = ok(client.get("/audit?limit=10000"))["items"][-1]
    assert (last["method"], last["path"], last["request_id"]) == (
        "PUT",
        "/v1/bridges/audited",
        response.headers["x-request-id"],
    )
    assert (
        'spanwatch_request_seconds_count{operation="get_bridge",status="200"}' in client.get("/metrics").text
    )
    assert len(wait_until(lambda: ok(client.get("http://test/readyz"))["workers"])) == 1


def test_live_appends_are_left_out_of_the_audit_trail(client, bridge):
    ok(client.post(f"/bridges/{bridge}/readings", json=[{"time": "2024-01-01T00:00Z", "T": 1}]))
    assert ok(client.get("/audit?limit=10000"))["items"][-1]["path"] == f"/v1/bridges/{bridge}"
