import io
import json
import logging
import socket
import ssl
import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime
from html import unescape
from urllib.parse import unquote_plus

import pytest
import requests
import urllib3
from aiosmtpd.smtp import AuthResult
from markdown_it import MarkdownIt

from app.alarms.tables import Alarm
from app.bridges.tables import Bridge
from app.core.errors import Invalid
from app.notifications import connections
from app.notifications.messages import Attachment, Message, incident_message
from app.notifications.services import SCHEMES, open_service, send
from tests.support.calls import ok, refusal
from tests.support.mail import mail_server, mail_url, text_of
from tests.support.receiver import receiving
from tests.support.servers import free_port, self_signed

SECRET = "s3cr3tT0k3n"
LINK = "https://example.org/#/incidents/7"
MARKUP = "<b>x</b> [y](http://example.net) @channel <!here> *z*"
MESSAGE = Message("opened", "Critical: Brücke", ["D moved."], LINK, "b1", 7, "critical")
GUID = "a1b2c3d4-a1b2-a1b2-a1b2-a1b2c3d4e5f6"
URLS = {
    "o365": f"o365://me@example.org/{GUID}/{GUID}/secret/duty@example.org",
    "sendgrid": "sendgrid://key:me@example.org/duty@example.org",
    "mailgun": "mailgun://me@example.org/key/duty@example.org",
    "slack": "https://hooks.slack.com/services/T000/B000/token",
    "workflows": "workflows://example.org:443/1b2c3d/signature",
    "discord": f"discord://{'1' * 24}/{'t' * 64}",
    "tgram": "tgram://123456789:token/1234",
    "gchat": "gchat://space/key/token",
    "mmost": "mmosts://example.org/token",
    "rocket": "rockets://web%2Ftoken@example.org/#duty",
    "matrix": "matrixs://syt_token@example.org/!room:example.org?discovery=no&e2ee=no",
    "zulip": f"zulip://bot@example/{'a' * 32}/duty",
    "wxteams": f"wxteams://{'a' * 80}",
    "signal": "signals://example.org/+15555550100/+15555550101",
    "dingtalk": "dingtalk://12345678",
    "feishu": "feishu://abc123",
    "lark": "lark://abcd-1234",
    "wecombot": "wecombot://botkey",
    "pagerduty": "pagerduty://routing@key",
    "splunk": "splunk://routing@key",
    "signl4": "signl4://secret",
    "ilert": "ilert://il1api0123456789abcdef",
    "opsgenie": "opsgenie://key/#duty",
    "jira": "jira://key/#duty",
    "pover": f"pover://{'u' * 30}@{'a' * 30}",
    "ntfy": "ntfys://example.org/topic",
    "gotify": "gotifys://example.org/token",
    "twilio": f"twilio://AC{'a' * 32}:{'b' * 32}@15555550100/15555550101",
    "vonage": "vonage://key12345:secret1234567890@15555550100/15555550101",
    "json": "jsons://example.org/hook",
    "apprise": "apprises://example.org/token",
}
# Enough for each service to count as an acceptance.
REPLY = {"ok": True, "access_token": "t", "expires_in": 600, "requestId": "1", "room_id": "!r:example.org"}
REPLY |= {"channel": "C1", "ts": "1"}
REPLY |= {"user_id": "@u:example.org", "errcode": 0, "code": 0, "messages": [{"status": "0"}]}


@pytest.fixture
def posts(monkeypatch):
    """The bodies that would have gone to the services. No name is looked up, and nothing is called."""
    bodies = []

    def answer(adapter, request, **_options):
        body = request.body or ""
        bodies.append(body.decode() if isinstance(body, bytes) else body)
        content = b"ok" if "hooks.slack" in request.url else json.dumps(REPLY).encode()
        return adapter.build_response(
            request, urllib3.HTTPResponse(io.BytesIO(content), status=200, preload_content=False)
        )

    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", answer)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("a name was looked up"))
    monkeypatch.setattr("apprise.url.URLBase.throttle", lambda *_, **__: None)
    return bodies


@pytest.mark.parametrize("scheme", sorted(set(SCHEMES) - {"mailto"}))
def test_every_service_gets_the_title_and_the_link_through_the_guarded_session(posts, scheme):
    outcome = send(URLS[scheme], MESSAGE, allow_private=False)
    assert (outcome.error, outcome.status) == (None, 200)
    sent = unquote_plus(posts[-1])
    assert ("Critical: Br" in sent, LINK in sent, "github" in sent) == (True, True, False), sent


