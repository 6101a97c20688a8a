import io

import numpy as np
import openpyxl
import pytest

from app.simulation.portfolio import DECAY, simulate_portfolio
from tests.support.calls import finished, frame, ok, refusal, train

PORTFOLIO = simulate_portfolio(seed=8, records=600, gross_errors=0)
WORKS = PORTFOLIO.records.assign(access=np.where(np.arange(600) % 3, "road", "barge"))
WORKS["cost"] = (WORKS["cost"] * np.where(WORKS["access"] == "barge", 1.6, 1)).round(2)
WORKS["cost per m2"] = WORKS["cost"] / WORKS["deck_area_m2"]


@pytest.fixture(scope="module")
def version(client):
    for path, table in (
        ("bridges/import", PORTFOLIO.bridges),
        ("inspections", PORTFOLIO.inspections),
        ("cost-records", WORKS),
    ):
        ok(client.post(f"/{path}", content=table.to_csv(index=False)))
    return train(client, "c", kind="cost", end=2022)


def estimates(client, items, model="c"):
    return ok(client.post(f"/models/{model}/cost-estimates", json={"items": items}))


def forecast(client, **request):
    job = finished(
        client,
        ok(client.post("/models/c/budget-forecasts", json={"start_year": 2025, "years": 8} | request), 202),
    )
    assert job["status"] == "succeeded", job
    return job["result"]


def test_estimates_of_later_works_are_close_covered_and_explained(client, version):
    later = WORKS[WORKS["year"] >= 2022]
    items = estimates(client, later.drop(columns=["cost", "cost per m2"]).to_dict("records"))["items"]
    median, lower, upper, total = (
        np.array([item[name] for item in items]) for name in ("unit_cost", "lower", "upper", "total_cost")
    )
    assert np.mean(np.abs(median / later["cost per m2"] - 1)) < 0.08
    assert 0.82 < np.mean((lower < later["cost per m2"]) & (later["cost per m2"] < upper)) < 0.98
    assert total.sum() == pytest.approx(later["cost"].sum(), rel=0.04)
    assert items[0]["base_unit_cost"] * np.prod(list(items[0]["contributions"].values())) == pytest.approx(
        median[0], rel=2e-3
    )
    by_access = {
        access: item["contributions"]["access"] for access, item in zip(later["access"], items, strict=True)
    }
    assert by_access["barge"] / by_access["road"] == pytest.approx(1.6, rel=0.06)
    alike = WORKS.set_index("record_id").loc[[item["similar"][0]["record_id"] for item in items]]
    assert np.mean(alike["condition"].to_numpy() == later["condition"]) > 0.8
    assert (version["trained_until"], "cost per m2" in version["factors"]) == (2022, False)


def test_a_bridges_id_is_enough_and_doubts_are_stated(client, version):
    bridge, last = PORTFOLIO.bridges.iloc[7], PORTFOLIO.inspections.query("bridge == 'N00007'").iloc[-1]
    spelled_out = bridge.drop(["bridge", "owner"]).to_dict() | {
        "condition": int(last["condition"]),
        "condition_scale": "jtg_class",
    }
    answer = estimates(
        client,
        [
            {"bridge": "N00007", "year": 2026},
            spelled_out | {"year": 2026},
            {"bridge": "N00007", "year": 2015, "location": "moon"},
        ],
    )
    by_id, by_factors, odd = answer["items"]
    assert by_id["unit_cost"] == by_factors["unit_cost"]
    assert ("year" in by_id["extrapolated"], by_id["unseen"], odd["extrapolated"], odd["unseen"]) == (
        True,
        [],
        [],
        ["location"],
    )
    assert "GDP growth after 2021" in answer["assumptions"][0]
    for item, cause in (
        ({"bridge": "nowhere"}, "unknown"),
        ({"bridge": "N00007", "acess": "road"}, "acess"),
        ({"bridge": "N00007", "currency": "USD"}, "EUR"),
    ):
        assert cause in refusal(
            client.post("/models/c/cost-estimates", json={"items": [item | {"year": 2026}]})
        )
    assert "cost model" in refusal(client.get("/models/c/control-values"))


