"""Keys, the connection, plots, uploads, channels and modes, on the shared server."""

import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from app.simulation.arch import ambient_frame, simulate_ambient
from tests.support.browser import drop_files, fill, follow, point_at, press, sign_in, visit
from tests.support.calls import frame, new_bridge, ok

MARKUP = "</script><img src=x onerror=alert(1)>"


def call(page, module, expression):
    """The value of an expression, in which `own` is one of the console's modules."""
    script = f"async () => {{ const own = await import('./static/js/{module}.js'); return {expression} }}"
    return page.evaluate(script)


def test_a_key_is_offered_only_what_it_may_do_and_a_revoked_one_is_sent_to_sign_in(page, server):
    own, other = (new_bridge(server.client, name=name) for name in ("Seen bridge", "Hidden bridge"))
    key = ok(server.client.post("/keys", json={"name": "Viewer", "role": "read", "bridges": [own]}))
    press(page, "Sign out")
    fill(page, {"API key": "schlüssel 钥匙"})
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("unknown or revoked")

    sign_in(page, server.address, f" {key['key']} ")
    expect(page.get_by_role("link", name="Seen bridge")).to_be_visible()
    expect(page.get_by_role("link", name="Add a bridge")).to_have_count(0)
    visit(page, f"/bridges/{own}/settings")
    expect(page.get_by_text("Your key doesn't allow this page")).to_be_visible()
    visit(page, f"/bridges/{other}")
    expect(page.get_by_role("alert")).to_have_text(f"There is no bridge '{other}'.Try again")

    ok(server.client.delete(f"/keys/{key['id']}"))
    visit(page, "/incidents")
    expect(page.get_by_text("Your key no longer works")).to_be_visible()


def test_the_server_is_blamed_only_while_it_cannot_be_reached(page, server):
    bridge = new_bridge(server.client, name="Östliche Brücke")
    page.get_by_label("Search").fill(" öSTLICHE ")
    expect(page.get_by_role("table", name="Bridges").get_by_role("link")).to_have_text(["Östliche Brücke"])
    page.route("**/events?*", lambda route: route.abort())
    visit(page, f"/bridges/{bridge}/events")
    expect(page.get_by_role("alert")).to_contain_text("The connection broke")

    page.context.set_offline(True)
    press(page, "Try again")
    expect(page.get_by_text("this may be out of date")).to_be_visible()
    page.context.set_offline(False)
    page.unroute("**/events?*")
    press(page, "Try again")
    expect(page.get_by_text("No event has been recorded")).to_be_visible()
    expect(page.get_by_text("can't be reached")).to_have_count(0)


def test_readings_are_drawn_where_they_belong_on_the_bridges_clock(page, server):
    times = pd.date_range("2026-06-01", "2026-06-09", freq="h", tz="Europe/Berlin", name="time")
    hourly = pd.DataFrame({"T": 100.0 - times.hour}, times).drop(times[-22:-17])
    bridge = new_bridge(server.client, hourly, timezone="Europe/Berlin")
    ok(server.client.post(f"/bridges/{bridge}/readings", json=[{"time": "2000-01-01T00:00Z", "T": 90}]))
    visit(page, f"/bridges/{bridge}/readings?range=week")
    expect(page.get_by_text(f"{7 * 24 + 1 - 5} readings")).to_be_visible()

    press(page, "Day")
    page.reload()
    expect(page.get_by_text("20 readings")).to_be_visible()
    assert point_at(page, 15 / 24).split() == ["8", "Jun", "2026,", "15:00", "T", "85"]
    # Where the line is, from the top, at some hours of the day.
    at = page.evaluate(
        """(hours) => hours.map((hour) => {
            const [canvas, area] = ["canvas", ".u-over"].map((part) => document.querySelector(part));
            const x = area.offsetLeft + (area.offsetWidth * hour) / 24;
            const { data } = canvas.getContext("2d").getImageData(x, 0, 1, canvas.height);
            return data.findIndex((red, i) => i % 4 === 0 && data[i + 2] - red > 100) / 4;
        })""",
        [5, 14, 15, 16],
    )
    assert at[0] < 0 < at[1] < at[2] < at[3], "a gap, and then a fall"


