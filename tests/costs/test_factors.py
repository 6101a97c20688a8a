import numpy as np
import pytest

from app.costs.factors import GIVEN, FactorReader


def read(further):
    given = dict.fromkeys(GIVEN, [None] * 3) | {"year": [2020] * 3, "condition_scale": ["jtg_class"] * 3}
    return FactorReader.of(given, further).stated(given, further)


@pytest.mark.parametrize(("written", "learned"), [([1, 2, 5], [8.5, 7, 1]), ([95, 70, 30], [95, 70, 30])])
def test_components_take_the_conditions_scale_only_if_they_fit_it(written, learned):
    assert read([{"Deck rating": float(each)} for each in written])["Deck rating"].tolist() == learned


def test_a_rebuilding_counts_only_before_the_work():
    years = read([{"year_rebuilt": year} for year in (0.0, 1990.0, 2020.0)])["year_rebuilt"]
    np.testing.assert_array_equal(years, [np.nan, 1990, np.nan])
