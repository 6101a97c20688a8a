"""The bridges of a forecast, and the inspections that it may learn from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.orm import Session

from app.alarms.tables import Alarm
from app.analysis.budget.deterioration import Traits
from app.analysis.budget.learning import LEAST_PAIRS, Pairs
from app.analysis.budget.states import States
from app.analysis.budget.strategy import Committed
from app.analysis.cost.classes import rating
from app.bridges.tables import Bridge
from app.budgets.requests import Between, BridgeFilter, ForecastIn
from app.budgets.schemas import LeftOutBridge
from app.core.errors import Invalid
from app.costs.schemas import COMPONENTS
from app.costs.tables import Inspection

_FACTS = (
    *("id", "name", "owner", "nbi_state", "nbi_year", "in_service", "highway_grade"),
    *("deck_area_m2", "year_built", "year_rebuilt", "material", "daily_traffic"),
)
_NUMBERS = ("nbi_year", "deck_area_m2", "year_built", "year_rebuilt", "daily_traffic")
# An owner with fewer bridges shows no rhythm of inspections of its own.
_LEAST_PEERS = 10
# The least and the most years that a bridge may lag behind its owner's others before it counts as gone.
_OVERDUE_YEARS = (3, 8)


@dataclass(frozen=True)
class Portfolio:
    # By id: each bridge's facts, its last inspection with its `state`, and its open `incident`.
    bridges: pd.DataFrame
    states: States
    traits: Traits
    committed: list[Committed]
    left_out: list[LeftOutBridge]
    # The deck area of every bridge of these bridges' owners, by id; and what their inspections show.
    owned: pd.Series
    pairs: Pairs
    # Whether those were too few, so that `pairs` holds other owners' too.
    borrows_pairs: bool


def load_portfolio(session: Session, request: ForecastIn) -> Portfolio:
    """Other owners' bridges have no part in it, unless these owners' own inspections are too few."""
    everyone = _all_bridges(session, request.filter)
    owned = everyone[everyone["network"].isin(everyone["network"][everyone["is_wanted"]])]
    all_history = _inspections(session, request.start_year)
    history = all_history[all_history["bridge"].isin(owned.index)]
    states = _states(history, request)
    pairs = _pairs(history, owned, states)
    last = history.drop_duplicates("bridge", keep="last").set_index("bridge")
    candidates = owned.join(last.assign(state=states.of(last["rating"].to_numpy())))
    has_left = _has_left(candidates, everyone, pairs, request.start_year)
    bridges, left_out = _choose(candidates.assign(has_left=has_left)[candidates["is_wanted"]], request)

    borrows_pairs = len(pairs) < LEAST_PAIRS
    if borrows_pairs:
        pairs = _pairs(all_history, everyone, states)
    if not request.transitions or any(scenario.policy == "as_before" for scenario in request.scenarios):
        pairs.check_enough()
    return Portfolio(
        bridges=bridges.assign(incident=_open_incidents(session)),
        states=states,
        traits=_traits(bridges.assign(year=request.start_year)),
        committed=_committed(request, bridges.index, left_out),
        left_out=left_out,
        owned=owned["deck_area_m2"][~has_left],
        pairs=pairs,
        borrows_pairs=borrows_pairs,
    )


def read_frame(session: Session, query: Select[*tuple[Any, ...]]) -> pd.DataFrame:
    result = session.connection().execute(query)
    return pd.DataFrame(result.all(), columns=list(result.keys()))


def _conditions(wanted: BridgeFilter) -> list[ColumnElement[bool]]:
    conditions = []
    for name, value in wanted:
        column = getattr(Bridge, "id" if name == "bridges" else name)
        if isinstance(value, Between):
            conditions += [] if value.min is None else [column >= value.min]
            conditions += [] if value.max is None else [column <= value.max]
        elif value is not None and name != "in_service":
            conditions.append(column.in_(value if isinstance(value, list) else [value]))
    return conditions


def _all_bridges(session: Session, wanted: BridgeFilter) -> pd.DataFrame:
    bridges = read_frame(session, select(*(getattr(Bridge, name) for name in _FACTS)))
    bridges = bridges.set_index("id").sort_index().astype(dict.fromkeys(_NUMBERS, float))
    bridges["is_wanted"] = bridges.index.isin(session.scalars(select(Bridge.id).where(*_conditions(wanted))))
    # Every state's highway agency is owner 01 in the NBI.
    bridges["network"] = bridges.groupby(["nbi_state", "owner"], dropna=False).ngroup()
    return bridges


def _inspections(session: Session, start_year: int) -> pd.DataFrame:
    """In order of bridge, then year."""
    history = read_frame(session, select(Inspection).where(Inspection.year <= start_year))
    if history.empty:
        raise Invalid(f"No bridge has an inspection by {start_year}. POST /v1/inspections imports them.")
    history = history.sort_values(["bridge", "year"])
    # An inspection in the first year may show that year's work, so one from the year before goes first.
    follows_last_years = history["bridge"].duplicated() & (history["year"].diff() == 1)
    history = history[(history["year"] < start_year) | ~follows_last_years]
    conditions = history["condition"].to_numpy(float)
    components = history[list(COMPONENTS)].to_numpy(float)
    worst = (components == conditions[:, None]).sum(axis=1)
    return history.drop(columns=list(COMPONENTS)).assign(
        rating=rating(conditions, history["condition_scale"].to_numpy(object)),
        worst_components=np.where(worst > 0, worst, np.nan),
    )


def _states(history: pd.DataFrame, request: ForecastIn) -> States:
    """The inspections' own scale, or classes if they have several. `transitions` may ask for another."""
    scales = history["condition_scale"].unique()
    conditions = history["condition"].to_numpy(float)
    own = States.on(scales[0] if len(scales) == 1 else "jtg_class", conditions)
    for states in (own, States.on("nbi", conditions), States.on("jtg_class", conditions)):
        if not request.transitions or len(request.transitions) == len(states):
            return states
    raise Invalid(
        f"`transitions` needs {len(own)} rows, for the conditions {', '.join(map(str, own.labels[::-1]))}; "
        "or 10 for NBI ratings, or 5 for classes."
    )


