"""Cost estimates and forecasts through the API, with default settings.

Tests lie after the request's `end`.
"""

import numpy as np
import pandas as pd

from app.simulation.portfolio import simulate_portfolio
from benchmarks.harness import embedded_server, median_seconds, print_table, timed
from tests.support.calls import SHARED_DATA, forecast, ok, send_table, train

METHODS = ("auto", "quadratic", "ann", "cnn")


def as_items(records):
    return [
        {name: value for name, value in row.items() if pd.notna(value)}
        for row in records.drop(columns="cost").to_dict("records")
    ]


def score(client, method, later, end):
    seconds, _ = timed(lambda: train(client, method, kind="cost", method=method, end=end))
    items = pd.DataFrame(
        ok(client.post(f"/models/{method}/cost-estimates", json={"items": as_items(later)}))["items"]
    )
    actual = (later["cost"] / later["deck_area_m2"]).to_numpy()
    ratio, covered = items["unit_cost"] / actual, (items["lower"] <= actual) & (actual <= items["upper"])
    return (
        np.log(ratio).abs().mean(),
        100 * (ratio - 1).abs().mean(),
        100 * covered.mean(),
        items["total_cost"].sum() / later["cost"].sum(),
        seconds,
    )


def massachusetts():
    costs, conditions = (
        pd.read_csv(SHARED_DATA / name) for name in ("massdot_costs.csv", "massdot_conditions.csv.gz")
    )
    with embedded_server() as server:
        client = server.client
        ok(client.post("/cost-records", content=(SHARED_DATA / "massdot_costs.csv").read_bytes()))
        scores = [
            (f"`{method}`", *score(client, method, costs[costs["year"].between(2012, 2014)], 2012))
            for method in METHODS
        ]
        print_table(
            ["Massachusetts", "Mean absolute log error", "Covered, %", "Predicted / actual total"],
            [(n, a, c, d) for n, a, _, c, d, _ in scores],
        )

        ok(client.post("/inspections", content=(SHARED_DATA / "massdot_conditions.csv.gz").read_bytes()))
        items = as_items(costs.sample(10_000, replace=True, random_state=0))
        path = "/models/auto/cost-estimates"
        bulk = median_seconds(lambda: client.post(path, json={"items": items}).raise_for_status())
        singles = median_seconds(
            lambda: [client.post(path, json={"items": [item]}).raise_for_status() for item in items[:100]]
        )
        seconds, result = timed(lambda: forecast(client, "auto", start_year=2017, years=20))
        print_table(
            ["Call", "Seconds"],
            [
                ("10,000 estimates at once", bulk),
                ("100 single estimates", singles),
                (f"20 years, {result['bridges']:,} bridges, two scenarios", seconds),
            ],
        )

    with embedded_server() as server:
        send_table(server.client, "/inspections", known := conditions[conditions["year"] <= 2009])
        send_table(server.client, "/cost-records", costs[costs["year"] <= 2009])
        train(server.client, "then", kind="cost")
        scenarios = [{"name": name, "policy": name} for name in ("as_before", "act_now", "do_nothing")]
        result = forecast(server.client, "then", start_year=2010, years=5, scenarios=scenarios)
    actual = conditions[(conditions["year"] == 2014) & conditions["bridge"].isin(known["bridge"])][
        "condition"
    ]
    rows = [
        (
            "Actual",
            round(costs["cost"][costs["year"].between(2010, 2014)].sum() / 1e6),
            "",
            int((actual <= 4).sum()),
            actual.mean(),
        )
    ]
    for scenario in result["scenarios"]:
        total, last = scenario["total"], scenario["years"][-1]
        mean = np.average(list(map(int, last["conditions"])), weights=list(last["conditions"].values()))
        rows.append(
            (
                f"`{scenario['name']}`",
                round(total["cost"] / 1e6),
                f"{total['lower'] / 1e6:.0f}–{total['upper'] / 1e6:.0f}",
                round(last["poor_bridges"]),
                mean,
            )
        )
    print_table(
        ["From 2009", "2010–2014, USD million", "90% interval", "Poor bridges in 2014", "Mean rating"], rows
    )


def simulated():
    rows = []
    for seed in (301, 302, 303):
        portfolio = simulate_portfolio(seed, records=900)
        is_later = portfolio.records["year"] >= 2023
        with embedded_server() as server:
            send_table(server.client, "/cost-records", portfolio.records[~is_later][:399])
            later = portfolio.records.assign(cost=portfolio.true_costs)[is_later]
            for method in METHODS if seed == 301 else METHODS[:1]:
                _, mape, covered, _, seconds = score(server.client, method, later, 2023)
                rows.append((seed, f"`{method}`", mape, covered, seconds))
    print_table(["Simulated, seed", "Method", "MAPE, %", "Covered, %", "Training, s"], rows)


if __name__ == "__main__":
    if SHARED_DATA.is_dir():
        massachusetts()
    simulated()
