"""Learning from inspections how bridges fall by themselves, and how often work has raised them.

Inspections may lie any number of years apart, with falls and repairs hidden between them. The years between
are filled in by expectation-maximisation.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc, expit, logit, xlogy

from app.analysis.budget.deterioration import Deterioration, Moves, Term, Traits
from app.analysis.core.errors import UnusableData
from app.arrays import FloatArray, IntArray

LEAST_PAIRS = 20
# More would change no rate, and only take longer.
_MOST_BRIDGE_YEARS = 150_000
# A state that is rarely seen moves like the average one, with the weight of this many years.
_PRIOR_YEARS = 5
_LEAST_OF_A_MATERIAL, _MOST_MATERIALS = 50, 12
_SIGNIFICANCE = 0.01
_HALF_LIVES = (np.inf, 8.0, 4.0, 2.0, 1.0)
# In log likelihood: what forgetting must gain before it is taken for more than luck.
_LEAST_GAIN = 3


@dataclass(frozen=True)
class Pairs:
    """Each inspection with the same bridge's next."""

    before: IntArray
    after: IntArray
    years: IntArray
    last_year: IntArray
    # Halfway between the two.
    traits: Traits

    @classmethod
    def of(cls, bridges: np.ndarray, years: IntArray, states: IntArray, traits: Traits) -> "Pairs":
        """For inspections in order of bridge, then year."""
        first = np.flatnonzero(bridges[1:] == bridges[:-1])
        gaps = years[first + 1] - years[first]
        halfway = replace(traits[first], age=traits.age[first] + (gaps - 1) / 2)
        return cls(states[first], states[first + 1], gaps, years[first + 1], halfway)

    def __len__(self) -> int:
        return len(self.before)

    def __getitem__(self, rows: np.ndarray) -> "Pairs":
        return Pairs(**{name: values[rows] for name, values in vars(self).items()})

    def check_enough(self) -> None:
        if len(self) < LEAST_PAIRS:
            raise UnusableData(
                f"Only {len(self)} pairs of successive inspections show how bridges deteriorate; "
                f"{LEAST_PAIRS} are needed. Import more years of inspections, or supply `transitions`."
            )


@dataclass(frozen=True)
class _Tally:
    """One kind of move, as expected between each pair's inspections."""

    # The years in which it could happen, and those in which it did, shape (pairs, states).
    years: FloatArray
    moves: FloatArray
    # Weighted counts from state to state.
    outcomes: FloatArray


def learn(pairs: Pairs, size: int) -> tuple[Deterioration, Moves]:
    """How bridges fall among `size` states, and how work has raised them."""
    if (share := _MOST_BRIDGE_YEARS / pairs.years.sum()) < 1:
        pairs = pairs[np.random.default_rng(0).random(len(pairs)) < share]
    fit = _Fit(pairs, size)
    fit.converge()
    fit.drop_idle_traits()
    fit.follow_drift()
    fit.converge()
    return Deterioration(fit.falls, dict(zip(fit.terms, fit.effects.tolist(), strict=True))), fit.rises


def _terms(traits: Traits) -> list[Term]:
    terms = []
    for name in ("age", "traffic", "area", "components"):
        values = getattr(traits, name)
        known = Term(name).column(values[~np.isnan(values)])
        if len(known) and np.ptp(known):
            terms.append(Term(name, centre=float(known.mean())))
    materials = traits.material[np.not_equal(traits.material, np.array(None))]
    levels, counts = np.unique(materials.astype(str), return_counts=True)
    for common in np.argsort(-counts, kind="stable")[:_MOST_MATERIALS]:
        if _LEAST_OF_A_MATERIAL <= counts[common] < len(materials):
            terms.append(Term("material", str(levels[common]), counts[common] / len(materials)))
    return terms


