"""How quickly the console draws, in Chromium, on simulated data."""

import numpy as np
import pandas as pd

from app.simulation.cable_stayed import simulate_cable_stayed
from app.simulation.portfolio import simulate_portfolio
from benchmarks.harness import embedded_server, median_seconds, print_table
from tests.support.browser import chromium, sign_in, visit
from tests.support.calls import new_bridge, ok, train, wait_for_scoring
from tests.support.servers import ADMIN_KEY

YEAR_ROWS = 52_560
# Ends with the frame after the one in which the last chart appears, so that painting is included.
DRAW = """async ([address, charts]) => {
    location.hash = address;
    do await new Promise(requestAnimationFrame);
    while (document.querySelectorAll("canvas").length !== charts || document.querySelector(".skeleton"));
    await new Promise(requestAnimationFrame);
}"""


def fifty_channels(rows, interval):
    times = pd.date_range("2024-01-01T00:00Z", periods=rows, freq=interval, name="time")
    daily = 10 * np.sin(2 * np.pi * (times.hour + times.minute / 60).to_numpy() / 24)
    values = daily[:, None] + np.random.default_rng(0).normal(0, 1, (rows, 50))
    return pd.DataFrame(values.round(2), times, [f"C{i}" for i in range(50)])


def seconds_to_draw(page, path, charts):
    """From another page, so that the bridge, its channels and its readings are all fetched anew."""

    def leave():
        visit(page, "/jobs")
        page.get_by_role("heading", name="History").wait_for()

    return median_seconds(lambda: page.evaluate(DRAW, [path, charts]), prepare=leave)


if __name__ == "__main__":
    with embedded_server() as server, chromium(viewport={"width": 1440, "height": 900}) as browser:
        client, page = server.client, browser.new_page()
        inventory = simulate_portfolio(bridges=5_000).bridges
        ok(client.post("/bridges/import", content=inventory.to_csv(index=False)))
        bridge = new_bridge(client, simulate_cable_stayed(rows=YEAR_ROWS).readings)
        request = {"kind": "deflection", "targets": ["D"], "temperatures": ["T*"], "end": "2024-10-01T00:00Z"}
        train(client, "m", bridge=bridge, **request)
        wide = {
            "ten-minute": new_bridge(client, fifty_channels(YEAR_ROWS, "10min"), timezone="Europe/Berlin"),
            "one-minute": new_bridge(
                client, fifty_channels(10 * YEAR_ROWS, "1min"), timezone="Europe/Berlin"
            ),
        }
        wait_for_scoring(client)
        sign_in(page, server.address, ADMIN_KEY)

        visit(page, "/?show=all")

        def portfolio():
            page.reload()
            page.get_by_role("row").nth(50).wait_for()

        rows = [("The portfolio of 5,000 bridges, with a reload of the console", median_seconds(portfolio))]
        response = f"/bridges/{bridge}/responses/D?range=year"
        rows.append(("A year of one response, with its limits", seconds_to_draw(page, response, 2)))
        channels = "&".join(f"channel=C{i}" for i in range(50))
        for name, each in wide.items():
            path = f"/bridges/{each}/readings?range=year&{channels}"
            rows.append((f"A year of 50 {name} channels, a chart each", seconds_to_draw(page, path, 50)))
        rows.append(("The last, in one chart", seconds_to_draw(page, f"{path}&layout=together", 1)))
    print_table(["Page", "Seconds"], rows)
