import numpy as np
import pytest

from app.simulation.portfolio import simulate_portfolio
from tests.support.calls import ok, refusal, train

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