class _Fit:
    def __init__(self, pairs: Pairs, size: int) -> None:
        self.pairs, self.size = pairs, size
        self.terms = _terms(pairs.traits)
        self.effects = np.zeros(len(self.terms))
        columns = [term.column(getattr(pairs.traits, term.trait)) for term in self.terms]
        self._columns = np.reshape(columns, (len(columns), len(pairs))).T
        self._ages = pairs.last_year.max() - pairs.last_year

        # A move is first taken to be a small one, though any is possible.
        steps = np.subtract.outer(np.arange(size), np.arange(size))
        down, up = np.where(steps > 0, 0.1 ** np.abs(steps), 0), np.where(steps < 0, 1.0, 0)
        self._fall_prior = _even_moves(np.sum(pairs.after < pairs.before) / pairs.years.sum(), down)
        self._rise_prior = _even_moves(np.sum(pairs.after > pairs.before) / pairs.years.sum(), up)
        self.falls, self.rises = self._fall_prior, self._rise_prior

    def converge(self) -> None:
        for _ in range(100):
            before = np.concatenate([self.falls.chances, self.rises.chances, self.effects / 10])
            self._fallen, self._risen = self._fill_in()
            self._update_falls()
            self._update_rises()
            after = np.concatenate([self.falls.chances, self.rises.chances, self.effects / 10])
            if np.abs(after - before).max() < 2e-4:
                return

    def drop_idle_traits(self) -> None:
        """Keeps a trait only if chance can't explain its effect, by Wald's test."""
        traits = np.array([term.trait for term in self.terms])
        covariance = self._covariance[self.size :, self.size :]
        kept = np.zeros(len(traits), bool)
        for trait in set(traits):
            own = traits == trait
            statistic = self.effects[own] @ np.linalg.solve(covariance[np.ix_(own, own)], self.effects[own])
            kept[own] = chdtrc(own.sum(), statistic) < _SIGNIFICANCE
        self.terms = [term for term, is_kept in zip(self.terms, kept, strict=True) if is_kept]
        self.effects, self._columns = self.effects[kept], self._columns[:, kept]

    def follow_drift(self) -> None:
        self.falls = _with_drift(self.falls, self._fallen, self._ages)
        self.rises = _with_drift(self.rises, self._risen, self._ages)

    def _weights(self, moves: Moves) -> FloatArray:
        return 0.5 ** (self._ages / moves.half_life)

    @property
    def _is_passing(self) -> np.ndarray:
        return np.array([term.trait == "components" for term in self.terms], bool)

    def _fill_in(self) -> tuple[_Tally, _Tally]:
        """The expected falls and rises between each pair's inspections, by the forward-backward algorithm."""
        pairs, passing, certain = self.pairs, self._is_passing, np.eye(self.size)
        log_odds = self.falls.log_odds + (self._columns @ (self.effects * ~passing))[:, None]
        log_odds[np.arange(len(pairs)), pairs.before] += self._columns @ (self.effects * passing)
        rise, down, up = self.rises.chances, self.falls.outcomes, self.rises.outcomes
        fall_weights, rise_weights = self._weights(self.falls), self._weights(self.rises)
        stays, falls, rises = np.zeros((3, len(pairs), self.size))
        fell_to, rose_to = np.zeros((2, self.size, self.size))
        for gap in np.unique(pairs.years):
            rows = np.flatnonzero(pairs.years == gap)
            fall = (1 - rise) * expit(log_odds[rows])
            stay = 1 - rise - fall
            forward = [certain[pairs.before[rows]]]
            for _ in range(gap):
                now = forward[-1]
                forward.append(now * stay + (now * fall) @ down + (now * rise) @ up)
            backward = certain[pairs.after[rows]]
            backward /= np.maximum((forward.pop() * backward).sum(axis=1, keepdims=True), 1e-200)
            for now in reversed(forward):
                fell_to += (now * fall * fall_weights[rows, None]).T @ backward
                rose_to += (now * rise * rise_weights[rows, None]).T @ backward
                ways = (stay * backward, fall * (backward @ down.T), rise * (backward @ up.T))
                for counts, way in zip((stays, falls, rises), ways, strict=True):
                    counts[rows] += now * way
                backward = ways[0] + ways[1] + ways[2]
        return _Tally(stays + falls, falls, fell_to * down), _Tally(
            stays + falls + rises, rises, rose_to * up
        )

    def _update_falls(self) -> None:
        """One Newton step of the logistic regression."""
        tally, size = self._fallen, self.size
        pair, state = np.nonzero(tally.years > 1e-3)
        columns = self._columns[pair]
        columns[:, self._is_passing] *= (state == self.pairs.before[pair])[:, None]
        design = np.hstack([np.eye(size)[state], columns])
        chances = expit(self.falls.log_odds[state] + columns @ self.effects)
        weights = self._weights(self.falls)[pair]
        years, moves = weights * tally.years[pair, state], weights * tally.moves[pair, state]

        own = self.falls.chances
        pull = np.append(_PRIOR_YEARS * (self._fall_prior.chances - own), -self.effects)
        stiffness = np.append(_PRIOR_YEARS * own * (1 - own), np.ones(len(self.effects)))
        information = design.T @ (design * (years * chances * (1 - chances))[:, None]) + np.diag(stiffness)
        self._covariance = np.linalg.inv(information)
        step = np.clip(self._covariance @ (design.T @ (moves - years * chances) + pull), -1, 1)
        step[0] = 0  # The worst state has none to fall to.
        self.effects = self.effects + step[size:]
        self.falls = replace(
            self.falls,
            log_odds=self.falls.log_odds + step[:size],
            errors=np.minimum(np.sqrt(self._covariance.diagonal()[:size]), 1),
            outcomes=_shares(tally.outcomes + self._fall_prior.outcomes),
        )

    def _update_rises(self) -> None:
        tally, weights, prior = self._risen, self._weights(self.rises), self._rise_prior
        moves = weights @ tally.moves + _PRIOR_YEARS * prior.chances
        self.rises = replace(
            self.rises,
            log_odds=logit(moves / (weights @ tally.years + _PRIOR_YEARS)),
            errors=1 / np.sqrt(moves + 1),
            outcomes=_shares(tally.outcomes + _PRIOR_YEARS * prior.chances[:, None] * prior.outcomes),
        )


