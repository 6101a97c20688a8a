"""What an estimate takes from a stored bridge, and what it says about that."""

import json

import numpy as np
import pytest

from app.analysis.cost.model import CostModel
from app.models.service import version_files
from app.simulation.portfolio import simulate_portfolio
from tests.support.calls import ok, send_table, train

# The same lookups meet PostgreSQL in test_cost_models.py.
pytestmark = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)

_RANDOM = np.random.default_rng(0)
WORKS = simulate_portfolio(seed=9, records=95, gross_errors=0).records.drop(columns=["bridge", "gdp_growth"])
WORKS["condition"], WORKS["condition_scale"] = _RANDOM.integers(2, 7, len(WORKS)), "nbi"
WORKS["Deck rating"] = WORKS["condition"] + _RANDOM.integers(0, 3, len(WORKS))
WORKS["material"] = _RANDOM.choice(["steel", "concrete"], len(WORKS))
WORKS["work_type"] = "repair"


def true_unit_cost(deck_rating, material):
    """Prices stand still in these records."""
    return 5_000 * 0.8**deck_rating * np.where(material == "steel", 1.5, 1)


WORKS["cost"] = true_unit_cost(WORKS["Deck rating"], WORKS["material"]) * WORKS["deck_area_m2"]
WORKS["cost"] = (WORKS["cost"] * _RANDOM.lognormal(0, 0.03, len(WORKS))).round(2)


@pytest.fixture(scope="module")
def version(client):
    send_table(client, "/cost-records", WORKS)
    for bridge in ("rated", "plain"):
        ok(client.put(f"/bridges/{bridge}", json={"deck_area_m2": 800, "material": "steel", "year_built": 0}))
    rows = "rated,2010,4,6\nrated,2023,3,3\nrated,2024,8,8\nplain,2008,3,\n"
    ok(client.post("/inspections?condition_scale=nbi", content=f"bridge,year,condition,deck_rating\n{rows}"))
    return train(client, "c", kind="cost")


def estimate(client, model="c", **item):
    """The same whether its bridge is looked up alone or read with many."""
    one, many = (
        ok(client.post(f"/models/{model}/cost-estimates", json={"items": [item] * n})) for n in (1, 9)
    )
    for name in ("factors", "sources", "warnings"):
        assert one["items"][0][name] == many["items"][8][name]
    return one["items"][0] | {"price_rise": one["price_rise"]}


def test_a_stored_bridge_gives_its_components_and_further_facts(client, version):
    item = estimate(client, bridge="rated", year=2020, location="coast")
    assert item["unit_cost"] == pytest.approx(true_unit_cost(6, "steel"), rel=0.04)
    shown = {name: (item["factors"][name], item["sources"][name]) for name in item["factors"]}
    assert (
        shown.items()
        >= {
            "Deck rating": (6, "inspection"),
            "material": ("steel", "bridge"),
            "location": ("coast", "given"),
            "age": (None, "unknown"),
        }.items()
    )
    assert item["inspection_year"] == 2010
    worse = estimate(client, bridge="rated", year=2020, condition=2, condition_scale="nbi")
    assert worse["factors"]["Deck rating"] == 4


def test_an_inspection_in_the_works_year_counts_unless_it_shows_its_result(client, version):
    used = [
        estimate(client, bridge="rated", year=year)["inspection_year"] for year in (2009, 2023, 2024, 2025)
    ]
    assert used == [None, 2023, 2023, 2024]


def test_an_old_inspection_is_used_with_a_warning_and_a_missing_component_follows_it(client, version):
    item = estimate(client, bridge="plain", year=2024)
    assert (item["factors"]["condition"], item["factors"]["Deck rating"]) == (3, None)
    # In the records, a deck is rated one above the condition on average.
    assert item["unit_cost"] == pytest.approx(true_unit_cost(4, "steel"), rel=0.08)
    assert item["lower"] < true_unit_cost(5, "steel") < true_unit_cost(3, "steel") < item["upper"]
    assert "that of 2008, 16 years before" in item["warnings"][0]


@pytest.mark.parametrize("year_built", [0, 65, 2030])
def test_whatever_cannot_count_is_named(client, version, year_built):
    stated = {"work_type": "painting", "year_built": year_built, "span_m": 20}
    item = estimate(client, bridge="nowhere", year=2024, deck_area_m2=500, **stated)
    assert (item["unseen"], item["unused"]) == (["bridge", "work_type"], ["span_m", "work_type"])
    assert item["factors"]["age"] is None
    for warning, cause in zip(item["warnings"][:3], ("'nowhere'", "'painting'", "`year_built`"), strict=True):
        assert cause in warning
    assert estimate(client, year=2024, deck_area_m2=500, work_type="Repair")["unseen"] == []


def test_prices_rise_at_a_stated_usual_rate_until_the_owner_stores_a_series(client, version):
    def rise(model):
        first, last = (estimate(client, model, bridge="plain", year=year) for year in (2025, 2035))
        return (
            last["unit_cost"] / first["unit_cost"],
            last["price_rise"]["percent"],
            last["price_rise"]["source"],
        )

    assert rise("c") == (pytest.approx(1.02**10, rel=0.01), 2, "usual")
    assert version["price_rise"]["percent"] == 2
    values = {str(year): 6 if year > 2024 else 0 for year in range(2010, 2036)}
    ok(client.put("/economic-series/inflation", json={"values": values}))
    assert train(client, "priced", kind="cost")["request"]["price_series"] == "inflation"
    assert rise("priced") == (pytest.approx(1.06**10, rel=0.01), 6, "series")


def test_a_released_version_without_a_trend_gets_the_usual_rise(database, version):
    with database.read() as session:
        files = dict(version_files(session, 1, "model"))
    stored = json.loads(files["model.json"])
    del stored["model"]["predictor"]["rise"]
    assert np.exp(
        CostModel.from_files(files | {"model.json": json.dumps(stored).encode()}).trend
    ) == pytest.approx(1.02)


def test_the_report_tells_the_test_from_the_training_and_draws_the_top_factor(client, version):
    page, tested = client.get("/models/c/versions/1/report").text, version["metrics"]["records"]
    assert f"learned from {len(WORKS) - tested} records, and was tested on {tested} later ones" in page
    assert version["importances"][0]["factor"] == "Deck rating"
    assert "Cost against Deck rating" in page
    assert "Cost by Material" in page
    backtest = version["backtest"]
    assert f"{backtest['totals_covered']} times out of {len(backtest['years'])}" in page
    for each in backtest["years"]:
        assert each["actual_total"] == pytest.approx(WORKS["cost"][WORKS["year"] == each["year"]].sum())
