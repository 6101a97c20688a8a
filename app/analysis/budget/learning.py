"""Learning from inspections how bridges fall by themselves, and how often work has raised them.

Inspections may lie any number of years apart, with falls and repairs hidden between them. The years between
are filled in by expectation-maximisation.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc, expit, logit

from app.analysis.budget.deterioration import AFTER_FALL, AFTER_RISE, Moves, Term, Traits
from app.analysis.core.errors import UnusableData
from app.arrays import FloatArray, IntArray

LEAST_PAIRS = 20
# More would change no rate, and only take longer.
_MOST_BRIDGE_YEARS = 150_000
# A state that is rarely seen moves like the average one, with the weight of this many years.
_PRIOR_YEARS = 5
_LEAST_OF_A_MATERIAL, _MOST_MATERIALS = 50, 12
_SIGNIFICANCE = 0.01
# The first of these is taken that leaves the weight of so many moves.
_HALF_LIVES, _LEAST_MOVES = (2.0, 4.0, 8.0), 250


@dataclass(frozen=True)
class Pairs:
    """Each inspection with the same bridge's next."""

    before: IntArray
    after: IntArray
    years: IntArray
    last_year: IntArray
    # At the first, with the age halfway between the two.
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


def learn(pairs: Pairs, size: int) -> tuple[Moves, Moves]:
    """How bridges fall among `size` states, and how work has raised them."""
    if (share := _MOST_BRIDGE_YEARS / pairs.years.sum()) < 1:
        pairs = pairs[np.random.default_rng(0).random(len(pairs)) < share]
    # Any move is possible, but a fall is first taken to be a small one.
    steps = np.subtract.outer(np.arange(size), np.arange(size))
    down, up = np.where(steps > 0, 0.1 ** np.abs(steps), 0), np.where(steps < 0, 1.0, 0)
    terms = _terms(pairs.traits)
    falls = _Regression(pairs, pairs.after < pairs.before, down, terms)
    # An inventory has a rebuilt bridge's new age, material and size, so those would give the work away.
    inspected = [term for term in terms if term.trait in AFTER_RISE]
    rises = _Regression(pairs, pairs.after > pairs.before, up, inspected)
    # Which traits tell is judged on all years alike. The rates are then those of the recent ones.
    for regression, tally in zip((falls, rises), _converge(pairs, falls, rises), strict=True):
        regression.drop_idle_traits()
        regression.favour_recent_years(tally)
    _converge(pairs, falls, rises)
    return falls.moves, rises.moves


