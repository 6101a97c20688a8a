"""Cost records and models, and what concerns all bridges at once."""

import json
from functools import partial

from app.simulation.portfolio import simulate_portfolio
from benchmarks.harness import getting, posting
from tests.support.calls import forecast, ok, send_table, train, wait_for_scoring

_RECORDS = (200, 2_000, 20_000)
_BRIDGES = (100, 5_000, 50_000)
_ITEMS = (1, 1_000, 10_000)


def costs(server, size, seed):
    client = server.client
    records = simulate_portfolio(seed, bridges=_RECORDS[size] // 2, records=_RECORDS[size]).records
    yield "Import cost records", _RECORDS, posting(client, "/cost-records", records.to_csv(index=False))
    yield "Export cost records as CSV", _RECORDS, getting(client, "/cost-records", format="csv")
    for method in ("auto", "quadratic", "ann", "cnn"):
        yield (
            f"Train on cost records: `{method}`",
            _RECORDS,
            partial(train, client, method, kind="cost", method=method),
        )
    works = records.drop(columns=["cost", "record_id"]).assign(year=2026)[: _ITEMS[size]]
    body = json.dumps({"items": works.to_dict("records")})
    for method in ("auto", "cnn"):
        yield (
            f"Cost estimates, `{method}`",
            _ITEMS,
            posting(client, f"/models/{method}/cost-estimates", body),
        )
    yield "Cost report, on records", _RECORDS, getting(client, "/models/auto/versions/1/report")


def whole_network(server, size, seed):
    client = server.client
    portfolio = simulate_portfolio(seed, bridges=_BRIDGES[size])
    inspections = portfolio.inspections.query("year >= 2020")
    yield (
        "Import bridges",
        _BRIDGES,
        posting(client, "/bridges/import", portfolio.bridges.to_csv(index=False)),
    )
    yield (
        "Import five inspections each, for bridges",
        _BRIDGES,
        posting(client, "/inspections", inspections.to_csv(index=False)),
    )
    send_table(client, "/cost-records", portfolio.records)
    train(client, "cost", kind="cost")
    forecasting = partial(forecast, client, "cost", start_year=2025, years=20)
    yield "Forecast 20 years in two scenarios, for bridges", _BRIDGES, forecasting

    results = [forecasting() for _ in range(2)]
    path = f"/budget-forecasts/{results[0]['forecast']}"
    yield "Its ranked works as CSV, for bridges", _BRIDGES, getting(client, f"{path}/works", format="csv")
    yield "Its workbook, for bridges", _BRIDGES, getting(client, f"{path}/workbook")

    target = [{"name": "goal", "target": {"poor_area_share": 0.1}}]
    yield "Find the budget for a target, for bridges", _BRIDGES, partial(forecasting, scenarios=target)

    def adopt():
        # Two forecasts in turn, so that every work changes each time.
        results.reverse()
        scenario = {"scenario": results[0]["scenarios"][0]["name"]}
        assert ok(client.post(f"/budget-forecasts/{results[0]['forecast']}/adopt", json=scenario))[
            "planned_works"
        ]

    yield "Adopt a plan, for bridges", _BRIDGES, adopt

    # One bridge in fifty has a logger, which has fallen silent.
    for bridge in portfolio.bridges["bridge"][::50]:
        ok(client.patch(f"/bridges/{bridge}", json={"stale_after": "1h"}))
        ok(client.post(f"/bridges/{bridge}/readings", json=[{"time": "2024-01-01T00:00Z", "T": 1}]))
    wait_for_scoring(client)
    for listed in (
        "bridges",
        "portfolio",
        "portfolio?search=N0004",
        "alarms",
        "incidents",
        "planned-works",
        "changes",
        "jobs",
    ):
        listing = partial(client.get, f"/{listed}")
        yield f"A page of `/{listed}`, among bridges", _BRIDGES, lambda get=listing: get().raise_for_status()
    yield "`/metrics`, among bridges", _BRIDGES, getting(client, "/metrics")
