"""Budget forecasts with default settings, against what then happened, a solver, and known rates.

`python -m benchmarks.budget cuts speed` runs some of the parts.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from sqlalchemy import make_url

from app.analysis.budget.learning import learn
from app.budgets.portfolio import load_portfolio
from app.budgets.requests import ForecastIn
from app.core.database import Database
from app.simulation.portfolio import simulate_portfolio
from benchmarks.harness import embedded_server, print_table, timed
from tests.support.budgets import as_inspections, known_network, most_area_years
from tests.support.calls import SHARED_DATA, forecast, frame, ok, send_table, train

AS_BEFORE = [{"name": "as before", "policy": "as_before"}]
UNDER_A_TENTH = {"poor_area_share": 0.1}


def massachusetts():
    return (pd.read_csv(SHARED_DATA / name) for name in ("massdot_costs.csv", "massdot_conditions.csv.gz"))


def cuts():
    """The server holds nothing from after a cut when that is forecast."""
    costs, conditions = massachusetts()
    spent, rows, known_to = costs.groupby("year")["cost"].sum(), [], 0
    with embedded_server() as server:
        client = server.client
        for cut in range(2007, 2013):
            for path, table in (("/inspections", conditions), ("/cost-records", costs)):
                send_table(client, path, table[table["year"].between(known_to + 1, cut)])
            known_to = cut
            train(client, f"to{cut}", kind="cost")
            result = forecast(client, f"to{cut}", start_year=cut + 1, years=5, scenarios=AS_BEFORE)
            years = [year for year in result["scenarios"][0]["years"] if year["year"] <= 2016]
            known = conditions[conditions["year"] <= cut].groupby("bridge")["condition"].last()
            bridges = set(known.index) - {each["bridge"] for each in result["left_out"]}
            last = years[-1]
            then = conditions[(conditions["year"] == last["year"]) & conditions["bridge"].isin(bridges)]
            poor = then[then["condition"] <= 4]
            was_poor = bridges & set(known.index[known <= 4])
            # The records of 2015 and 2016 are unfinished.
            billed = [year for year in years if year["year"] <= 2014]
            rows.append(
                {
                    "Known to": cut,
                    "Year": last["year"],
                    "Poor bridges": len(poor),
                    "Forecast": round(last["poor_bridges"]),
                    "90% interval": f"{last['poor_bridges_lower']:.0f}–{last['poor_bridges_upper']:.0f}",
                    "Ratio": last["poor_bridges"] / len(poor),
                    "Were poor, and are unlisted by then": len(was_poor - set(then["bridge"])),
                    "Ratio, poor area": last["poor_area_share"]
                    / (poor["deck_area_m2"].sum() / then["deck_area_m2"].sum()),
                    "Years of spending": len(billed),
                    "Inside the interval": sum(y["lower"] <= spent[y["year"]] <= y["upper"] for y in billed),
                    "Its upper over lower end": np.mean([y["upper"] / y["lower"] for y in billed]),
                    "Forecast / spent": sum(y["cost"] for y in billed)
                    / sum(spent[y["year"]] for y in billed),
                }
            )
    table = pd.DataFrame(rows)
    print_table(list(table), [row.values() for row in rows])
    print_table(
        ["Mean ratio of poor bridges", "Mean absolute error, %", "Years of spending inside the interval"],
        [
            (
                f"{table['Ratio'].mean():.3f}",
                100 * (table["Ratio"] - 1).abs().mean(),
                f"{table['Inside the interval'].sum()} of {table['Years of spending'].sum()}",
            )
        ],
    )


def allocation():
    costs, conditions = massachusetts()
    rules = {
        "Worst first": {"objective": "worst_first"},
        "Default": {},
        "No safety floor": {"safety_floor": "none"},
    }
    with embedded_server() as server:
        client = server.client
        send_table(client, "/inspections", conditions)
        send_table(client, "/cost-records", costs)
        train(client, "c", kind="cost")

        def scenarios(**limit):
            listed = [{"name": name} | own | limit for name, own in rules.items()]
            return forecast(client, "c", start_year=2017, years=10, scenarios=listed)["scenarios"]

        found, capped = scenarios(target=UNDER_A_TENTH), scenarios(annual_cap=300e6)
        budgets = [each["target"]["annual_budget"] for each in found]
        print_table(
            [
                *("2017 to 2026", "Yearly budget for under 10%, USD million", "Over worst first's"),
                *("Then at NBI 2 or worse", "With 300 million: poor area, %", "At NBI 2 or worse"),
            ],
            [
                (
                    *(
                        least["name"],
                        budget / 1e6,
                        budget / budgets[0],
                        least["years"][-1]["critical_bridges"],
                    ),
                    *(100 * own["years"][-1]["poor_area_share"], own["years"][-1]["critical_bridges"]),
                )
                for least, budget, own in zip(found, budgets, capped, strict=True)
            ],
        )

        caps = (2.8e6, 10e6, 50e6, 150e6, 300e6)
        listed = [{"name": f"{cap / 1e6:g}", "annual_cap": cap} for cap in caps]
        result = forecast(client, "c", start_year=2017, years=10, scenarios=listed)
        works = frame(client, f"/budget-forecasts/{result['forecast']}/works").query("year < 2022")
        used = works.groupby(["scenario", "year"])["cost"].sum()
        print_table(
            ["Cap, USD million", "Least use in five years, %", "Most, %", "Works larger than the cap"],
            [
                (name, 100 * used[name].min() / cap, 100 * used[name].max() / cap, len(each["over_cap"]))
                for cap, each in zip(caps, result["scenarios"], strict=True)
                for name in [each["name"]]
            ],
        )
        print_optimum(client, conditions.query("year == 2016 and condition <= 4 and deck_area_m2 > 0"), rules)


def print_optimum(client, poor, rules):
    """Ten samples of 40 poor bridges that decay no further, with money for half in five years."""
    shares = {name: [] for name in rules}
    for seed in range(10):
        bridges = list(poor["bridge"].sample(40, random_state=seed))
        items = [{"bridge": bridge, "year": year} for bridge in bridges for year in range(2017, 2022)]
        priced = pd.DataFrame(ok(client.post("/models/c/cost-estimates", json={"items": items}))["items"])
        costs = priced["total_cost"].to_numpy().reshape(40, 5)
        cap = costs[:, 0].sum() / 10
        best = most_area_years(priced["deck_area_m2"][::5], costs, cap)
        listed = [{"name": name, "annual_cap": cap} | own for name, own in rules.items()]
        request = {"filter": {"bridges": bridges}, "transitions": np.eye(10).tolist(), "scenarios": listed}
        for each in forecast(client, "c", start_year=2017, years=5, **request)["scenarios"]:
            bought = sum(work["deck_area_m2"] * (2022 - work["year"]) for work in each["works"])
            shares[each["name"]].append(100 * bought / best)
    print_table(
        ["Years of sound deck area, % of HiGHS's bound", "Mean", "Least"],
        [(name, np.mean(own), min(own)) for name, own in shares.items()],
    )


def maryland():
    """Each fifth of the bridges is foretold by a model of the others."""
    with embedded_server() as server:
        for year in (2007, 2017):
            ok(
                server.client.post(
                    "/bridges/import?skip_invalid=true",
                    content=(SHARED_DATA / f"nbi_maryland_{year}.txt").read_bytes(),
                )
            )
        database = Database(make_url(f"sqlite:///{server.environment['SPANWATCH_DATA_DIR']}/spanwatch.db"))
        with database.read() as session:
            portfolio = load_portfolio(session, ForecastIn(start_year=2018, years=1))
    pairs, rows = portfolio.pairs, []
    unknown = {name: np.full(len(pairs), np.nan) for name in ("age", "traffic", "area", "components")}
    bare = replace(pairs, traits=replace(pairs.traits, material=np.full(len(pairs), None), **unknown))
    folds = np.random.default_rng(0).integers(5, size=len(pairs))
    for name, own in (("Condition alone", bare), ("With the bridges' traits", pairs)):
        chances = np.zeros((len(pairs), 10))
        for fold in range(5):
            chances[folds == fold] = later_ratings(own[folds == fold], *learn(own[folds != fold], 10))
        loss = -np.log(chances[np.arange(len(pairs)), pairs.after]).mean()
        rows.append((name, len(pairs), f"{loss:.3f}", round(chances[:, :5].sum()), np.sum(pairs.after <= 4)))
    print_table(["Maryland, 2007 to 2017", "Pairs", "Log loss", "Poor bridges foretold", "Actual"], rows)
    reasons = pd.Series([each.reason for each in portfolio.left_out]).value_counts()
    print_table(["Left out", "Bridges"], reasons.items())


def later_ratings(pairs, falls, rises):
    """The chance of each rating at each pair's second inspection."""
    now = np.eye(10)[pairs.before]
    is_first = now == 1
    is_lower = np.arange(10) < pairs.before[:, None]

    def chances(moves):
        paces = (
            moves.pace(**vars(pairs.traits) | changed)[:, None]
            for changed in ({}, {"components": 1.0}, {"components": np.nan})
        )
        odds = np.exp(moves.log_odds) * np.select([is_first, is_lower, ~is_lower], list(paces))
        return odds / (1 + odds)

    rise = chances(rises)
    fall = (1 - rise) * chances(falls)
    for year in range(pairs.years.max()):
        later = now * (1 - rise - fall) + (now * fall) @ falls.outcomes + (now * rise) @ rises.outcomes
        now = np.where(pairs.years[:, None] > year, later, now)
    return now


