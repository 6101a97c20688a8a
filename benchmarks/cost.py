"""Cost estimates with default settings, on works that lie after everything that was learned from."""

import numpy as np
import pandas as pd

from app.analysis.cost.backtest import judge_cut, sum_up
from app.analysis.cost.spread import Spread
from app.costs.schemas import COMPONENTS
from app.simulation.portfolio import simulate_portfolio
from benchmarks.harness import embedded_server, median_seconds, print_table
from tests.support.calls import SHARED_DATA, ok, send_table, train
from tests.support.cost_records import as_records, fit

METHODS = ("auto", "quadratic", "ann", "cnn")
CUTS, EARLIER_CUTS, LAST_YEAR = range(2007, 2013), range(2003, 2007), 2014
SCORES = ["Log error", "Covered, %", "Interval score", "Expected / spent"]
SIMULATED = {
    "8% noise": {"gross_errors": 0},
    "8% noise, 7% gross errors": {},
    "70% noise": {"gross_errors": 0, "noise": 0.7},
    "30% noise, large decks often patched": {"gross_errors": 0, "noise": 0.3, "patches": 0.2},
    "30% noise, 60 records": {"gross_errors": 0, "noise": 0.3, "records": 60},
}


def as_items(records):
    return [
        {name: value for name, value in row.items() if pd.notna(value)}
        for row in records.drop(columns="cost").to_dict("records")
    ]


def estimated(client, model, works):
    """The estimates, beside what was spent."""
    answer = ok(client.post(f"/models/{model}/cost-estimates", json={"items": as_items(works)}))
    return pd.DataFrame(answer["items"]).assign(cost=works["cost"].to_numpy())


def interval_score(actual, lower, upper):
    """Of logarithms: the width, and 20 times each miss. Neither a wider nor a narrower interval gains."""
    return np.mean(np.log(upper / lower) + 20 * np.abs(np.log(actual / np.clip(actual, lower, upper))))


def scores(items):
    actual = items["cost"] / items["deck_area_m2"]
    return (
        np.log(items["unit_cost"] / actual).abs().mean(),
        100 * actual.between(items["lower"], items["upper"]).mean(),
        interval_score(actual, items["lower"], items["upper"]),
        items["total_cost"].sum() / items["cost"].sum(),
    )


def at_cut(client, costs, cut, method="auto"):
    """The next three years' estimates."""
    model = f"{method}-{cut}"
    train(client, model, kind="cost", method=method, end=cut + 1)
    return estimated(client, model, costs[costs["year"].between(cut + 1, min(cut + 3, LAST_YEAR))])


def single_costs(client, costs):
    by_cut = {cut: at_cut(client, costs, cut) for cut in (*EARLIER_CUTS, *CUTS)}
    items = pd.concat(by_cut[cut] for cut in CUTS)
    areas = items["deck_area_m2"]
    parts = {
        "Cuts 2007 to 2012": items,
        "Of those, the smaller half of the decks": items[areas <= areas.median()],
        "Of those, the largest tenth": items[areas >= areas.quantile(0.9)],
        **{f"Cut {cut}": by_cut[cut] for cut in CUTS},
        "Cuts 2003 to 2006": pd.concat(by_cut[cut] for cut in EARLIER_CUTS),
    }
    print_table(["Massachusetts", "Estimates", *SCORES], [(n, len(p), *scores(p)) for n, p in parts.items()])


def stored_bridges(client, costs):
    """A bridge's id should give what its record's factors give."""
    works = costs[costs["year"].between(2012, LAST_YEAR)]
    spelled_out = estimated(client, "auto-2011", works)["total_cost"].sum()
    conditions = pd.read_csv(SHARED_DATA / "massdot_conditions.csv.gz")
    components = pd.read_csv(SHARED_DATA / "massdot_components.csv.gz")
    components = components.rename(columns={name.removesuffix("_rating"): name for name in COMPONENTS})
    rows = []
    for name, inspections in (
        ("Overall conditions only", conditions),
        ("With component ratings", conditions.merge(components, "left", ["bridge", "year"])),
    ):
        send_table(client, "/inspections", inspections)
        by_id = estimated(client, "auto-2011", works[["bridge", "year", "cost"]])
        rows.append((name, by_id["total_cost"].sum() / spelled_out))
    print_table(["Stored inspections", "Total from bridges' ids / from the records' factors"], rows)