class _Regression:
    """The logistic regression of one kind of move on the state and the traits."""

    def __init__(self, pairs: Pairs, has_moved: np.ndarray, outcomes: FloatArray, terms: list[Term]) -> None:
        self._pairs, self._ages = pairs, pairs.last_year.max() - pairs.last_year
        self._is_stuck = outcomes.sum(axis=1) == 0
        chances = np.where(self._is_stuck, 1e-12, np.clip(has_moved.sum() / pairs.years.sum(), 1e-4, 0.9))
        outcomes = _shares(outcomes + np.diag(self._is_stuck))
        self._prior = self.moves = Moves(logit(chances), np.zeros(len(chances)), outcomes)
        self._use(dict.fromkeys(terms, 0.0))

    def _use(self, effects: dict[Term, float]) -> None:
        self.moves = replace(self.moves, effects=effects)
        # For a bridge that is below, in and above the state of the pair's first inspection.
        self._columns = np.zeros((3, len(self._pairs), len(effects)))
        for side, changed in enumerate((AFTER_FALL, {}, AFTER_RISE)):
            traits = vars(self._pairs.traits) | changed
            for number, term in enumerate(effects):
                self._columns[side, :, number] = term.column(np.asarray(traits[term.trait]))

    @property
    def effects(self) -> FloatArray:
        return np.array(list(self.moves.effects.values()))

    @property
    def weights(self) -> FloatArray:
        return 0.5 ** (self._ages / self.moves.half_life)

    def chances(self) -> FloatArray:
        """Of each pair's bridge in each state, shape (pairs, states)."""
        sides = 1 + np.sign(np.arange(len(self._is_stuck)) - self._pairs.before[:, None])
        return expit(
            self.moves.log_odds + np.take_along_axis((self._columns @ self.effects).T, sides, axis=1)
        )

    def update(self, tally: _Tally) -> float:
        """Takes one Newton step, and gives its size."""
        size, old = len(self._is_stuck), self.moves
        pair, state = np.nonzero((tally.years > 1e-3) & ~self._is_stuck)
        columns = self._columns[1 + np.sign(state - self._pairs.before[pair]), pair]
        design = np.hstack([np.eye(size)[state], columns])
        chances = expit(old.log_odds[state] + columns @ self.effects)
        years, moves = (self.weights[pair] * part[pair, state] for part in (tally.years, tally.moves))

        pull = np.append(_PRIOR_YEARS * (self._prior.chances - old.chances), -self.effects)
        stiffness = np.append(_PRIOR_YEARS * old.chances * (1 - old.chances), np.ones(len(self.effects)))
        information = design.T @ (design * (years * chances * (1 - chances))[:, None]) + np.diag(stiffness)
        self._covariance = np.linalg.inv(information)
        step = np.clip(self._covariance @ (design.T @ (moves - years * chances) + pull), -1, 1)
        prior_moves = _PRIOR_YEARS * self._prior.chances[:, None] * self._prior.outcomes
        self.moves = replace(
            old,
            log_odds=old.log_odds + step[:size],
            errors=np.minimum(np.sqrt(self._covariance.diagonal()[:size]), 1),
            outcomes=_shares(tally.outcomes + prior_moves),
            effects=dict(zip(old.effects, (self.effects + step[size:]).tolist(), strict=True)),
        )
        return float(np.abs(np.append(self.moves.chances - old.chances, step[size:] / 10)).max())

    def drop_idle_traits(self) -> None:
        """Keeps a trait only if chance can't explain its effect, by Wald's test."""
        size, effects = len(self._is_stuck), self.effects
        traits = np.array([term.trait for term in self.moves.effects])

        def tells(trait: str) -> bool:
            own = np.flatnonzero(traits == trait)
            covariance = self._covariance[np.ix_(size + own, size + own)]
            statistic = effects[own] @ np.linalg.solve(covariance, effects[own])
            return bool(chdtrc(len(own), statistic) < _SIGNIFICANCE)

        self._use({term: effect for term, effect in self.moves.effects.items() if tells(term.trait)})

    def favour_recent_years(self, tally: _Tally) -> None:
        """Sets the half-life, and the swing: how much more the years have differed than counts must."""
        moves = tally.moves.sum(axis=1)
        allowed = (each for each in _HALF_LIVES if 0.5 ** (self._ages / each) @ moves >= _LEAST_MOVES)
        half_life = next(allowed, np.inf)
        expected = np.bincount(self._ages, (tally.years * self.chances()).sum(axis=1))
        is_seen = expected > 0
        expected, counted = expected[is_seen], np.bincount(self._ages, moves)[is_seen]
        excess = np.sum((counted - expected) ** 2 / expected - 1) / max(expected.sum(), 1)
        self.moves = replace(self.moves, half_life=half_life, swing=float(np.sqrt(np.clip(excess, 0, 1))))


def _terms(traits: Traits) -> list[Term]:
    terms = []
    for name in ("age", "traffic", "area", "components", "years_since_fall"):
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


def _converge(pairs: Pairs, falls: _Regression, rises: _Regression) -> tuple[_Tally, _Tally]:
    for _ in range(100):
        fallen, risen = _fill_in(pairs, falls, rises)
        if max(falls.update(fallen), rises.update(risen)) < 2e-4:
            break
    return fallen, risen


def _fill_in(pairs: Pairs, falls: _Regression, rises: _Regression) -> tuple[_Tally, _Tally]:
    """The falls and rises expected between each pair's inspections, by the forward-backward algorithm.

    In a year, a bridge is either raised, or else falls or stays.
    """
    down, up = falls.moves.outcomes, rises.moves.outcomes
    certain, fall_chances, rise_chances = np.eye(len(down)), falls.chances(), rises.chances()
    stayed, fell, rose = np.zeros((3, *fall_chances.shape))
    fell_to, rose_to = np.zeros((2, *down.shape))
    for gap in np.unique(pairs.years):
        rows = np.flatnonzero(pairs.years == gap)
        rise = rise_chances[rows]
        fall = (1 - rise) * fall_chances[rows]
        stay = 1 - rise - fall
        weighted_fall, weighted_rise = fall * falls.weights[rows, None], rise * rises.weights[rows, None]
        forward = [certain[pairs.before[rows]]]
        for _ in range(gap):
            now = forward[-1]
            forward.append(now * stay + (now * fall) @ down + (now * rise) @ up)
        backward = certain[pairs.after[rows]]
        backward /= np.maximum((forward.pop() * backward).sum(axis=1, keepdims=True), 1e-200)
        for now in reversed(forward):
            fell_to += (now * weighted_fall).T @ backward
            rose_to += (now * weighted_rise).T @ backward
            ways = (stay * backward, fall * (backward @ down.T), rise * (backward @ up.T))
            for counts, way in zip((stayed, fell, rose), ways, strict=True):
                counts[rows] += now * way
            backward = ways[0] + ways[1] + ways[2]
    return _Tally(stayed + fell, fell, fell_to * down), _Tally(stayed + fell + rose, rose, rose_to * up)


def _shares(counts: FloatArray) -> FloatArray:
    return counts / counts.sum(axis=1, keepdims=True)