def test_a_pager_gets_one_alert_for_an_incident_and_its_end_resolves_it(posts):
    for type in ("opened", "escalated", "ended"):
        send(URLS["pagerduty"], replace(MESSAGE, type=type), allow_private=False)
    assert [(each["event_action"], each["dedup_key"]) for each in map(json.loads, posts)] == [
        (action, "spanwatch-7") for action in ("trigger", "trigger", "resolve")
    ]


def test_a_short_limit_costs_the_last_lines_and_never_the_link(posts):
    send(URLS["pagerduty"], replace(MESSAGE, lines=["First.", "x" * 2_000]), allow_private=False)
    assert json.loads(posts[0])["payload"]["summary"] == f"Critical: Brücke\n\nFirst.\n\n{LINK}"


def test_a_chat_that_took_the_text_but_not_the_file_is_not_sent_the_text_again(posts):
    report = replace(MESSAGE, type="report", attachment=Attachment("report.html", b"<p>"))
    # The stand-in's answer gives Slack no address to upload to.
    assert send("slack://xoxb-1234-1234-abc/#duty", report, allow_private=False).error is None
    assert ("D moved" in posts[0], len(posts)) == (True, 2)


def test_users_text_stays_text_in_chats(posts):
    message = replace(MESSAGE, title=MARKUP, lines=[MARKUP])
    for scheme in ("mmost", "rocket", "tgram", "slack", "discord", "feishu", "gchat"):
        assert send(URLS[scheme], message, allow_private=False).error is None
        sent = json.dumps(json.loads(posts[-1]), ensure_ascii=False)
        assert [markup for markup in ("<b>x", "@channel", "<!here") if markup in sent] == [], scheme
    for post in posts[:2]:
        page = MarkdownIt().render(json.loads(post)["text"])
        assert (page.count("<a "), unescape(page).replace("\u200b", "").count(MARKUP)) == (1, 2)


def test_users_text_stays_text_in_a_mail(inbox):
    title = "Brücke\r\nBcc: other@example.org"
    assert send(inbox.url, replace(MESSAGE, title=title, lines=[MARKUP]), allow_private=True).error is None
    (mail,) = inbox
    assert (mail["Subject"], mail["Bcc"]) == ("Brücke Bcc: other@example.org", None)
    assert (mail.recipients, mail.get_content_type()) == (["duty@example.org"], "text/plain")
    assert MARKUP in text_of(mail)


def test_a_models_alarm_is_told_on_the_bridges_clock():
    alarm = Alarm(
        kind="structural", pattern="step", channel="D", severity="warning", state="open", incident=7
    )
    alarm.started_at, alarm.raised_at = 1_709_251_200 * 10**9, datetime(2024, 3, 1, 6, tzinfo=UTC)
    alarm.why, alarm.history = (
        {"summary": "D stepped by +3 mm at 2024-03-01 00:00 UTC (9σ)."},
        {"entries": []},
    )
    message = incident_message("opened", Bridge(id="b1", name="Pier", timezone="Asia/Dubai"), [alarm], "/")
    assert [message.title, *message.lines] == [
        "Warning: Pier, D has stepped",
        "D stepped by +3 mm at 1 Mar 2024, 04:00 UTC+04 (9σ).",
        "Nobody has acknowledged it since it was raised at 1 Mar 2024, 10:00 UTC+04.",
        "Incident 7 on Pier (b1) began at 1 Mar 2024, 04:00 UTC+04.",
    ]


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        *(
            (f"{local}://", "one of these services")
            for local in ("syslog", "dbus", "windows", "file", "nonsense")
        ),
        (f"{URLS['discord']}?template=page.json", "`template`"),
        (f"{URLS['discord']}?%54emplate=page.json", "`template`"),
        (f"{URLS['ntfy']}?attach=page.html", "`attach`"),
        (f"{URLS['json']}?redirect=yes", "`redirect`"),
        (f"{mail_url(25)}&pgppub=key.asc", "`pgppub`"),
        (f"{mail_url(25)}&bcc=other@example.org", "`bcc`"),
        (mail_url(25, "a@example.org,b@example.org"), "several recipients"),
        (mail_url(25, "nobody"), "missing or wrong"),
        ("mailto://me:word@example.org?smtp=127.0.0.1", "ALLOW_PRIVATE"),
        ("json://[::1]/", "ALLOW_PRIVATE"),
    ],
)
def test_a_url_that_could_do_more_than_send_is_refused(url, cause):
    with pytest.raises(Invalid, match=cause):
        open_service(url, allow_private=False)


