import numpy as np
import pandas as pd
import pytest

from app.analysis.control.methods.lasso import Polynomial, TwoScaleLasso
from app.analysis.core.components import Projection


def test_a_polynomial_is_the_sum_of_its_lagged_terms():
    a, b = sources = np.array([[0.5, 3.0, np.nan, -0.25, 0.75], [0.2, -0.4, 0.6, 0.8, -2.0]])
    polynomial = Polynomial(
        low=-np.ones(2),
        high=np.ones(2),
        terms=np.array([(0, 0, -1, -1), (2, 0, -1, -1), (0, 0, 1, -1), (3, 0, 0, 1)]),
        weights=np.array([2.0, 3.0, 5.0, 7.0]),
        intercept=10,
    )
    # Only products are held within the range; what is unknown, or lies before the first row, counts as 0.
    expected = [
        10 + 2 * a[1] + 5 * 1 * b[1],
        10 + 3 * a[0],
        10 + 2 * a[4] + 5 * a[4] * -1 + 7 * 1 * 1 * b[1],
    ]
    assert polynomial(sources.T)[[1, 2, 4]] == pytest.approx(expected)


def test_a_long_range_has_no_seams():
    def square(lag):
        ends = {"low": np.array([-9.0]), "high": np.array([9.0])}
        return Polynomial(**ends, terms=np.array([(lag, 0, 0, -1)]), weights=np.ones(1), intercept=0)

    sources = Projection(mean=np.zeros(1), axes=np.eye(1))
    model = TwoScaleLasso(span=24, sources=sources, annual=square(0), daily=square(12))
    values, rows = pd.Series(np.random.default_rng(0).normal(size=7_000)), np.arange(40, 7_000)
    mean = values.rolling(24).mean()
    expected = mean**2 + (values - mean).shift(12) ** 2
    np.testing.assert_allclose(model.predict(values.to_numpy()[:, None], rows), expected[rows])
