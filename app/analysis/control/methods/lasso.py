"""The paper's two Lasso models: one for the trailing daily mean, and one for what is left."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import accumulate, combinations_with_replacement, pairwise

import numpy as np

from app.analysis.control.contract import ControlMethod, Fit, Predictor, Problem
from app.analysis.control.details import Candidate, Details, LassoScale, Term
from app.analysis.control.folds import ForwardFolds
from app.analysis.control.lasso_solver import Moments, cross_validate
from app.analysis.core.artifacts import Fitted
from app.analysis.core.components import Projection
from app.analysis.core.grid import rows_in
from app.analysis.core.methods import BaseOptions
from app.analysis.core.trailing import in_pieces, trailing_mean
from app.arrays import FloatArray, IntArray
from app.durations import DAY, HOUR

COMPONENTS, THERMOMETERS, TRAFFIC_CHANNELS, LAG_HOURS = 6, 8, 3, 12
FOLDS = 5
_ANNUAL_DAYS = 28
_CHUNK_ROWS = 5_000
_CACHED_ROWS, _CACHED_VALUES = 2**11, 2**16

# A lag in rows, then up to three sources to multiply; -1 is none.
Monomial = tuple[int, int, int, int]


def monomials(sources: Sequence[int], lags: Sequence[int] = (0,), degree: int = 3) -> list[Monomial]:
    """Every product of up to `degree` sources, at each lag in rows."""
    padded = (
        factors + (-1,) * (3 - n)
        for n in range(1, degree + 1)
        for factors in combinations_with_replacement(sources, n)
    )
    return [(lag, a, b, c) for a, b, c in padded for lag in lags]


def evaluate(sources: FloatArray, terms: IntArray, rows: IntArray) -> FloatArray:
    """Shape (rows, terms). A source that is unknown at a lag counts as 0, its usual value."""
    columns = np.empty((len(terms), len(rows)))
    for lag in np.unique(terms[:, 0]):
        lagged = np.where((rows >= lag)[:, None], sources[np.maximum(rows - lag, 0)], 0)
        own = terms[:, 0] == lag
        columns[own] = _multiplied(_factors(lagged), terms[own])
    return columns.T


def _factors(sources: FloatArray) -> FloatArray:
    """Shape (rows, sources) to (sources + 1, rows), whose last is all ones."""
    factors = np.ones((sources.shape[1] + 1, len(sources)))
    factors[:-1] = sources.T
    factors[np.isnan(factors)] = 0
    return factors


def _multiplied(factors: FloatArray, terms: IntArray) -> FloatArray:
    """Shape (terms, rows), without the terms' lags."""
    products = factors[terms[:, 1]]
    products *= factors[terms[:, 2]]
    products *= factors[terms[:, 3]]
    return products


class Polynomial(Fitted):
    low: FloatArray
    high: FloatArray
    terms: IntArray
    weights: FloatArray
    intercept: float

    @cached_property
    def _by_lag(self) -> tuple[IntArray, IntArray, FloatArray]:
        """The distinct lags; the distinct products, as terms without a lag; and weights (lags, products)."""
        lags, lag_of_term = np.unique(self.terms[:, 0], return_inverse=True)
        products, product_of_term = np.unique(self.terms * (0, 1, 1, 1), axis=0, return_inverse=True)
        weights = np.zeros((len(lags), len(products)))
        weights[lag_of_term, product_of_term] = self.weights
        # A cubic explodes outside its range, so only linear terms take the unclipped sources, which follow.
        products[products[:, 2] < 0, 1] += len(self.low)
        return lags, products, weights

    def __call__(self, sources: FloatArray) -> FloatArray:
        """Shape (rows,), in the target's unit, from `sources`, shape (rows, sources).

        A row's products are formed once, and serve every lag at which a later row sees them.
        """
        lags, products, weights = self._by_lag
        shares = np.empty((len(lags), len(sources)))
        step = _CACHED_VALUES // (len(products) + 2 * len(self.low)) + 1
        for start in range(0, len(sources), step):
            some = sources[start : start + step]
            factors = _factors(np.hstack([some.clip(self.low, self.high), some]))
            shares[:, start : start + step] = weights @ _multiplied(factors, products)
        predicted = np.full(len(sources), self.intercept)
        for lag, share in zip(lags, shares, strict=True):
            predicted[lag:] += share[: max(len(share) - lag, 0)]
        return predicted


