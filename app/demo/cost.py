"""A network whose past works price its next ones."""

from app.demo.tour import Tour
from app.simulation.portfolio import simulate_portfolio


def show(tour: Tour) -> None:
    tour.heading("A network (simulated): 300 bridges, 15 years of inspections, and 399 past works")
    portfolio = simulate_portfolio(gross_errors=0)
    for path, table in (
        ("bridges/import", portfolio.bridges),
        ("inspections", portfolio.inspections),
        ("cost-records", portfolio.records),
    ):
        tour.call("POST", f"/{path}", content=table.to_csv(index=False))
    tour.wait_for(tour.call("POST", "/models/upkeep/versions", json={"kind": "cost"}))
    metrics = tour.call("GET", "/models/upkeep/versions/1")["metrics"]
    tour.say(
        f"On the latest {metrics['records']} works, unseen, its estimates are {metrics['mape']:.1%} off; "
        "the simulated noise is 8%."
    )
    (item,) = tour.call(
        "POST", "/models/upkeep/cost-estimates", json={"items": [{"bridge": "N00007", "year": 2026}]}
    )["items"]
    tour.say(
        f"Bridge N00007 in 2026: EUR {item['unit_cost']:.0f} a m² ({item['lower']:.0f} to "
        f"{item['upper']:.0f}), {item['total_cost']:,.0f} in all."
    )

    scenarios = [
        {"name": "act now"},
        {"name": "defer five years", "policy": "defer"},
        {"name": "2 million a year", "annual_cap": 2e6},
        {"name": "under 10% poor", "target": {"poor_area_share": 0.1}},
    ]
    request = {"start_year": 2025, "years": 10, "discount_rate": 0.03, "scenarios": scenarios}
    forecast = tour.wait_for(tour.call("POST", "/models/upkeep/budget-forecasts", json=request))
    rows = [
        (
            each["name"],
            *(each["total"][part] / 1e6 for part in ("cost", "lower", "upper")),
            each["end_state"]["cost_with_liability"] / 1e6,
            each["years"][4]["poor_bridges"],
        )
        for each in forecast["scenarios"]
    ]
    tour.table(["2025–2034, EUR million", "cost", "from", "to", "whole cost", "poor bridges, 2029"], rows)
    tour.call("POST", f"/budget-forecasts/{forecast['forecast']}/adopt", json={"scenario": "act now"})