def test_a_price_series_carries_estimates_and_its_forecasts_can_be_revised(client, version):
    past = dict.fromkeys(map(str, range(2010, 2025)), 4.5)
    ok(client.put("/economic-series/prices", json={"values": past}))
    train(client, "priced", kind="cost", price_series="prices")

    def unit_cost():
        return estimates(client, [{"bridge": "N00001", "year": 2026}], "priced")["items"][0]["unit_cost"]

    assumed = unit_cost()
    ok(client.put("/economic-series/prices", json={"values": past | {"2025": 20, "2026": 20}}))
    assert unit_cost() / assumed == pytest.approx((1.2 / 1.045) ** 2, rel=1e-4)


def test_currencies_are_never_mixed_and_too_few_records_are_refused(client, version):
    ok(client.put("/cost-records/yen", json={"year": 2030, "cost": 1, "currency": "JPY", "deck_area_m2": 1}))
    assert "filter.currency" in refusal(client.post("/models/x/versions", json={"kind": "cost"}))
    assert "Too little data" in refusal(
        client.post("/models/x/versions", json={"kind": "cost", "filter": {"currency": "JPY"}})
    )
    ok(client.delete("/cost-records/yen"))


def test_scenarios_stand_side_by_side_and_one_becomes_the_plan(client, version):
    ok(client.put("/bridges/uninspected", json={"owner": "state", "deck_area_m2": 10}))
    state = PORTFOLIO.bridges["bridge"][PORTFOLIO.bridges["owner"] == "state"]
    scenarios = [{"name": "now"}, {"name": "defer", "policy": "defer"}, {"name": "cap", "annual_cap": 1e6}]
    committed = [{"bridge": state.iloc[0], "year": 2026, "cost": 123_456}]
    result = forecast(
        client, scenarios=scenarios, discount_rate=0.05, filter={"owner": "state"}, committed=committed
    )
    now, defer, cap = result["scenarios"]
    assert (result["bridges"], result["left_out"]) == (
        len(state),
        [{"bridge": "uninspected", "reason": "no inspection by 2025"}],
    )
    assert np.diagonal(result["transitions"], 1) == pytest.approx(DECAY[:4], abs=0.035)

    due = PORTFOLIO.inspections[
        (PORTFOLIO.inspections["year"] == 2024) & (PORTFOLIO.inspections["condition"] >= 4)
    ]
    due = due["bridge"][due["bridge"].isin(state)]
    priced = sum(
        item["total_cost"]
        for item in estimates(client, [{"bridge": bridge, "year": 2025} for bridge in due])["items"]
    )
    assert (now["years"][0]["works"], now["years"][0]["cost"]) == (len(due), pytest.approx(priced, rel=0.02))
    assert {work["bridge"] for work in now["works"][: len(due)]} == set(due)
    assert now["years"][2]["discounted"] == pytest.approx(now["years"][2]["cost"] / 1.05**2)
    assert [year["cost"] for year in defer["years"][:3]] == [0, 123_456, 0]
    assert defer["years"][4]["poor_bridges"] > 3 * now["years"][4]["poor_bridges"]
    assert (
        max(year["cost"] for year in cap["years"])
        <= 1e6
        < cap["years"][0]["backlog"] + cap["years"][0]["cost"]
    )

    path = f"/budget-forecasts/{result['forecast']}"
    by_bridge = frame(client, f"{path}/costs", scenario="now")
    assert by_bridge["cost"].sum() == pytest.approx(now["total"]["cost"], rel=1e-5)
    assert openpyxl.load_workbook(io.BytesIO(client.get(f"{path}/workbook").content))["years"].max_row == 25
    planned = ok(client.post(f"{path}/adopt", json={"scenario": "now"}))["planned_works"]
    assert ok(client.get(f"/bridges/{due.iloc[0]}/status"))["planned_work"]["year"] == 2025
    assert {work["bridge"] for work in ok(client.get("/planned-works?year=2025"))["items"]} == set(due)
    assert (
        sum(c["type"] == "planned_work.set" for c in ok(client.get("/changes?limit=1000"))["items"])
        == planned
    )


def test_a_supplied_chain_is_used_and_a_backward_policy_refused(client, version):
    frozen = forecast(client, transitions=np.eye(5).tolist(), money="real")
    assert [year["cost"] for year in frozen["scenarios"][0]["years"][1:]] == [0] * 7
    backward = {
        "start_year": 2025,
        "years": 2,
        "scenarios": [{"name": "x", "policy": {"trigger": 2, "restores_to": 4}}],
    }
    assert "better than" in refusal(client.post("/models/c/budget-forecasts", json=backward))
