"""Fitting a network to windows of the kept components."""

import math
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from app.analysis.control.contract import ControlMethod, Fit, Problem
from app.analysis.control.details import Architecture, Candidate, Details, LearningCurve
from app.analysis.control.networks.options import PAPER_UNITS, NetworkOptions, Search
from app.analysis.control.networks.predictor import NetworkPredictor, bridged
from app.analysis.control.paper_features import paper_features
from app.analysis.core.errors import UnusableData
from app.analysis.core.progress import part_of
from app.arrays import IntArray

if TYPE_CHECKING:
    from app.analysis.control.networks.descent import Curve, Trainer

VALIDATION_SHARE = 0.2
_DEFAULT_SECONDS = 300
_ADAM_RATE, _PLAIN_RATE = 1e-3, 0.1


@dataclass(frozen=True)
class NetworkDesign:
    """A kind of network, and its defaults for the options."""

    kind: str
    layers: int
    searched_layers: list[int]
    epochs: int
    batch_size: int
    # Such a network predicts every row of its window, so the window's later half is scored.
    is_recurrent: bool
    # The fast recipe's default size, and the learning rate that suits it.
    fast_units: int = PAPER_UNITS
    fast_rate: float = _ADAM_RATE


def network_method(summary: str, design: NetworkDesign) -> ControlMethod:
    return ControlMethod(summary, partial(_fit, design), NetworkOptions, has_ablation=True)


def _fit(design: NetworkDesign, problem: Problem, options: NetworkOptions, earlier: Fit | None) -> Fit:
    if earlier is not None:
        return _extend(design, problem, options, earlier)
    features, gains = paper_features(problem)
    target = problem.target[problem.rows]
    is_plain = options.recipe == "paper"
    blank = NetworkPredictor(
        kind=design.kind,
        layers=options.layers or design.layers,
        units=options.units or (PAPER_UNITS if is_plain else design.fast_units),
        window=options.window,
        features=features,
        target_mean=target.mean(),
        target_scale=target.std(),
        weights={},
        is_plain=is_plain,
    )
    sizes = [(blank.layers, blank.units)]
    if options.search:
        search = options.search if isinstance(options.search, Search) else Search()
        sizes = list(product(search.layers or design.searched_layers, search.units))

    trainer, ends = _trainer(design, problem, options, blank)
    learn, validate = np.split(ends, [int(len(ends) * (1 - VALIDATION_SHARE))])
    predictors, curves, architectures = [], [], []
    for done, (layers, units) in enumerate(sizes):
        part = replace(problem, progress=part_of(problem.progress, 0.9 * done / len(sizes), 0.9 / len(sizes)))
        predictor, curve = _train(
            part, blank.model_copy(update={"layers": layers, "units": units}), trainer, learn, validate
        )
        rmse = curve.validation_rmse[-1] if predictor.is_plain else min(curve.validation_rmse)
        seconds, mse = curve.seconds[-1], rmse**2
        architectures.append(
            Architecture(
                layers=layers, units=units, seconds=seconds, validation_mse=mse, eta=1 / (seconds * mse)
            )
        )
        predictors.append(predictor)
        curves.append(curve)
    chosen = int(np.argmax([architecture.eta for architecture in architectures]))

    held_out = np.full(len(problem.target), np.nan)
    held_out[validate] = predictors[chosen].predict(problem.inputs, validate)
    details = Details(
        candidates=[
            Candidate(name=curve.name, rmse=own.validation_mse**0.5, rows=len(validate), weight=i == chosen)
            for i, (curve, own) in enumerate(zip(curves, architectures, strict=True))
        ],
        components=gains,
        learning_curves=curves,
        architectures=sorted(architectures, key=lambda architecture: -architecture.eta),
    )
    last = replace(problem, progress=part_of(problem.progress, 0.9, 0.1))
    return Fit(
        _extended(last, predictors[chosen], trainer, ends), held_out, [(int(validate[0]),) * 2], details
    )