def test_zooming_goes_from_an_envelope_with_every_spike_to_the_samples(page, server):
    times = pd.date_range("2026-06-01T00:00Z", periods=20_001, freq="10ms", name="time")
    bridge = new_bridge(
        server.client, pd.DataFrame({"A": np.where(np.arange(20_001) == 10_000, 9.0, 1)}, times)
    )
    visit(page, f"/bridges/{bridge}/readings")
    expect(page.get_by_text("Mean and range over each")).to_be_visible()
    assert any("1 to 9" in point_at(page, 0.5 + step / 3_000) for step in range(-4, 5))
    point_at(page, 0.49)
    page.mouse.down()
    point_at(page, 0.51)
    page.mouse.up()
    expect(page.locator(".chart-title small")).to_have_text(re.compile(r"^[34]\d\d readings"))
    page.go_back()
    expect(page.get_by_text("Mean and range over each")).to_be_visible()


def test_ticks_gaps_and_messages(page):
    assert call(page, "charts/ticks", "own.numberLabels([1234.95, 1235, 1235.05])") == [
        "1,234.95",
        "1,235.00",
        "1,235.05",
    ]
    spring = {
        "start": pd.Timestamp("2026-03-28T22:30Z").timestamp(),
        "end": pd.Timestamp("2026-03-29T02:30Z").timestamp(),
    }
    ticks = call(page, "charts/ticks", f"own.timeTicks({spring}, 5, 'Europe/Berlin')")
    assert ticks["labels"] == ["00:00\n29 Mar", "01:00", "03:00", "04:00"]
    assert call(page, "core/clock", "own.onClock(0, '-03:30')") == "1969-12-31T20:30:00.000"
    # A logger that slows down leaves no gap, and a missing reading does.
    times = [0, 1, 2, 3, 4, 14, 24, 34, 44, 64, 74, 84]
    assert call(page, "charts/series", f"[...own.findGaps({times})]") == [9]
    assert call(page, "charts/series", "[...own.findGaps([0, 9000], 10)]") == [1]
    message = "There is no 'a_b=`c`'. Pass `time_column`, or sheet=2. GET /v1/things lists them."
    plain = call(page, "core/wording", f"own.inPlainWords({message!r}, {{time_column: 'Clock'}})")
    assert plain == "There is no 'a_b=`c`'. Set “Clock”, or “Sheet” to 2."


def test_a_wild_reading_leaves_the_scale_but_a_step_or_the_newest_reading_does_not(page):
    def peaks(values):
        return call(page, "charts/peaks", f"own.peaksOf([{{y: {values}}}])")

    assert peaks([0, 0, 0, -500, 0, 0, 1, 1, 1, 1]) == {"all": [-500, 1], "rest": [0, 1]}
    assert peaks([0, 1, 0, 1, 500, 500, 500, 0, 1, 0]) is None
    assert peaks([0, 1, 0, 1, 0, 1, 0, 1, 0, 500]) is None


def test_each_dropped_file_is_stored_with_the_settings_on_screen(page, server):
    bridge = new_bridge(server.client, timezone="UTC")
    files = {
        "clear.csv": "time,A,Remark\n2024-03-01 10:00,1,windy\n",
        "unclear.csv": "time,B\n03/04/2024 10:00,2\n",
    }
    visit(page, f"/bridges/{bridge}/uploads")
    drop_files(page, files)
    clear, unclear = (
        page.locator(".card", has=page.get_by_role("heading", name=name, exact=True)) for name in files
    )
    expect(clear).to_contain_text("The column Remark")
    expect(unclear.get_by_role("alert")).to_contain_text("“Time format”")
    expect(unclear.get_by_label("Time format")).to_have_attribute("aria-invalid", "true")
    fill(unclear, {"Time format": "%d/%m/%Y %H:%M"})
    press(unclear, "Check again")
    expect(page.get_by_role("button", name="Store 2 files")).to_be_visible()

    fill(unclear, {"Time format": "%m/%d/%Y %H:%M"})
    expect(page.get_by_role("button", name="Store 1 file")).to_be_visible()
    press(unclear, "Check again")
    press(page, "Store 2 files")
    expect(page.locator(".badge", has_text="Stored")).to_have_count(2)
    assert list(frame(server.client, f"/bridges/{bridge}/readings")["time"].dt.day) == [1, 4]
    expect(page.get_by_text("Latest reading 4 Mar 2024, 10:00")).to_be_visible()

    press(page, "Clear the finished")
    for minute in range(50):
        ok(
            server.client.post(
                f"/bridges/{bridge}/datasets", content=f"time,C\n2024-01-01T00:{minute:02}Z,1\n"
            )
        )
    drop_files(page, {"again.csv": files["clear.csv"]})
    expect(page.get_by_text("Already there, so nothing changed")).to_be_visible()
    page.reload()
    press(page, "Show more")
    expect(page.get_by_role("cell", name="clear.csv", exact=True)).to_be_visible()