def _scales(values: FloatArray, span: int) -> tuple[FloatArray, FloatArray]:
    """The trailing daily mean, and the remainder."""
    annual = trailing_mean(values, span)[0]
    return annual, values - annual


class TwoScaleLasso(Predictor, tag="TwoScaleLasso"):
    span: int
    sources: Projection
    annual: Polynomial
    daily: Polynomial

    @property
    def look_back(self) -> int:
        return self.span + int(self.daily.terms[:, 0].max(initial=0))

    def predict(self, inputs: FloatArray, rows: IntArray) -> FloatArray:
        def both_scales(some: FloatArray) -> FloatArray:
            annual, daily = _scales(self.sources(some), self.span)
            return np.where(np.isnan(some[:, 0]), np.nan, self.annual(annual) + self.daily(daily))

        return self._in_pieces(both_scales, inputs, rows)

    def predict_annual(self, inputs: FloatArray, rows: IntArray) -> FloatArray | None:
        return self._in_pieces(
            lambda some: self.annual(trailing_mean(self.sources(some), self.span)[0]), inputs, rows
        )

    def _in_pieces(
        self, predict: Callable[[FloatArray], FloatArray], inputs: FloatArray, rows: IntArray
    ) -> FloatArray:
        """`predict(inputs)[rows]`, in pieces that stay in the processor's cache."""
        if not len(rows):
            return np.empty(0)
        piece_rows = max(_CACHED_ROWS, 8 * self.look_back)
        return in_pieces(lambda some: predict(some)[:, None], inputs, rows, self.look_back, piece_rows)[:, 0]


def fit_lasso(problem: Problem, _options: BaseOptions, _earlier: Fit | None) -> Fit:
    """Choose the sources, then fit each scale at its cross-validated penalty."""
    rows = problem.rows
    span = rows_in(24, problem.step)
    count = problem.thermometers
    annual_target, daily_target = _scales(problem.target, span)
    known = problem.inputs[rows]
    variation = _scales(problem.inputs, span)[1][rows]
    closeness = np.abs(daily_target[rows] @ variation) / (np.linalg.norm(variation, axis=0) + 1e-300)

    def closest(first: int, last: int, most: int) -> list[int]:
        return sorted(first + np.argsort(-closeness[first:last], kind="stable")[:most])

    components = Projection.principal(known[:, :count], COMPONENTS).axes
    groups = [
        closest(0, count, THERMOMETERS),
        closest(count, count + problem.traffic, TRAFFIC_CHANNELS),
        list(range(count + problem.traffic, known.shape[1])),
    ]
    chosen = [channel for group in groups for channel in group]
    axes = np.hstack(
        [np.pad(components, ((0, known.shape[1] - count), (0, 0))), np.eye(known.shape[1])[:, chosen]]
    )
    sources = Projection(mean=known.mean(axis=0), axes=axes).standardised(known)
    names = [f"PC{i + 1}" for i in range(components.shape[1])]
    names += [problem.names[channel] for channel in chosen]
    principal, thermometers, traffic, others = (
        range(a, b) for a, b in pairwise(accumulate([0, components.shape[1], *map(len, groups)]))
    )

    notes, days = [], len(rows) * problem.step / DAY
    lags = sorted({round(hours * HOUR / problem.step) for hours in range(LAG_HOURS + 1)})
    daily_terms = (
        monomials(principal, lags)
        + monomials(thermometers, lags)
        + monomials(traffic)
        + monomials(others, degree=1)
    )
    annual_terms = monomials([0]) + monomials(traffic) + monomials(others, degree=1)
    if days < _ANNUAL_DAYS:
        annual_terms = monomials([0], degree=1)
        notes.append(
            f"With {days:.0f} days of rows, under {_ANNUAL_DAYS}, the annual model keeps only its linear "
            "term in PC1."
        )
    elif days < 365:
        notes.append(f"The annual model has seen {days:.0f} days, not a whole year.")
    if span < 4:
        daily_terms = monomials([0], degree=1)
        notes.append("With under four rows a day, the daily model keeps only its linear term in PC1.")
    if not traffic:
        notes.append("No traffic channel was given, so both models leave out the RMS terms.")

    folds = ForwardFolds(rows, len(problem.target), folds=FOLDS - 2)
    fits: list[list[Polynomial]] = []
    reports = []
    for scale, values, target, terms in zip(
        ("annual", "daily"),
        _scales(sources(problem.inputs), span),
        (annual_target, daily_target),
        (annual_terms, daily_terms),
        strict=True,
    ):
        problem.progress(0.05 * len(fits), f"the {scale} Lasso, on {len(terms):,} terms")
        polynomials, report = _fit_scale(values, target, np.array(terms), folds, names, problem.step)
        fits.append(polynomials)
        reports.append(report.model_copy(update={"scale": scale, "inputs": names}))
    predictors = [
        TwoScaleLasso(span=span, sources=sources, annual=annual, daily=daily)
        for annual, daily in zip(*fits, strict=True)
    ]
    held_out = folds.held_out(lambda k, test: predictors[k].predict(problem.inputs, rows[test]))
    candidate = Candidate.scored("lasso", problem.target - held_out, weight=1)
    return Fit(
        predictors[-1], held_out, folds.origins, Details(candidates=[candidate], lasso=reports, notes=notes)
    )