def known_rates():
    """Eight networks of 3,000 bridges, inspected from 2000 to 2020, and forecast to 2030."""
    rows = []
    with embedded_server() as server:
        client = server.client
        send_table(client, "/cost-records", simulate_portfolio().records.drop(columns="bridge"))
        train(client, "c", kind="cost")
        for gap in (1, 2, 10):
            found = []
            for seed in range(8):
                bridges, ratings = known_network(seed, 3_000, range(2000, 2031))
                owner = f"{gap}-{seed}-"
                send_table(
                    client, "/bridges/import", bridges.assign(bridge=owner + bridges["bridge"], owner=owner)
                )
                seen = as_inspections(ratings[list(range(2000, 2021, gap))].rename(index=owner.__add__))
                send_table(client, "/inspections", seen)
                request = {"filter": {"owner": owner}, "scenarios": AS_BEFORE}
                result = forecast(client, "c", start_year=2021, years=10, **request)
                last, poor = result["scenarios"][0]["years"][-1], (ratings[2030] <= 4).sum()
                effects = result["deterioration"]["effects"]
                found.append(
                    (
                        last["poor_bridges"] / poor,
                        last["poor_bridges_lower"] <= poor <= last["poor_bridges_upper"],
                        effects.get("material: steel", 1) / effects.get("material: concrete", 1),
                        effects.get("age", 1),
                        len(effects.keys() & {"traffic", "area", "recent_fall"}),
                    )
                )
            ratio, inside, steel, age, idle = np.mean(found, axis=0)
            rows.append((gap, ratio, round(8 * inside), steel, age, round(8 * idle)))
    print_table(
        [
            *("Years between inspections", "Poor bridges, forecast / true", "Inside the interval, of 8"),
            *("Steel (true: 2)", "Age 50 over 25 (true: 1.31)", "Idle traits kept, of 24"),
        ],
        rows,
    )


def speed():
    portfolio = simulate_portfolio(bridges=50_000)
    with embedded_server() as server:
        client = server.client
        send_table(client, "/bridges/import", portfolio.bridges)
        send_table(client, "/inspections", portfolio.inspections.query("year >= 2020"))
        send_table(client, "/cost-records", portfolio.records)
        train(client, "c", kind="cost")
        requests = {
            "The two default scenarios": {},
            "One under a cap": {"scenarios": [{"name": "capped", "annual_cap": 3e8}]},
            "Finding the budget, with its curve": {"scenarios": [{"name": "found", "target": UNDER_A_TENTH}]},
        }
        rows = [
            (name, timed(lambda own=own: forecast(client, "c", start_year=2025, years=20, **own))[0])
            for name, own in requests.items()
        ]
    print_table(["50,000 bridges over 20 years", "Seconds"], rows)


if __name__ == "__main__":
    real = (cuts, allocation, maryland) if SHARED_DATA.is_dir() else ()
    for part in (*real, known_rates, speed):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