def yearly_totals(costs):
    records = as_records(costs[costs["year"] <= LAST_YEAR], COMPONENTS[:3])
    rows = []
    for name, cuts in (("Cuts 2007 to 2012", CUTS), ("Cuts 2003 to 2006", EARLIER_CUTS)):
        fits = {cut: fit(records[records.years <= cut]) for cut in cuts}
        years = [y for cut in cuts for y in judge_cut(fits[cut], cut, records, np.ones(len(records)), 5)]
        missed = sorted({each.year for each in years if not each.is_covered})
        width = np.median([each.upper / each.lower for each in years])
        rows.append((name, f"{sum_up(years).totals_covered} of {len(years)}", width, str(missed)[1:-1]))
    print_table(["Five years ahead, given the works", "Totals covered", "Upper / lower", "Missed"], rows)


def massachusetts():
    costs = pd.read_csv(SHARED_DATA / "massdot_costs.csv")
    with embedded_server() as server:
        client = server.client
        ok(client.post("/cost-records", content=(SHARED_DATA / "massdot_costs.csv").read_bytes()))
        single_costs(client, costs)
        rows = [(f"`{method}`", *scores(at_cut(client, costs, 2011, method))) for method in METHODS[1:]]
        print_table(["Cut 2011", *SCORES], rows)
        stored_bridges(client, costs)

        items = as_items(costs.sample(10_000, replace=True, random_state=0))
        path = "/models/auto-2011/cost-estimates"
        bulk = median_seconds(lambda: client.post(path, json={"items": items}).raise_for_status())
        singles = median_seconds(
            lambda: [client.post(path, json={"items": [item]}).raise_for_status() for item in items[:100]]
        )
        print_table(["Call", "Seconds"], [("10,000 estimates at once", bulk), ("100 single ones", singles)])
    yearly_totals(costs)


def simulated_scores(seed, settings):
    records = as_records(simulate_portfolio(seed, **{"records": 500} | settings).records)
    fitted, later = fit(records[records.years <= 2021]), records[records.years > 2021]
    band = Spread.of(fitted).around(fitted.predictor.predict(later.factors), later.factors, 2021)
    actual = np.exp(later.log_cost)
    backtest = sum_up(judge_cut(fitted, 2021, records, np.ones(len(records))))
    # One interval around these medians, with its ends chosen in hindsight.
    ends = np.quantile(actual / band.median, [0.05, 0.95])
    return (
        backtest.mean_absolute_log_error,
        100 * backtest.interval_coverage,
        interval_score(actual, band.lower, band.upper),
        backtest.total_ratio,
        interval_score(actual, *np.outer(ends, band.median)),
        100 * backtest.totals_covered / len(backtest.years),
    )


def simulated():
    rows = [
        (name, *np.mean([simulated_scores(seed, settings) for seed in range(301, 341)], axis=0))
        for name, settings in SIMULATED.items()
    ]
    print_table(["Simulated, 40 portfolios each", *SCORES, "Score in hindsight", "Totals covered, %"], rows)


def simulated_methods():
    portfolio = simulate_portfolio(301, records=900)
    is_later = portfolio.records["year"] >= 2023
    rows = []
    with embedded_server() as server:
        send_table(server.client, "/cost-records", portfolio.records[~is_later][:399])
        for method in METHODS:
            train(server.client, method, kind="cost", method=method)
            items = estimated(
                server.client, method, portfolio.records.assign(cost=portfolio.true_costs)[is_later]
            )
            errors = items["unit_cost"] * items["deck_area_m2"] / items["cost"] - 1
            rows.append((f"`{method}`", 100 * errors.abs().mean()))
    print_table(["Simulated", "MAPE, %"], rows)


if __name__ == "__main__":
    if SHARED_DATA.is_dir():
        massachusetts()
    simulated()
    simulated_methods()
