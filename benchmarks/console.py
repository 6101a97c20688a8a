"""How quickly the console draws, in Chromium, on simulated data."""

from app.simulation.cable_stayed import simulate_cable_stayed
from app.simulation.portfolio import simulate_portfolio
from benchmarks.harness import embedded_server, median_seconds, print_table
from tests.support.browser import chromium, sign_in
from tests.support.calls import new_bridge, ok, train, wait_for_scoring
from tests.support.servers import ADMIN_KEY

if __name__ == "__main__":
    with embedded_server() as server, chromium() as browser:
        client, page = server.client, browser.new_page()
        ok(
            client.post(
                "/bridges/import", content=simulate_portfolio(bridges=5_000).bridges.to_csv(index=False)
            )
        )
        bridge = new_bridge(client, simulate_cable_stayed(rows=52_560).readings)
        train(
            client,
            "m",
            kind="deflection",
            bridge=bridge,
            targets=["D"],
            temperatures=["T*"],
            end="2024-10-01T00:00Z",
        )
        wait_for_scoring(client)
        sign_in(page, server.address, ADMIN_KEY)

        def portfolio():
            page.reload()
            page.get_by_role("row").nth(100).wait_for()

        def year():
            page.locator("canvas").nth(1).wait_for()
            page.evaluate("document.querySelectorAll('canvas').forEach((old) => old.remove())")
            page.get_by_role("button", name="Year").click()
            page.wait_for_selector("canvas >> nth=1")

        rows = [("The portfolio of 5,000 bridges", median_seconds(portfolio))]
        page.goto(f"{server.address}/#/bridges/{bridge}")
        rows.append(("A year of ten-minute flags", median_seconds(year)))
    print_table(["Page", "Seconds"], rows)