def _shares(counts: FloatArray) -> FloatArray:
    return counts / counts.sum(axis=1, keepdims=True)


def _even_moves(rate: float, outcomes: FloatArray) -> Moves:
    """The same chance in every state that has another to move to."""
    is_stuck = ~outcomes.any(axis=1)
    chances = np.where(is_stuck, 1e-12, np.clip(rate, 1e-4, 0.9))
    return Moves(logit(chances), np.zeros(len(outcomes)), _shares(outcomes + np.diag(is_stuck)))


def _with_drift(moves: Moves, tally: _Tally, ages: IntArray) -> Moves:
    """With the half-life that best foretold each year's moves from those before, and the yearly swing."""
    seen, position = np.unique(-ages, return_inverse=True)
    years, counts = (
        np.column_stack([np.bincount(position, column) for column in part.T])
        for part in (tally.years, tally.moves)
    )
    lags = np.subtract.outer(seen, seen)

    def log_likelihood(half_life: float) -> float:
        weights = np.tril(0.5 ** (np.maximum(lags - 1, 0) / half_life), -1)
        chances = (weights @ counts + _PRIOR_YEARS * moves.chances) / (weights @ years + _PRIOR_YEARS)
        return float(np.sum(xlogy(counts, chances) + xlogy(years - counts, 1 - chances)))

    half_life = max(_HALF_LIVES, key=lambda each: log_likelihood(each) - _LEAST_GAIN * np.isfinite(each))
    expected = years @ (counts.sum(axis=0) / np.maximum(years.sum(axis=0), 1e-9)) + 1e-9
    # The variance of the yearly totals beyond that of counting.
    excess = np.sum((counts.sum(axis=1) - expected) ** 2 / expected - 1) / expected.sum()
    return replace(moves, half_life=half_life, swing=float(np.sqrt(np.clip(excess, 0, 1))))