def _extend(design: NetworkDesign, problem: Problem, options: NetworkOptions, earlier: Fit) -> Fit:
    """The rows after the earlier fit's are held out for it, and then learned from."""
    assert isinstance(earlier.predictor, NetworkPredictor)
    problem.progress(0, "learning from the last rows")
    trainer, ends = _trainer(design, problem, options, earlier.predictor)
    seen = len(earlier.held_out)
    held_out = np.append(earlier.held_out, np.full(len(problem.target) - seen, np.nan))
    held_out[ends[ends >= seen]] = earlier.predictor.predict(problem.inputs, ends[ends >= seen])
    origins = [*earlier.origins, (seen, seen)]
    return Fit(_extended(problem, earlier.predictor, trainer, ends), held_out, origins, earlier.details)


def _trainer(
    design: NetworkDesign, problem: Problem, options: NetworkOptions, shape: NetworkPredictor
) -> tuple["Trainer", IntArray]:
    """A trainer for this problem, and the rows on which a window can end."""
    from app.analysis.control.networks.descent import Schedule, Trainer
    from app.analysis.control.networks.paper_descent import PaperTrainer, PlainDescent

    features, is_whole = bridged(shape.features(problem.inputs), shape.window)
    ends = problem.rows[is_whole[problem.rows]]
    if len(ends) < 40:
        raise UnusableData(
            f"Only {len(ends)} windows of {shape.window} rows are free of long gaps; {shape.kind} needs 40. "
            "Shorten `options.window`, or use the method auto."
        )
    kind, rate, seconds = Trainer, _ADAM_RATE, float(_DEFAULT_SECONDS)
    if shape.is_plain:
        kind, rate = (PaperTrainer, _ADAM_RATE) if design.is_recurrent else (PlainDescent, _PLAIN_RATE)
        seconds = math.inf
    elif not options.units and not options.search:
        rate = design.fast_rate
    schedule = Schedule(
        epochs=options.epochs or design.epochs,
        batch_size=options.batch_size or design.batch_size,
        learning_rate=options.learning_rate or rate,
        scored_steps=(shape.window + 1) // 2 if design.is_recurrent else 1,
        seconds=options.budget_seconds or seconds,
    )
    target = (problem.target - shape.target_mean) / shape.target_scale
    return kind(features, target, shape.window, schedule, problem.seed), ends


def _train(
    problem: Problem, shape: NetworkPredictor, trainer: "Trainer", learn: IntArray, validate: IntArray
) -> tuple[NetworkPredictor, LearningCurve]:
    import torch

    name, scale = f"{shape.kind} {shape.layers} × {shape.units}", shape.target_scale

    def report(done: float, curve: "Curve") -> None:
        problem.progress(done, f"{name}, validation RMSE {scale * min(curve.validation) ** 0.5:.4g}")

    torch.manual_seed(problem.seed)
    network = shape.untrained()
    curve = trainer.train(network, learn, validate, report)
    if not np.isfinite(curve.validation).all():
        raise UnusableData(f"{name} diverged. Lower `options.learning_rate`.")
    learning = LearningCurve(
        name=name,
        seconds=curve.seconds,
        training_rmse=(scale * np.sqrt(curve.training)).tolist(),
        validation_rmse=(scale * np.sqrt(curve.validation)).tolist(),
        stopped_by=curve.stopped_by,
    )
    return _with_weights(shape, network), learning


def _extended(
    problem: Problem, predictor: NetworkPredictor, trainer: "Trainer", ends: IntArray
) -> NetworkPredictor:
    """Having learned from all of `ends`. The paper's recipe starts afresh for that."""
    if predictor.is_plain:
        return _train(problem, predictor, trainer, ends, ends)[0]
    network = predictor.build()
    trainer.extend(network, ends)
    return _with_weights(predictor, network)


def _with_weights(shape: NetworkPredictor, network: Any) -> NetworkPredictor:
    weights = {name: values.cpu().numpy() for name, values in network.state_dict().items()}
    # Built afresh, since a copy would carry the earlier network along in its cache.
    return NetworkPredictor(
        **{name: getattr(shape, name) for name in NetworkPredictor.model_fields} | {"weights": weights}
    )
