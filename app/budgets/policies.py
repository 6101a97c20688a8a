"""A scenario's policy in the terms of the simulation."""

from dataclasses import dataclass

import numpy as np

from app.analysis.budget.allocation import Measure
from app.analysis.budget.states import States
from app.analysis.budget.strategy import Treatments
from app.analysis.cost.classes import check_condition, rating
from app.arrays import FloatArray
from app.budgets.portfolio import Portfolio
from app.budgets.requests import ForecastIn, MeasureName, Policy, Scenario, Treatment
from app.core.errors import Invalid
from app.estimates.pricing import Pricing

_DEFERRED_YEARS = {"act_now": 0, "as_before": 0, "defer": 5, "do_nothing": 10**6}


@dataclass(frozen=True)
class Rules:
    # By state, as the request has them and as the simulation takes them.
    chosen: list[Treatment]
    treatments: Treatments
    # The best state that the safety floor covers; -1 for none.
    floor: int
    idle_years: int
    caps: FloatArray


def measures_of(portfolio: Portfolio) -> dict[MeasureName, Measure]:
    """A bridge without a traffic count weighs as much as the median one."""
    states, areas, traffic = portfolio.states, portfolio.traits.area, portfolio.traits.traffic
    poor, conditions = states.is_poor.astype(float), np.array(states.labels, float)
    measures: dict[MeasureName, Measure] = {
        "poor_area_share": Measure(areas / areas.sum(), poor),
        "poor_bridges": Measure(np.ones(len(areas)), poor),
        "mean_condition": Measure(areas / areas.sum(), conditions),
    }
    if np.nansum(traffic):
        traffic = np.where(np.isnan(traffic), np.nanmedian(traffic), traffic)
        measures["traffic_weighted_condition"] = Measure(traffic / traffic.sum(), conditions)
    return measures


def rules_of(request: ForecastIn, portfolio: Portfolio, pricing: Pricing) -> list[Rules]:
    """For each scenario. Refuses any that these bridges or this model can't serve."""
    rules = []
    for scenario in request.scenarios:
        try:
            _check(scenario, portfolio, pricing)
            rules.append(_rules(scenario, portfolio.states, request.period))
        except (ValueError, Invalid) as error:
            raise Invalid(f"Scenario '{scenario.name}': {str(error).rstrip('.')}.") from None
    return rules


def _check(scenario: Scenario, portfolio: Portfolio, pricing: Pricing) -> None:
    if isinstance(scenario.policy, Policy):
        for work_type in (
            scenario.policy.work_type,
            *(each.work_type for each in scenario.policy.treatments),
        ):
            pricing.check_work_type(work_type)
    if scenario.policy == "as_before" and not np.any(portfolio.pairs.after > portfolio.pairs.before):
        raise ValueError("the inspections show no improvement to learn past practice from")
    measure, value = scenario.target.figure if scenario.target else (None, 0)
    if "traffic_weighted_condition" in {measure, scenario.pursued} - set(measures_of(portfolio)):
        raise ValueError("no bridge has a `daily_traffic` to weigh by. POST /v1/bridges/import takes it")
    if measure in ("mean_condition", "traffic_weighted_condition"):
        check_condition("the target", value, portfolio.states.scale)


def _rules(scenario: Scenario, states: States, period: range) -> Rules:
    policy = scenario.policy if isinstance(scenario.policy, Policy) else Policy()
    scale = policy.condition_scale or states.scale

    def state(name: str, condition: float) -> int:
        try:
            check_condition(name, condition, scale)
        except ValueError as error:
            raise ValueError(f"{error}. Set the policy's `condition_scale`") from None
        return int(states.of(rating(np.array([condition]), np.array([scale])))[0])

    # For each trigger's state, the treatment and the state that it restores to.
    ladder: dict[int, tuple[Treatment, int]] = {}
    for each in policy.treatments:
        trigger = state("`trigger`", each.trigger)
        if trigger in ladder:
            raise ValueError(f"'{each.name}' and '{ladder[trigger][0].name}' need different triggers")
        ladder[trigger] = each, -1 if each.restores_to is None else state("`restores_to`", each.restores_to)
    if not ladder:
        trigger = states.last_poor if policy.trigger is None else state("`trigger`", policy.trigger)
        restored = (
            states.restored if policy.restores_to is None else state("`restores_to`", policy.restores_to)
        )
        name = policy.work_type or ("as before" if scenario.policy == "as_before" else "renewal")
        only = Treatment(name=name, trigger=trigger, restores_to=restored, work_type=policy.work_type)
        ladder[trigger] = only, restored
    for trigger, (each, restored) in ladder.items():
        if each.restores_to is not None and restored <= trigger:
            best = states.labels[-1]
            raise ValueError(
                f"`restores_to` must be better than `trigger`. On {states.scale}, {best} is best"
            )

    # Above every trigger, committed and urgent works get the mildest treatment that restores.
    restoring = [trigger for trigger, (_, restored) in ladder.items() if restored >= 0]
    order = np.arange(len(states))
    steps = [
        ladder[min((at for at in ladder if at >= own), default=max(restoring or ladder))] for own in order
    ]
    chosen = [each for each, _ in steps]
    improved = np.minimum(order + [each.improves_by for each in chosen], order[-1])
    treatments = Treatments(
        names=np.array([each.name for each in chosen], object),
        is_due=order <= max(ladder),
        leads_to=np.maximum(improved, [restored for _, restored in steps]),
        lasts=np.array([each.lasts_years for each in chosen]),
        slows_to=np.array([1 - each.slows_by for each in chosen], float),
        renews=np.array([each.renews for each in chosen]),
        is_priced=np.array([each.unit_cost is not None for each in chosen]),
    )
    if isinstance(scenario.safety_floor, str):
        floor = states.last_critical if scenario.safety_floor == "default" else -1
    else:
        floor = state("`safety_floor`", scenario.safety_floor)
    idle = policy.defer_years if isinstance(scenario.policy, Policy) else _DEFERRED_YEARS[scenario.policy]
    return Rules(chosen, treatments, floor, idle, _caps(scenario, period))


def _caps(scenario: Scenario, period: range) -> FloatArray:
    cap = scenario.annual_cap
    if isinstance(cap, dict):
        return np.array([cap[max(given for given in cap if given <= year)] for year in period])
    return np.full(len(period), np.inf if cap is None else cap)
