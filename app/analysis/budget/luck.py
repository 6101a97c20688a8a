"""What chance decides in a future: which bridges move, and where to."""

from typing import Literal, Protocol

import numpy as np

from app.analysis.budget.deterioration import Moves
from app.arrays import BoolArray, FloatArray, IntArray

Event = Literal["fall", "rise"]
_GOLDEN_RATIO = (5**0.5 - 1) / 2


class Luck(Protocol):
    runs: int

    def moving(self, event: Event, moves: Moves, states: np.ndarray, pace: np.ndarray) -> IntArray:
        """The cells of `states`, shape (runs, bridges), that move this year. `pace` multiplies their odds."""

    def outcomes(self, event: Event, moves: Moves, states: np.ndarray) -> IntArray:
        """Where moves out of `states`, shape (n,), lead."""


def _quantiles(moves: Moves, states: np.ndarray, shares: FloatArray) -> IntArray:
    return (shares[:, None] >= moves.outcomes.cumsum(axis=1)[states, :-1]).sum(axis=1)


def _size_classes(areas: FloatArray) -> IntArray:
    """Each is twice the one before."""
    return np.unique(np.floor(np.log2(areas)), return_inverse=True)[1]


class RandomLuck:
    """Many futures. One seed gives every strategy the same rates and the same draws."""

    def __init__(self, seed: int, runs: int, areas: FloatArray) -> None:
        self.runs, self._seed, self._classes = runs, seed, _size_classes(areas)
        self._odds: dict[Event, np.ndarray] = {}
        # For each event and year so far, the share of bridges that moved, shape (size classes, states).
        self.rates: dict[Event, list[FloatArray]] = {"fall": [], "rise": []}

    def _random(self, event: Event, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self._seed, event == "fall", purpose, len(self.rates[event])])

    def moving(self, event: Event, moves: Moves, states: np.ndarray, pace: np.ndarray) -> IntArray:
        if event not in self._odds:
            self._odds[event] = moves.draw_odds(self._random(event, 0), self.runs).astype(np.float32)
        size = len(moves.log_odds)
        odds = np.take_along_axis(self._odds[event], states, axis=1) * pace
        is_moving = self._random(event, 1).random(states.shape, np.float32) < odds / (1 + odds)

        groups = self._classes * size + states
        count = (self._classes.max() + 1) * size
        moved, present = (np.bincount(part, minlength=count) for part in (groups[is_moving], groups.ravel()))
        self.rates[event].append((moved / np.maximum(present, 1)).reshape(-1, size))
        return np.flatnonzero(is_moving)

    def outcomes(self, event: Event, moves: Moves, states: np.ndarray) -> IntArray:
        return _quantiles(moves, states, self._random(event, 2).random(len(states)))


class TypicalLuck:
    """One future, in which as many bridges of each state and size move as did on average in many.

    They are the ones that have been most at risk since they last moved.
    """

    runs = 1

    def __init__(self, rates: dict[Event, list[FloatArray]], areas: FloatArray) -> None:
        self._rates = {event: iter(yearly) for event, yearly in rates.items()}
        self._classes = _size_classes(areas)
        self._last_states = np.full(len(areas), -1)
        self._risk = np.zeros(len(areas))
        # Equal risks take turns evenly over the sizes, not by the order of their names.
        self._turns = np.argsort(np.argsort(areas, kind="stable")) * _GOLDEN_RATIO % 1
        # The fractions of a move that earlier years left over.
        self._owed = {event: np.zeros_like(yearly[0]) for event, yearly in rates.items() if yearly}
        self._moves_so_far: dict[tuple[Event, int], int] = {}

    def moving(self, event: Event, moves: Moves, states: np.ndarray, pace: np.ndarray) -> IntArray:
        states, pace = states[0], pace[0]
        rates, owed = next(self._rates[event]), self._owed[event]
        if event == "fall":
            self._risk = np.where(states == self._last_states, self._risk, 0) + pace
            self._last_states = states.copy()
        moving = []
        for state in np.unique(states):
            bridges = np.flatnonzero(states == state)
            owed[:, state] += rates[:, state] * np.bincount(self._classes[bridges], minlength=len(rates))
            bridges = bridges[pace[bridges] > 0]
            bridges = bridges[
                np.lexsort((self._turns[bridges], -self._risk[bridges], self._classes[bridges]))
            ]
            classes = self._classes[bridges]
            claims = owed[classes, state] - (np.arange(len(bridges)) - np.searchsorted(classes, classes))
            chosen = bridges[np.argsort(-claims, kind="stable")[: max(round(owed[:, state].sum()), 0)]]
            owed[:, state] -= np.bincount(self._classes[chosen], minlength=len(rates))
            moving.append(chosen)
        return np.concatenate(moving)

    def outcomes(self, event: Event, moves: Moves, states: np.ndarray) -> IntArray:
        """The moves out of a state take evenly spread quantiles of its outcomes, beginning at the median."""
        turns = np.zeros(len(states))
        for state in np.unique(states):
            is_own: BoolArray = states == state
            first = self._moves_so_far.get((event, state), 0)
            turns[is_own] = first + np.arange(is_own.sum())
            self._moves_so_far[event, state] = first + int(is_own.sum())
        return _quantiles(moves, states, (0.5 + turns * _GOLDEN_RATIO) % 1)
