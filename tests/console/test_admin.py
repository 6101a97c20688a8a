"""Keys, notifications, webhooks, the audit trail and clean-up."""

import re

from playwright.sync_api import expect
from standardwebhooks import Webhook as Verifier

from tests.support.browser import choose, fill, follow, press, sign_in, visit
from tests.support.calls import new_bridge, ok
from tests.support.mail import mail_server
from tests.support.receiver import receiving
from tests.support.servers import free_port, wait_until

UNAUDITED = ("/control-values", "/residual-flags", "/cost-estimates", "/readings", "/preview")


def take_secret(page):
    secret = page.locator(".secret code").inner_text()
    press(page, "Done")
    return secret


def test_a_new_key_is_shown_once_audited_and_offered_only_its_own_pages(page, server):
    bridge = new_bridge(server.client, name="Ölbrücke")
    follow(page, "Keys")
    press(page, "New key")
    fill(page, {"Whose it is": "Site office"})
    choose(page, {"Role": "Engineer", "Bridges": "Only some"})
    page.get_by_role("checkbox", name="Ölbrücke").check()
    press(page, "Make the key")
    key = take_secret(page)
    ok(server.client.patch(f"/bridges/{bridge}", json={}, headers={"Authorization": f"Bearer {key}"}))
    follow(page.get_by_role("row", name="Site office"), "Activity")
    expect(page.locator("tbody tr")).to_have_text([re.compile(f"^Edited bridge {bridge}Site office")])

    press(page, "Sign out")
    sign_in(page, server.address, key)
    menu = page.get_by_role("navigation", name="Main")
    expect(menu.get_by_role("link").last).to_have_text("Plan")
    visit(page, f"/bridges/{bridge}/record")
    expect(page.get_by_text("No inspection is stored")).to_be_visible()
    expect(page.get_by_role("button", name="Add")).to_have_count(0)


def test_every_audited_call_is_told_in_words(page, server):
    paths = ok(server.client.get(f"{server.address}/openapi.json"))["paths"]
    calls = [
        {"method": method.upper(), "path": re.sub(r"\{\w+\}", "7", path)}
        for path, methods in paths.items()
        for method in methods
        if method != "get" and not path.endswith(UNAUDITED)
    ]
    script = "async (calls) => calls.map((await import('./static/js/admin/actions.js')).actionOf)"
    assert [words for words in page.evaluate(script, calls) if "/" in words] == []


def test_mail_is_set_up_without_an_address_and_a_failed_test_says_so(page, server):
    port = free_port()
    follow(page, "Notifications")
    press(page, "New recipient")
    fill(page, {"Who it is": "Duty", "To": "duty+a@example.org", "From": "spanwatch@example.org"})
    fill(page, {"Mail server": "127.0.0.1", "Port": port, "Remind every": 4})
    choose(page, {"Encryption": "None"})
    page.get_by_label("Sensor faults").uncheck()
    press(page, "Save")
    press(page, "Send a test")
    expect(page.get_by_text("The test didn't arrive")).to_be_visible()

    press(page, "Edit")
    choose(page, {"Monthly report": "One for each bridge"})
    press(page, "Save")
    with mail_server(port) as mailbox:
        press(page, "Send a test")
        expect(page.locator("tbody tr")).to_contain_text(["Delivered", "Failed"])
    assert [mail.recipients for mail in mailbox] == [["duty+a@example.org"]]
    stored = ok(server.client.get("/notifications"))["items"][-1]
    assert (stored["remind_every"], stored["monthly_report"]) == ("4h", "bridges")
    assert stored["kinds"] == ["structural", "threshold", "stale"]
    press(page, "Delete")
    press(page, "Delete the recipient")
    expect(page.get_by_text("Duty is deleted")).to_be_visible()


def test_both_secrets_sign_a_webhooks_calls_after_a_rotation(page):
    port = free_port()
    follow(page, "Webhooks")
    press(page, "New webhook")
    fill(page, {"Receiver's address": f"http://127.0.0.1:{port}/hook"})
    press(page, "Save")
    old = take_secret(page)
    press(page, "Replace the secret")
    press(page, "Make a new secret")
    new = take_secret(page)
    with receiving(port) as calls:
        press(page, "Send a test")
        expect(page.get_by_text("The test was delivered")).to_be_visible()
    headers, body, _ = calls[-1]
    assert old != new
    assert Verifier(old).verify(body, headers) == Verifier(new).verify(body, headers)
    press(page, "Delete")
    press(page, "Delete the webhook")
    expect(page.get_by_text("There are no webhooks")).to_be_visible()


def test_old_readings_are_dropped_only_after_saying_how_many(page, server):
    seconds = (f"2020-01-01T00:{second // 60:02}:{second % 60:02}Z,{second % 7}\n" for second in range(600))
    bridge = new_bridge(server.client, "time,A\n" + "".join(seconds))
    visit(page, f"/bridges/{bridge}/settings")
    fill(page, {"Drop after": 90})
    press(page, "See what would go")
    expect(page.get_by_role("dialog")).to_contain_text("About 600 readings will go now")
    assert ok(server.client.get(f"/bridges/{bridge}/retention"))["raw_readings"] is None
    press(page, "Drop them")
    # A bridge that has only summaries left still has its settings.
    wait_until(lambda: ok(server.client.get(f"/bridges/{bridge}/channels"))["items"][0]["count"] == 0)
    page.reload()
    expect(page.get_by_role("button", name="Keep all from now on")).to_be_visible()

    follow(page, "Clean-up")
    fill(page, {"Jobs": 30})
    press(page, "Save")
    expect(page.get_by_text("Older records are deleted each hour")).to_be_visible()
    ages = ok(server.client.get("/retention"))
    assert (ages["jobs"], ages["audit"]) == ("30d", "10y")
