"""From a logger's file to a resolved incident and a second version, on PostgreSQL with Celery."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from app.simulation.cable_stayed import simulate_cable_stayed
from tests.support.browser import drop_files, fill, follow, press, visit, watched_page
from tests.support.calls import ok
from tests.support.servers import ADMIN_KEY
from tests.workers.conftest import scaled_out  # noqa: F401

NAME = "</script><img src=x onerror=alert(1)>"
BRIDGE = "/bridges/A1%2F7"


def logger_file():
    """Forty days. The deck drops on the 33rd; the joint stepped on the 7th, in what will be learned."""
    simulated = simulate_cable_stayed(seed=5, rows=40 * 144)
    readings = simulated.readings
    day = (readings.index - readings.index[0]) / pd.Timedelta(days=1)
    noise = np.random.default_rng(0).normal(0, 1, len(readings))
    columns = {f"temperature {i}": readings[f"T{i}"] for i in range(1, 21, 3)}
    columns["deck displacement"] = readings["D"] + 60 * (day >= 33)
    columns["joint displacement"] = readings["T2"] + noise + 25 * (day >= 7)
    return pd.DataFrame(columns).round(2).to_csv()


def set_up(page, start_worker):
    follow(page.locator(".page-header"), "Add a bridge")
    fill(page, {"Id": " A1/7 ", "Name": NAME, "Time zone": "Europe/Berlin"})
    press(page, "Continue")
    drop_files(page, {"log.csv": logger_file()})
    press(page, "Store 1 file")
    follow(page, "Continue")
    expect(page.get_by_label("Role of deck displacement")).to_have_value("response")
    press(page, "Accept the probable units")
    follow(page, "Continue")
    fill(page, {"Healthy from": "2024-01-01", "Healthy until": "2024-01-25"})
    press(page, "Start watching")
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.reload()
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.get_by_role("button", name="Start watching")).to_be_disabled()
    start_worker()
    follow(page, "See the bridge")


def see_what_changed(page):
    expect(page.locator(".page-header")).to_contain_text("Critical")
    expect(page.get_by_role("status").filter(has_text="training period,")).to_contain_text(
        "joint displacement stepped"
    )
    expect(page.locator(".response h3")).to_have_text(["deck displacement", "joint displacement"])
    follow(page.locator(".response"), "joint displacement")
    expect(page.locator(".legend").first).to_contain_text("Step found in training")
    expect(page.locator(".legend").first).not_to_contain_text("Structural change")


def resolve(page):
    visit(page, "/incidents?kind=structural")
    follow(page, "Structural change")
    expect(page.locator(".legend").first).to_contain_text("Structural change")
    fill(page, {"Note": "Bearing looked at"})
    press(page, "Resolve")
    fill(page, {"Cause": "Jacking", "Work order": "WO-7"})
    press(page, "Close as resolved")
    expect(page.get_by_text("Closed", exact=True)).to_be_visible()
    page.reload()
    for text in ("Bearing looked at", "Jacking", "WO-7"):
        expect(page.get_by_text(text, exact=True)).to_be_visible()


def train_again_through_a_network_cut(page, client):
    def lose_the_answer(route):
        if route.request.method != "POST":
            return route.fallback()
        route.fetch()
        return route.abort()

    visit(page, f"{BRIDGE}/models")
    follow(page, "Train again")
    page.get_by_label("Method", exact=True).select_option(label="Linear regression")
    page.get_by_role("group", name="Responses to watch").get_by_label("deck displacement").uncheck()
    page.route("**/versions?*", lose_the_answer)
    press(page, "Train")
    expect(page.get_by_role("alert")).to_contain_text("may have arrived")
    page.unroute("**/versions?*")
    press(page, "Train")
    expect(page.get_by_role("button", name="Make live…")).to_be_visible()
    assert [call["path"].endswith("/versions") for call in ok(client.get("/audit"))["items"]].count(True) == 1


def change_version(page):
    follow(page, "Compare")
    expect(page.get_by_role("table", name="Differences")).to_contain_text("MethodAutomaticLinear regression")
    press(page, "Make version 2 live…")
    expect(page.get_by_role("dialog")).to_contain_text("deck displacement will no longer be watched")
    press(page, "Make it live")
    expect(page.locator(".page-header")).not_to_contain_text("Critical")


def test_the_main_job_needs_no_terminal(browser, scaled_out):  # noqa: F811
    client, start_worker = scaled_out
    with watched_page(browser, str(client.base_url).removesuffix("/v1/"), ADMIN_KEY) as page:
        set_up(page, start_worker)
        see_what_changed(page)
        resolve(page)
        train_again_through_a_network_cut(page, client)
        change_version(page)

        follow(page.get_by_role("navigation", name="Bridge"), "Report")
        expect(page.frame_locator("iframe").get_by_role("heading", name=NAME)).to_be_visible()
        page.set_viewport_size({"width": 360, "height": 700})
        for tab in ("", "/readings/availability", "/readings/cycles", "/models", "/channels", "/settings"):
            visit(page, BRIDGE + tab)
            expect(page.locator(".skeleton")).to_have_count(0)
            expect(page.get_by_role("alert")).to_have_count(0)
            assert page.evaluate("document.documentElement.scrollWidth") == 360, tab