def _traits(bridges: pd.DataFrame) -> Traits:
    """In each row's `year`. A year of building or rebuilding that lies after it says nothing of then."""
    years = bridges[["year_built", "year_rebuilt"]]
    built = years.where((years > 0) & years.le(bridges["year"], axis=0)).max(axis=1)
    return Traits(
        age=(bridges["year"] - built).to_numpy(float),
        material=bridges["material"].astype(object).where(bridges["material"].notna(), None).to_numpy(),
        traffic=bridges["daily_traffic"].to_numpy(float),
        area=bridges["deck_area_m2"].to_numpy(float),
        components=bridges["worst_components"].to_numpy(float),
    )


def _pairs(history: pd.DataFrame, bridges: pd.DataFrame, states: States) -> Pairs:
    facts = bridges[["year_built", "year_rebuilt", "material", "daily_traffic", "deck_area_m2"]]
    rows = history.join(facts, on="bridge")
    return Pairs.of(
        rows["bridge"].to_numpy(),
        rows["year"].to_numpy(np.int64),
        states.of(rows["rating"].to_numpy()),
        _traits(rows),
    )


def _has_left(bridges: pd.DataFrame, everyone: pd.DataFrame, pairs: Pairs, start_year: int) -> pd.Series:
    """Whether each bridge is missing from its owner's latest NBI file, or from its latest inspections."""

    def latest(column: str) -> pd.Series:
        """The year that most of a bridge's peers have reached."""
        peers = bridges.groupby("network")[column]
        others = everyone if column in everyone else bridges[bridges["is_wanted"]]
        by_state = others.groupby(others["nbi_state"].fillna(""))[column].median()
        wider = bridges["nbi_state"].fillna("").map(by_state)
        own = peers.transform("quantile", 0.75, interpolation="lower")
        return own.where(peers.transform("count") >= _LEAST_PEERS, wider)

    usual_gap = np.quantile(pairs.years, 0.95) if len(pairs) else np.inf
    is_overdue = latest("year") - bridges["year"] >= np.clip(usual_gap, *_OVERDUE_YEARS)
    latest_file = latest("nbi_year")
    is_listed = bridges["nbi_year"] >= np.minimum(latest_file, start_year)
    is_dropped = (bridges["nbi_year"] < latest_file) & (latest_file <= start_year)
    inspected_since = bridges["year"] > bridges["nbi_year"]
    return ~is_listed & (is_overdue | (is_dropped & ~inspected_since))


def _choose(bridges: pd.DataFrame, request: ForecastIn) -> tuple[pd.DataFrame, list[LeftOutBridge]]:
    in_service = request.filter.in_service
    is_unwanted = (bridges["in_service"] != in_service) & (in_service is not None)
    faults = {
        "not in service" if in_service else "in service": is_unwanted,
        f"no inspection by {request.start_year}": bridges["state"].isna(),
        "left the inventory: missing from its owner's latest inspections": bridges["has_left"],
        "no deck area": bridges["deck_area_m2"].isna(),
    }
    first_faults = np.select([fault.to_numpy(bool) for fault in faults.values()], list(faults), "")
    reasons = pd.Series(first_faults, bridges.index)
    if (reasons != "").all():
        counts = "; ".join(f"{count} with: {reason}" for reason, count in reasons.value_counts().items())
        why = counts or "none matches `filter`"
        raise Invalid(f"No bridge can be forecast ({why}). Each needs a deck area and an inspection.")
    left_out = [LeftOutBridge(bridge=bridge, reason=reason) for bridge, reason in reasons.items() if reason]
    unknown = sorted(set(request.filter.bridges or []) - set(bridges.index))
    left_out += [LeftOutBridge(bridge=bridge, reason="unknown, or outside `filter`") for bridge in unknown]
    return bridges[reasons == ""].astype({"state": np.int64, "year": np.int64}), left_out


def _committed(request: ForecastIn, bridges: pd.Index, left_out: list[LeftOutBridge]) -> list[Committed]:
    positions = bridges.get_indexer(pd.Index([work.bridge for work in request.committed]))
    committed = []
    for work, position in zip(request.committed, positions, strict=True):
        if position < 0:
            reasons = {each.bridge: each.reason for each in left_out}
            reason = reasons.get(work.bridge, "unknown, or outside `filter`")
            raise Invalid(f"`committed` names bridge '{work.bridge}', which isn't in the forecast: {reason}.")
        committed.append(Committed(work.year - request.start_year, int(position), work.cost))
    return committed


def _open_incidents(session: Session) -> pd.Series:
    """The first structural one of each bridge that has any."""
    is_open = (Alarm.kind == "structural") & (Alarm.state != "cleared") & ~Alarm.is_withdrawn
    query = select(Alarm.bridge, func.min(func.coalesce(Alarm.incident, Alarm.id))).where(is_open)
    return pd.Series(dict(session.execute(query.group_by(Alarm.bridge)).all()), dtype="Int64")