def test_the_address_is_checked_when_connecting(inbox, monkeypatch):
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _name, *more: resolve("127.0.0.1", *more))
    with receiving(port := free_port(), 200) as calls:
        for url in (f"json://named.test:{port}/", inbox.url.replace("127.0.0.1", "named.test")):
            assert "127.0.0.1 is not a public address" in send(url, MESSAGE, allow_private=False).error
            assert send(url, MESSAGE, allow_private=True).error is None
    assert (len(calls), len(inbox)) == (1, 1)


def test_no_redirect_is_followed_and_no_proxy_used(monkeypatch):
    elsewhere = f"http://127.0.0.1:{(other := free_port())}/"
    for name, value in (("http_proxy", elsewhere), ("no_proxy", "")):
        monkeypatch.setenv(name, value)
    with receiving(other) as followed, receiving(port := free_port(), 307, [("Location", elsewhere)]):
        outcome = send(f"json://127.0.0.1:{port}/", MESSAGE, allow_private=True)
    assert (outcome.status, outcome.error, followed) == (307, "The service answered 307.", [])


def test_the_time_limit_is_for_the_whole_message(monkeypatch):
    monkeypatch.setattr(connections, "TIMEOUT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        port = silent.getsockname()[1]
        for url in (f"jsons://127.0.0.1:{port}/", mail_url(port)):
            assert "did not finish" in send(url, MESSAGE, allow_private=True).error


def test_tls_needs_a_trusted_certificate_and_a_wrong_password_is_named(tmp_path, monkeypatch):
    certificate, key = self_signed(tmp_path)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)

    def log_in(*arguments):
        return AuthResult(success=arguments[-1].password == b"right", handled=False)

    def error_at(url):
        return send(url, MESSAGE, allow_private=True).error

    with (
        mail_server(port := free_port(), tls_context=tls, authenticator=log_in) as inbox,
        receiving(https := free_port(), 200, tls=tls) as calls,
    ):
        mail = f"mailtos://me:right@localhost:{port}?from=me@example.org"
        for url in (mail, f"jsons://localhost:{https}/"):
            monkeypatch.delenv("SSL_CERT_FILE", raising=False)
            assert "not trusted" in error_at(url)
            monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
            assert error_at(url) is None
        assert "535 to the user name and password" in error_at(mail.replace("right", "wrong"))
    assert (len(inbox), len(calls)) == (1, 1)


def test_secrets_reach_no_answer_log_or_trail(client, notify, inbox, caplog, monkeypatch):
    # Unlike `caplog`, this gets only what would reach the service's log.
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler(log := io.StringIO())])
    caplog.set_level(logging.ERROR, "mail.log")
    caplog.set_level(logging.DEBUG)
    inbox.answer = lambda _mail: f"554 {SECRET}"
    with receiving(port := free_port(), 500):
        paths = [
            notify(url)
            for url in (f"json://u:{SECRET}@127.0.0.1:{port}/{SECRET}", f"{inbox.url}&+X={SECRET}")
        ]
        answers = [client.post(f"{path}/test") for path in paths]
    assert [each.json()["status"] for each in answers] == [500, 554]
    for url in (
        SECRET,
        f"{SECRET}://x",
        f"slack://{SECRET}",
        f"json://x/{SECRET}?template=a",
        SECRET * 999,
        None,
    ):
        answers.append(client.patch(paths[0], json={"url": url}))
        assert "url" in refusal(answers[-1])
    answers += [
        client.get(path) for path in ("/notifications", "/audit", "/changes", f"{paths[0]}/deliveries")
    ]
    assert SECRET.lower() not in "".join([log.getvalue(), *(each.text for each in answers)]).lower()
    assert [each["service"] for each in ok(client.get("/notifications"))["items"]] == ["JSON", "E-Mail"]


def test_no_process_loads_apprise_to_start():
    script = "import sys, app.main, workers.watcher; sys.exit('apprise' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
