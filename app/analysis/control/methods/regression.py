"""Ridge regressions compete on rows later than those they learned from, and the best are averaged."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from app.analysis.control.calendar import WEEKENDS, Calendar
from app.analysis.control.contract import ControlMethod, Fit, Predictor, Problem
from app.analysis.control.design import Design
from app.analysis.control.details import Candidate, Details
from app.analysis.control.features import Features
from app.analysis.control.leftovers import Boosting, weekly_patterns
from app.analysis.control.ridge import DEPARTURES, Entry
from app.analysis.control.selection import CLEAR_GAIN, Choice, Selection
from app.analysis.control.terms import AnyTerm
from app.analysis.core.components import Projection
from app.analysis.core.methods import BaseOptions
from app.analysis.core.metrics import rms, robust_sigma
from app.analysis.core.trees import Trees
from app.arrays import FloatArray, IntArray

_BLENDED = 8
# The share of the variance that the inputs must explain to be used at all, and to be used in a blend.
_USEFUL, _STRONG = 0.1, 0.5
# From this many on, regressions are predicted sooner from the whole matrix of features.
_MANY = 4
_CREEP_SIGMAS = 3


class MemoryRegression(Predictor, tag="MemoryRegression"):
    features: Features
    weights: FloatArray
    intercept: float
    terms: list[tuple[AnyTerm, FloatArray]] = []
    calendar: Calendar | None = None
    tree_inputs: Projection | None = None
    trees: Trees | None = None

    @property
    def look_back(self) -> int:
        return max([self.features.look_back, *(term.look_back for term, _ in self.terms)])

    def by_clock(self, times: IntArray) -> FloatArray | float:
        return self.calendar(times) if self.calendar else 0

    def clock_sigma(self, times: IntArray) -> FloatArray | float:
        return self.calendar.sigma(times) if self.calendar else 0

    def predict(self, inputs: FloatArray, rows: IntArray) -> FloatArray:
        first = int(rows.min(initial=len(inputs)))
        lead = min(first, self.features.look_back)
        combined = self.features.combined(inputs[first - lead :], self._axes, lead)
        return self._finish(combined[rows - first], inputs, rows)

    @classmethod
    def predict_together(cls, predictors: Sequence[Self], inputs: FloatArray, rows: IntArray) -> FloatArray:
        features = predictors[0].features
        if len(predictors) < _MANY or any(each.features is not features for each in predictors):
            return super().predict_together(predictors, inputs, rows)
        columns = features.at(inputs, rows)
        return np.array([each._finish(columns @ each._axes, inputs, rows) for each in predictors])

    @property
    def _axes(self) -> FloatArray:
        """The combinations of the features that it needs: its weights, then the trees' inputs."""
        return np.column_stack([self.weights, *([self.tree_inputs.axes] if self.tree_inputs else [])])

    def _finish(self, combined: FloatArray, inputs: FloatArray, rows: IntArray) -> FloatArray:
        total = combined[:, 0] + self.intercept
        for term, weights in self.terms:
            total += term(inputs)[rows] @ weights
        if self.trees and self.tree_inputs:
            total += self.trees.predict(combined[:, 1:] - self.tree_inputs.mean @ self.tree_inputs.axes)
        return total


@dataclass(frozen=True)
class _Blend:
    """The mean of some regressions, at each cut-off."""

    entries: list[Entry]
    weights: FloatArray
    intercepts: FloatArray
    held_out: FloatArray

    @classmethod
    def of(cls, design: Design, entries: list[Entry]) -> Self:
        weights = np.mean([entry.weights for entry in entries], axis=0)
        intercepts = np.mean([entry.intercepts for entry in entries], axis=0)
        held_out = design.folds.held_out(lambda k, test: design.predict(weights[k], test) + intercepts[k])
        return cls(entries, weights, intercepts, held_out)


