"""A scenario's definite works: those that its rules choose in the typical future."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from app.analysis.budget.luck import TypicalLuck
from app.analysis.budget.simulation import Works, simulate
from app.analysis.budget.strategy import Strategy
from app.analysis.cost.model import CostModel
from app.analysis.cost.spread import TAILS
from app.budgets.futures import Futures
from app.budgets.risk import Risk
from app.budgets.schemas import ProgrammedWork, WorkOverCap

_COST_DRAWS = 4_000
_LIKELY = 0.25


@dataclass(frozen=True)
class Programme:
    # With the fields of `ProgrammedWork`, and of `WorkOverCap`.
    works: pd.DataFrame
    over_cap: pd.DataFrame


def draw_up(futures: Futures, strategy: Strategy, floor: int, risk: Risk, model: CostModel) -> Programme:
    luck = TypicalLuck(risk.luck.rates, futures.portfolio.traits.area)
    # Some bridge stands for each rare, deep fall. It mustn't take the money of those that will need it.
    is_due = strategy.treatments.is_due[futures.network.states]
    is_unlikely = ~is_due & (np.mean(risk.work_counts > 0, axis=0) < _LIKELY)
    strategy = replace(strategy, ranks=strategy.ranks + strategy.ranks.size * is_unlikely[:, None])
    done, too_dear = [], []
    # Whether a bridge's waiting work has been dearer than the cap in every year so far.
    never_fitted = np.zeros(len(futures.portfolio.bridges), bool)
    was_waiting = never_fitted.copy()
    for number, year in enumerate(simulate(futures.network, strategy, luck)):
        order = np.lexsort((strategy.ranks[year.done.bridge, year.done.state], ~year.done.is_committed))
        done.append(_table(year.done[order], number, futures, strategy, floor))

        waiting, cap = year.waiting, strategy.caps[number]
        is_over = (waiting.cost > cap) & (never_fitted | ~was_waiting)[waiting.bridge]
        is_new = is_over & ~was_waiting[waiting.bridge]
        too_dear.append(_table(waiting[is_new], number, futures, strategy, floor).assign(cap=cap))
        never_fitted, was_waiting = np.zeros((2, len(never_fitted)), bool)
        never_fitted[waiting.bridge[is_over]] = was_waiting[waiting.bridge] = True

    works = pd.concat(done, ignore_index=True)
    works["rank"] = works.index + 1
    nth = works.groupby("position").cumcount().to_numpy()
    works["probability"] = (risk.work_counts[:, works["position"]] > nth).mean(axis=0).round(4)
    for name, ratios in zip(("lower", "upper"), _cost_bounds(model, futures), strict=True):
        ratio = ratios[works["is_priced"].astype(int), works["year"] - futures.request.start_year]
        ratio = np.where(works["is_fixed"], 1, ratio)
        works[name] = (works["cost"] * ratio).round(2)

    over_cap = pd.concat(too_dear).drop_duplicates("position", keep="last")
    over_cap = over_cap[never_fitted[over_cap["position"]]].sort_values("cost", ascending=False)
    return Programme(works[list(ProgrammedWork.model_fields)], over_cap[list(WorkOverCap.model_fields)])


def _table(works: Works, year: int, futures: Futures, strategy: Strategy, floor: int) -> pd.DataFrame:
    bridges, labels = futures.portfolio.bridges, np.array(futures.portfolio.states.labels)
    own = bridges[["name", "incident", "deck_area_m2"]].iloc[works.bridge].reset_index(names="bridge")
    reasons = {
        "committed": works.is_committed,
        "incident": works.is_urgent,
        "expected": ~strategy.treatments.is_due[futures.network.states[works.bridge]],
        "safety floor": works.state <= floor,
    }
    return own.assign(
        position=works.bridge,
        year=futures.request.start_year + year,
        treatment=strategy.treatments.names[works.state],
        reason=np.select(list(reasons.values()), list(reasons), "due"),
        condition=labels[futures.network.states[works.bridge]],
        expected_condition=labels[works.state],
        cost=works.cost,
        is_fixed=works.is_fixed,
        is_priced=strategy.treatments.is_priced[works.state],
    )


def _cost_bounds(model: CostModel, futures: Futures) -> np.ndarray:
    """The 90% interval of one work's actual over its expected cost, shape (2, 2, years).

    For each end, first that of an estimated work, then that of one whose price was stated.
    """
    random = np.random.default_rng(futures.request.seed)
    ahead = np.array(futures.request.period, float) - model.last_year
    shared = model.spread.shared_overruns(random, _COST_DRAWS, ahead)
    return np.quantile([shared * model.spread.overruns(random, (_COST_DRAWS, 1)), shared], TAILS, axis=1)
