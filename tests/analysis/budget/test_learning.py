import numpy as np
import pytest

from app.analysis.budget.deterioration import Traits
from app.analysis.budget.learning import Pairs, learn
from tests.support.budgets import AGE_POWER, FALLS, REPAIRS, STEEL, known_network


def pairs_of(bridges, ratings):
    each = bridges.loc[bridges.index.repeat(ratings.shape[1])]
    years = np.tile(ratings.columns, len(bridges))
    traits = Traits(
        age=years - each["year_built"].to_numpy(float),
        material=each["material"].to_numpy(object),
        traffic=each["daily_traffic"].to_numpy(float),
        area=each["deck_area_m2"].to_numpy(),
        components=np.full(len(each), np.nan),
        years_since_fall=np.full(len(each), np.inf),
    )
    return Pairs.of(each["bridge"].to_numpy(), years, ratings.to_numpy().ravel(), traits)


@pytest.mark.parametrize("years", [range(2000, 2004), [2000, 2010]], ids=["yearly", "ten years apart"])
def test_known_rates_are_found_with_the_repairs_hidden_between_inspections(years):
    bridges, ratings = known_network(0, 8_000, range(2000, 2011))
    falls, rises = learn(pairs_of(bridges, ratings[list(years)]), 10)
    concrete, steel = falls.pace(material=np.array(["concrete", "steel"], object), age=np.full(2, 40))
    odds = np.exp(falls.log_odds) * concrete
    assert (odds / (1 + odds))[5:9] == pytest.approx(FALLS[5:9], rel=0.15)
    assert rises.chances[4] == pytest.approx(REPAIRS[4], rel=0.3)
    assert steel / concrete == pytest.approx(STEEL, rel=0.1)
    assert falls.pace(age=70) / falls.pace(age=10) == pytest.approx(4**AGE_POWER, rel=0.15)
    assert {term.trait for term in falls.effects} == {"age", "material"}


def pairs_from_one_state(chances, years, components=np.nan):
    count = len(chances)
    unknown = np.full(count, np.nan)
    components = np.full(count, components)
    traits = Traits(unknown, np.full(count, None), unknown, unknown, components, np.full(count, np.inf))
    after = 1 - (np.random.default_rng(1).random(count) < chances)
    return Pairs(np.ones(count, int), after, np.ones(count, int), years, traits)


def test_recent_years_count_most_unless_they_are_too_few():
    years = np.repeat(np.arange(2000, 2020), 2_000)
    pairs = pairs_from_one_state(np.where(years < 2010, 0.2, 0.1), years)
    many, few = (learn(each, 2)[0] for each in (pairs, pairs[::40]))
    assert many.chances[1] == pytest.approx(0.1, abs=0.012)
    assert few.chances[1] == pytest.approx(0.15, abs=0.025)
    assert few.errors[1] == pytest.approx((1_000 * 0.15 * 0.85) ** -0.5, rel=0.1)
    # The years lay a third above and below their mean.
    assert many.swing == pytest.approx(1 / 3, rel=0.1)


def test_a_bridge_with_more_components_at_its_worst_rating_falls_sooner():
    components = np.tile([1.0, 3.0], 10_000)
    falls, _ = learn(pairs_from_one_state(1 - 0.97**components, np.full(20_000, 2020), components), 2)
    assert falls.pace(components=3) / falls.pace(components=1) == pytest.approx(3.09, rel=0.15)