def fit_regression(problem: Problem, _options: BaseOptions, _earlier: Fit | None) -> Fit:
    """Average the best ridge fits. Add the week's finer pattern and LightGBM if each clearly helps."""
    problem.progress(0, "fitting regressions")
    design = problem.design
    selection = Selection(design, problem.filled, problem.may_creep)
    ranked, constant = selection.ranked, _Blend.of(design, [selection.constant])
    best = [each for each in ranked[:_BLENDED] if each.entry.score <= 1.25 * ranked[0].entry.score]
    blend = _Blend.of(design, [each.entry for each in best])

    name, notes = f"blend of the best {len(best)}", []
    explained = _explained(problem, blend.held_out, constant.held_out)
    is_weak = problem.is_weak or explained < _STRONG
    if explained < _USEFUL:
        best, blend, name = [], constant, "a constant level"
        notes = ["Its inputs predict it no better than a constant does, so its control value is one."]
    elif is_weak:
        close = [each for each in ranked if CLEAR_GAIN * each.entry.score <= ranked[0].entry.score]
        best = [min(close, key=lambda each: each.size)]
        blend, name = _Blend.of(design, [best[0].entry]), "the simplest of the best"

    held_out, tried = blend.held_out, [(name, blend.held_out)]

    def earns_place(addition: str, correction: FloatArray, gain: float) -> bool:
        nonlocal held_out
        rival = held_out + correction
        tried.append((f"with {addition} on the residual", rival))
        if rms(problem.target - rival) < gain * rms(problem.target - held_out):
            held_out = rival
        return held_out is rival

    left = problem.filled - blend.weights @ design.columns.T - blend.intercepts[:, None]
    pattern = trees = None
    if WEEKENDS in design.groups:
        patterns = weekly_patterns(design, left)
        correction = design.folds.held_out(lambda k, test: patterns[k, design.slots[test]])
        if earns_place("the week's finer pattern", correction, design.needed_gain):
            pattern, left = patterns[-1], left - patterns[:, design.slots[design.sample]]
    boosting = Boosting(design, left, problem.seed)
    if design.width and not is_weak and boosting.is_promising():
        problem.progress(0.5, "trying LightGBM")
        if earns_place("LightGBM", boosting.held_out(), CLEAR_GAIN):
            trees = boosting.trees(len(design.cuts) - 1)

    model = design.sort(blend.weights[-1], pattern)
    predictor = MemoryRegression(
        features=design.features,
        weights=model.weights,
        intercept=blend.intercepts[-1],
        terms=model.terms,
        calendar=model.calendar,
        tree_inputs=design.components if trees else None,
        trees=trees,
    )
    candidates = [Candidate.scored(label, problem.target - each, each is held_out) for label, each in tried]
    candidates += [_candidate(each, best, candidates[0].rows) for each in [*ranked, *selection.lost]]
    details = Details(candidates=candidates, notes=notes)
    creep = model.creep
    if problem.may_creep and any(entry.is_recent for entry in blend.entries):
        creep += _creep_in(design, left[-1])
    return Fit(predictor, held_out, design.folds.origins, details, creep=creep)


def _creep_in(design: Design, left: FloatArray) -> float:
    """For each row. A level taken from the last days follows a creep, which must not pass unreported."""
    rows = design.rows[design.sample] - design.rows[-1]
    slope, level = np.polyfit(rows, left, 1)
    scatter = np.std(left - slope * rows - level)
    return float(slope) if abs(slope * rows[0]) > _CREEP_SIGMAS * scatter else 0


def _candidate(choice: Choice, best: list[Choice], rows: int) -> Candidate:
    weight = sum(choice is each for each in best) / max(len(best), 1)
    return Candidate(name=choice.name, rmse=choice.entry.rmse, rows=rows, weight=weight)


def _explained(problem: Problem, held_out: FloatArray, constant: FloatArray) -> float:
    """The share of what a constant misses: of the level or, since drift may swamp that, within the day."""
    design = problem.design
    misses = np.column_stack([problem.target - held_out, problem.target - constant])[
        design.rows[design.sample]
    ]
    misses = misses[~np.isnan(misses[:, 0])]
    shares = []
    for ours, plain in (misses.T, design.ridge.filter(DEPARTURES, misses).T):
        shares.append(1 - (robust_sigma(ours) / (robust_sigma(plain) or rms(plain) or 1)) ** 2)
    return max(shares)


REGRESSION = ControlMethod(
    "A blend of the ridge regressions, on the inputs' past and the clock, that best predict later rows",
    fit_regression,
    is_from_paper=False,
    needs_thermometer=False,
)
