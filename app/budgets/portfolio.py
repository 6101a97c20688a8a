"""The bridges of a forecast, their condition, and each scenario's policy in the terms of the simulation."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from app.analysis.budget.deterioration import Pairs, States, learn_decay, learn_interventions
from app.analysis.budget.simulation import Committed, Network, Strategy
from app.analysis.cost.classes import rating, scale_points
from app.bridges.tables import Bridge
from app.budgets.schemas import ForecastIn, LeftOutBridge, Policy, Scenario
from app.core.bulk import one_of
from app.core.errors import Invalid
from app.costs.tables import CostRecord, Inspection

POOR_RATING, _RESTORED_RATING = 4.0, 8.0
_DEFERRED_YEARS = {"act_now": 0, "defer": 5, "do_nothing": 10**6}
# A bridge that has dropped out of the inspections for this long has most likely been replaced.
_STALE_YEARS = 10


@dataclass(frozen=True)
class Portfolio:
    bridges: list[str]
    states: States
    network: Network
    strategies: list[Strategy]
    committed: list[Committed]
    left_out: list[LeftOutBridge]


def load_portfolio(session: Session, request: ForecastIn, currency: str) -> Portfolio:
    """Nothing that was inspected after the start year is read, nor in it unless nothing older is known."""
    query = select(Inspection).where(Inspection.year <= request.start_year)
    history = _frame(session, query).sort_values(["bridge", "year"])
    history = history[(history["year"] < request.start_year) | ~history["bridge"].duplicated()]
    if history.empty:
        raise Invalid(
            f"No bridge has an inspection by {request.start_year}. POST /v1/inspections imports them."
        )
    is_nbi = (
        len(request.transitions) == 10 if request.transitions else (history["condition_scale"] == "nbi").all()
    )
    states = States("nbi" if is_nbi else "jtg_class")
    history["state"] = states.of(
        rating(history["condition"].to_numpy(float), history["condition_scale"].to_numpy(object))
    )
    pairs = Pairs.of(history["bridge"].to_numpy(), history["year"].to_numpy(), history["state"].to_numpy())
    if request.transitions:
        decay = np.array(request.transitions)[::-1, ::-1]
        decay = decay / decay.sum(axis=1, keepdims=True)
    else:
        decay = learn_decay(pairs, len(states.labels))

    chosen, left_out = _choose_bridges(session, request, history.groupby("bridge").last())
    # The busier road first, then the smaller deck, so that a cap mends as many bridges as it can.
    chosen["grade"] = chosen["highway_grade"].map({"high": 0, "medium": 1}).fillna(2)
    ranks = np.argsort(np.lexsort((chosen["deck_area_m2"], chosen["grade"])))
    years_since = request.start_year - chosen["year"].to_numpy(np.int64)
    network = Network(chosen["state"].to_numpy(np.int64), years_since, ranks, decay)

    positions = {bridge: position for position, bridge in enumerate(chosen.index)}
    absent = next((work.bridge for work in request.committed if work.bridge not in positions), None)
    if absent:
        reason = next(
            (each.reason for each in left_out if each.bridge == absent), "unknown, or outside `filter`"
        )
        raise Invalid(f"`committed` names bridge '{absent}', which isn't in the forecast: {reason}.")
    committed = [
        Committed(work.year - request.start_year, positions[work.bridge], work.cost)
        for work in request.committed
    ]
    strategies = []
    for scenario in request.scenarios:
        if scenario.policy == "as_before":
            strategies.append(_as_before(session, scenario, history, pairs, states, currency))
        else:
            strategies.append(_strategy(scenario, states))
    return Portfolio(list(chosen.index), states, network, strategies, committed, left_out)


def _frame(session: Session, query: Select[*tuple[Any, ...]]) -> pd.DataFrame:
    result = session.connection().execute(query)
    return pd.DataFrame(result.all(), columns=list(result.keys()))


def _choose_bridges(
    session: Session, request: ForecastIn, last: pd.DataFrame
) -> tuple[pd.DataFrame, list[LeftOutBridge]]:
    wanted = request.filter
    query = select(Bridge.id, Bridge.in_service, Bridge.deck_area_m2, Bridge.highway_grade).where(
        one_of(Bridge.owner, wanted.owner),
        one_of(Bridge.structure_type, wanted.structure_type),
        one_of(Bridge.id, wanted.bridges),
    )
    bridges = _frame(session, query).set_index("id").sort_index().join(last)
    is_unwanted = (bridges["in_service"] != wanted.in_service) & (wanted.in_service is not None)
    is_stale = bridges["year"] < bridges["year"].median() - _STALE_YEARS
    faults = {
        "not in service" if wanted.in_service else "in service": is_unwanted,
        f"no inspection by {request.start_year}": bridges["state"].isna(),
        f"last inspected over {_STALE_YEARS} years before the others": is_stale,
        "no deck area": bridges["deck_area_m2"].isna(),
    }
    first_faults = np.select([fault.to_numpy(bool) for fault in faults.values()], list(faults), "")
    reasons = pd.Series(first_faults, bridges.index)
    if (reasons != "").all():
        counts = "; ".join(f"{count} with: {reason}" for reason, count in reasons.value_counts().items())
        why = counts or "none matches `filter`"
        raise Invalid(f"No bridge can be forecast ({why}). Each needs a deck area and an inspection.")
    left_out = [LeftOutBridge(bridge=bridge, reason=reason) for bridge, reason in reasons.items() if reason]
    return bridges[reasons == ""].copy(), left_out


def _strategy(scenario: Scenario, states: States) -> Strategy:
    policy = scenario.policy if isinstance(scenario.policy, Policy) else Policy()
    scale = policy.condition_scale or states.scale

    def state(condition: float | None, default: float) -> int:
        if condition is not None and not min(scale_points(scale)) <= condition <= max(scale_points(scale)):
            raise Invalid(
                f"Scenario '{scenario.name}': {condition:g} is no condition on the {scale} scale. Set "
                "`condition_scale`."
            )
        rated = np.array([default]) if condition is None else rating(np.array([condition]), np.array([scale]))
        return int(states.of(rated)[0])

    trigger = state(policy.trigger, POOR_RATING)
    restored = state(policy.restores_to, _RESTORED_RATING)
    order = np.arange(len(states.labels))
    if restored <= trigger:
        raise Invalid(
            f"Scenario '{scenario.name}': `restores_to` must be better than `trigger`. NBI's 9 is best, and "
            "class 1 is."
        )
    idle = policy.defer_years if isinstance(scenario.policy, Policy) else _DEFERRED_YEARS[scenario.policy]
    chances = np.where(order <= trigger, 1.0, 0)
    outcomes = np.eye(len(order))[np.maximum(order, restored)]
    return Strategy(chances, outcomes, idle, scenario.annual_cap)


def _as_before(
    session: Session, scenario: Scenario, history: pd.DataFrame, pairs: Pairs, states: States, currency: str
) -> Strategy:
    """Improvements go on at their past rate. Only as many are billed as had a cost record."""
    rises = int(np.sum(pairs.after > pairs.before))
    if not rises:
        raise Invalid(
            f"Scenario '{scenario.name}': the inspections show no improvement to learn past practice from."
        )
    first, last = int(history["year"].min()), int(history["year"].max())
    in_period = (CostRecord.currency == currency, CostRecord.year > first, CostRecord.year <= last)
    records, years = session.execute(
        select(func.count(), func.count(CostRecord.year.distinct())).where(*in_period)
    ).one()
    billed = records / max(years, 1) * (last - first) / rises if records else 1
    return Strategy(
        *learn_interventions(pairs, len(states.labels)), annual_cap=scenario.annual_cap, billed_share=billed
    )
