"""What a forecast rests on, in words for those who have to defend it."""

import numpy as np

from app.budgets.futures import Futures
from app.budgets.schemas import DeteriorationOut
from app.estimates.pricing import Pricing

_TRAITS = {"area": "deck area", "components": "component ratings", "years_since_fall": "a recent fall"}


def describe_deterioration(futures: Futures) -> DeteriorationOut | None:
    if futures.request.transitions:
        return None
    model = futures.network.falls
    effects = {}
    for term, effect in model.effects.items():
        if term.trait == "years_since_fall":
            effects["recent_fall"] = round(np.exp(effect), 3)
        elif term.level is None:
            # From 25 to 50, since age enters with an offset.
            low, high = term.column(np.array([25.0, 50.0]))
            effects[term.trait] = round(np.exp(effect * (high - low)), 3)
        else:
            effects[f"{term.trait}: {term.level}"] = round(np.exp(effect), 3)
    half_life = model.half_life if np.isfinite(model.half_life) else None
    return DeteriorationOut(pairs=len(futures.portfolio.pairs), half_life_years=half_life, effects=effects)


def assumptions(futures: Futures, pricing: Pricing) -> list[str]:
    request, states = futures.request, futures.portfolio.states
    years = np.array(request.period, float)
    if request.money == "real":
        money, priced = f"Money is real: in prices of {request.start_year}.", years[:1]
    else:
        rise = pricing.price_rise(request.start_year, request.period[-1])
        money, priced = f"Money is nominal: in each year's prices. {rise.sentence}", years
    return [
        money,
        *pricing.assumptions(priced, years),
        f"A bridge is poor at {states.labels[states.last_poor]} or worse, and critical at "
        f"{states.labels[states.last_critical]} or worse, on the scale {states.scale}.",
        _deterioration(futures),
        *_staleness(futures),
        "Works are chosen on their expected cost, and a cap limits that. Overruns show in the intervals.",
        "The programme is for a typical future. Its later years name the bridges likeliest to need work, and "
        "must be revised as inspections come in.",
        f"Conditions, backlogs and intervals come from {futures.runs:,} simulated futures, in each of which "
        "the programme is revised every year by the same rules and cap.",
    ]


def _deterioration(futures: Futures) -> str:
    if futures.request.transitions:
        return "Deterioration follows the supplied transitions."
    portfolio, model = futures.portfolio, futures.network.falls
    whose = (
        "all owners' bridges, since these have too few"
        if portfolio.borrows_pairs
        else "these owners' bridges"
    )
    traits = dict.fromkeys(_TRAITS.get(term.trait, term.trait) for term in model.effects)
    sentence = (
        f"Deterioration is learned from {len(portfolio.pairs):,} pairs of inspections of {whose}. "
        f"It depends on {', '.join(['condition', *traits])}."
    )
    if np.isfinite(model.half_life):
        sentence += f" An inspection counts half as much as one {model.half_life:g} years later."
    return sentence


def _staleness(futures: Futures) -> list[str]:
    count = np.count_nonzero(futures.network.years_since > 1)
    if not count:
        return []
    return [
        f"Bridges last inspected before {futures.request.start_year - 1} are taken to have deteriorated "
        f"since, without work unless a scenario goes on as before: {count:,} of them."
    ]