def block_moments(sources: FloatArray, target: FloatArray, terms: IntArray, rows: IntArray) -> Moments:
    """The moments of `evaluate`'s columns, a few rows at a time, so that they never all exist at once."""

    chunks = np.array_split(rows, len(rows) // _CHUNK_ROWS + 1)
    return Moments.of((evaluate(sources, terms, some), target[some]) for some in chunks)


def _fit_scale(
    sources: FloatArray, target: FloatArray, terms: IntArray, folds: ForwardFolds, names: list[str], step: int
) -> tuple[list[Polynomial], LassoScale]:
    """A polynomial for each forward fold that is tested, then the one for all rows."""
    rows, level = folds.rows, target[folds.rows].mean()
    edges = [0, folds.cuts[0] // 2, *folds.cuts]
    blocks = [block_moments(sources, target - level, terms, rows[a:b]) for a, b in pairwise(edges)]
    validated, polynomials = cross_validate(blocks), []
    for count in (*range(2, 2 + len(folds.tests)), FOLDS):
        weights, intercept = validated.fit(Moments.joined(blocks[:count]))
        seen, kept = sources[rows[: edges[count]]], weights != 0
        polynomials.append(
            Polynomial(
                low=seen.min(axis=0),
                high=seen.max(axis=0),
                terms=terms[kept],
                weights=weights[kept],
                intercept=level + intercept,
            )
        )
    sizes = weights[kept] * validated.scales[kept]
    named = [
        Term(name=_term_name(term, names, step), weight=size)
        for term, size in zip(terms[kept], sizes, strict=True)
    ]
    return polynomials, LassoScale(
        columns=len(terms),
        penalty=validated.penalties[validated.chosen],
        terms=sorted(named, key=lambda term: -abs(term.weight)),
        penalties=validated.penalties.tolist(),
        mse=validated.mse.tolist(),
        standard_error=validated.standard_error.tolist(),
    )


def _term_name(term: IntArray, names: list[str], step: int) -> str:
    powers = Counter(names[source] for source in term[1:] if source >= 0)
    product = " · ".join(name + ("", "²", "³")[power - 1] for name, power in powers.items())
    return f"{product}, {term[0] * step / HOUR:g} h earlier" if term[0] else product


LASSO = ControlMethod("Two cubic Lasso models: of the trailing daily mean, and of the remainder", fit_lasso)