def test_a_key_for_uploads_alone_can_upload(page, server):
    bridge = new_bridge(server.client)
    key = ok(server.client.post("/keys", json={"name": "Logger", "role": "ingest", "bridges": [bridge]}))
    press(page, "Sign out")
    sign_in(page, server.address, key["key"])
    drop_files(page, {"log.csv": "time,A\n2024-03-01T10:00Z,1\n"})
    press(page, "Store 1 file")
    expect(page.get_by_text("Stored", exact=True)).to_be_visible()
    expect(page.get_by_role("navigation", name="Main").get_by_role("link")).to_have_count(0)


def test_formulas_limits_and_events_are_edited_and_drawn_in(page, server):
    times = pd.date_range("2026-06-01T00:00Z", periods=49, freq="h", name="time")
    bridge = new_bridge(
        server.client, pd.DataFrame({"P1": np.arange(49.0), "P2": 10.0}, times), timezone="UTC"
    )
    visit(page, f"/bridges/{bridge}/channels/formula")
    fill(page, {"Name": f" {MARKUP} ", "Formula": "P1 - P2", "Unit": "mm"})
    expect(page.get_by_text("−10 mm")).to_be_visible()
    press(page, "Save")
    press(page, f"Edit {MARKUP}")
    fill(page, {"Alarm above": 30})
    press(page, "Save")
    expect(page.get_by_role("heading", level=1).locator("..")).to_contain_text("Critical")

    follow(page, "Events")
    press(page, "Record an event")
    fill(page, {"From": "2026-06-01T06:00", "Until": "2026-06-01T05:00"})
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("“Until” must be later than “From”")
    fill(page, {"Until": "2026-06-01T18:00"})
    press(page, "Save")
    press(page, "Edit")
    fill(page, {"Note": "Paving"})
    press(page, "Save")
    expect(page.get_by_role("cell", name="Paving")).to_be_visible()

    follow(page, "Readings")
    page.get_by_label("P1").check()
    legends = page.locator(".legend")
    expect(legends).to_have_text([f"{MARKUP}Alarm at 30 mmLimit crossedWorks", "P1Works"])
    assert "Works: Paving" in point_at(page, 0.25)


def test_the_stabilisation_diagram_is_of_the_last_whole_window_or_of_any_other(page, server):
    record = simulate_ambient(frequencies_hz=[1.3], sample_rate_hz=20, minutes=23)
    bridge = new_bridge(server.client, ambient_frame(record, 20, "2024-05-01"))
    visit(page, f"/bridges/{bridge}/modes")
    press(page, "Track modes")
    press(page, "All")
    fill(page, {"Lowest frequency": 0.5, "Highest frequency": 4})
    press(page, "Analyse")
    expect(page.get_by_role("table", name="Modes of this window")).to_contain_text(
        re.compile(r"1\.(29|30)\d Hz")
    )
    expect(page.get_by_label("Window", exact=True)).to_have_value("2024-05-01T00:10")
    press(page, "Later window")
    expect(page.get_by_text("gave nothing: too little was recorded")).to_be_visible()
    press(page, "Change the settings…")
    expect(page.get_by_role("dialog")).to_contain_text("The results of 3 windows are discarded")


def test_only_this_releases_files_may_be_kept(server):
    page = server.client.get(server.address)
    own = re.search(r'src="(static/\w+/js/main.js)"', page.text)[1]
    paths = ("", own, "static/0123456789ab/js/main.js")
    kept = [server.client.get(f"{server.address}/{path}").raise_for_status().headers for path in paths]
    assert ["immutable" in headers["cache-control"] for headers in kept] == [False, True, False]
