"""The bridges of a forecast, and the inspections that it may learn from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import ColumnElement, Select, and_, func, select, true, tuple_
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
from app.costs.records import EARLIEST_YEAR_BUILT
from app.costs.schemas import COMPONENTS
from app.costs.tables import Inspection

HAS_LEFT = "left the inventory: missing from its owner's latest inspections"
_FACTS = (
    *("id", "name", "owner", "nbi_state", "nbi_year", "in_service", "highway_grade"),
    *("deck_area_m2", "year_built", "year_rebuilt", "material", "daily_traffic"),
)
_NUMBERS = ("nbi_year", "deck_area_m2", "year_built", "year_rebuilt", "daily_traffic")
# Every state's highway agency is owner 01 in the NBI.
_OWNER = (func.coalesce(Bridge.nbi_state, ""), func.coalesce(Bridge.owner, ""))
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
    # By id, the deck area and the state, if it has one, of all of these owners' bridges.
    owned: pd.DataFrame
    # What their inspections show.
    pairs: Pairs
    # Whether those were too few, so that `pairs` holds other owners' too.
    borrows_pairs: bool


def load_portfolio(session: Session, request: ForecastIn) -> Portfolio:
    """Other owners' bridges have no part in it, unless these owners' own inspections are too few."""
    wanted = and_(true(), *_conditions(request.filter))
    is_owned = tuple_(*_OWNER).in_(select(*_OWNER).where(wanted).correlate(None))
    owned, history = _bridges(session, is_owned), _inspections(session, is_owned, request.start_year)
    owned["is_wanted"] = owned.index.isin(session.scalars(select(Bridge.id).where(wanted)).all())
    if history.empty and len(owned):
        raise Invalid(
            f"No bridge has an inspection by {request.start_year}. POST /v1/inspections imports them."
        )
    states = _states(history, request)
    history = _with_states(history, states)
    history["gap"] = history["year"].diff().where(history["bridge"].duplicated())
    gaps = history["gap"].dropna()
    last = history.drop_duplicates("bridge", keep="last").set_index("bridge")
    candidates = owned.join(last)
    has_left = _has_left(candidates, gaps, request.start_year)
    bridges, left_out = _choose(candidates.assign(has_left=has_left)[candidates["is_wanted"]], request)

    borrows_pairs = len(gaps) < LEAST_PAIRS
    if borrows_pairs:
        all_history = _with_states(_inspections(session, true(), request.start_year), states)
        pairs = _pairs(all_history, _bridges(session, true()))
    else:
        pairs = _pairs(_with_removals(history, last[has_left[last.index]], int(gaps.median()), states), owned)
    if not request.transitions or any(scenario.policy == "as_before" for scenario in request.scenarios):
        pairs.check_enough()
    return Portfolio(
        bridges=bridges.assign(incident=_open_incidents(session)),
        states=states,
        traits=_traits(bridges.assign(year=request.start_year)),
        committed=_committed(request, bridges.index, left_out),
        left_out=left_out,
        owned=candidates[["deck_area_m2"]].assign(state=candidates["state"].mask(has_left)),
        pairs=pairs,
        borrows_pairs=borrows_pairs,
    )


def read_frame(session: Session, query: Select[*tuple[Any, ...]]) -> pd.DataFrame:
    with session.connection().execute(query) as result:
        # The driver's own tuples take a third of the time.
        return pd.DataFrame.from_records(result.cursor.fetchall(), columns=list(result.keys()))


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


def _bridges(session: Session, which: ColumnElement[bool]) -> pd.DataFrame:
    bridges = read_frame(session, select(*(getattr(Bridge, name) for name in _FACTS)).where(which))
    return bridges.set_index("id").sort_index().astype(dict.fromkeys(_NUMBERS, float) | {"in_service": bool})


def _inspections(session: Session, which: ColumnElement[bool], start_year: int) -> pd.DataFrame:
    """In order of bridge, then year."""
    own = Inspection.bridge.in_(select(Bridge.id).where(which))
    history = read_frame(session, select(Inspection).where(own, Inspection.year <= start_year))
    history = history.astype({"year": np.int64}).sort_values(["bridge", "year"])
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
        f"`transitions` needs {len(own)} rows, for the conditions {', '.join(map(str, own.labels[::-1]))}."
    )


def _with_states(history: pd.DataFrame, states: States) -> pd.DataFrame:
    """With each inspection's state, and the year in which its bridge was seen to fall into that."""
    state = pd.Series(states.of(history["rating"].to_numpy()), history.index)
    step = state.diff().where(history["bridge"].duplicated(), 1)
    fell_in = history["year"].astype(float).where(step < 0, -np.inf).where(step != 0).ffill()
    return history.assign(state=state, fell_in=fell_in)


def _with_removals(history: pd.DataFrame, gone: pd.DataFrame, usual_gap: int, states: States) -> pd.DataFrame:
    """Poor bridges that are `gone` count as renewed. Past practice would otherwise look too idle."""
    latest = history["year"].max()
    poor = gone[(gone["state"] <= states.last_poor) & (gone["year"] < latest)].reset_index()
    renewed = poor.assign(year=(poor["year"] + usual_gap).clip(upper=latest), state=states.restored)
    return pd.concat([history, renewed]).sort_values(["bridge", "year"])


def _traits(bridges: pd.DataFrame) -> Traits:
    """In each row's `year`. A year of building or rebuilding that lies after it says nothing of then."""
    years = bridges[["year_built", "year_rebuilt"]]
    built = years.where((years >= EARLIEST_YEAR_BUILT) & years.le(bridges["year"], axis=0)).max(axis=1)
    return Traits(
        age=(bridges["year"] - built).to_numpy(float),
        material=bridges["material"].astype(object).where(bridges["material"].notna(), None).to_numpy(),
        traffic=bridges["daily_traffic"].to_numpy(float),
        area=bridges["deck_area_m2"].to_numpy(float),
        components=bridges["worst_components"].to_numpy(float),
        years_since_fall=(bridges["year"] - bridges["fell_in"]).to_numpy(float),
    )


def _pairs(history: pd.DataFrame, bridges: pd.DataFrame) -> Pairs:
    facts = bridges[["year_built", "year_rebuilt", "material", "daily_traffic", "deck_area_m2"]]
    rows = history.join(facts, on="bridge")
    return Pairs.of(
        rows["bridge"].to_numpy(),
        rows["year"].to_numpy(np.int64),
        rows["state"].to_numpy(),
        _traits(rows),
    )


def _has_left(bridges: pd.DataFrame, gaps: pd.Series, start_year: int) -> pd.Series:
    """Whether each bridge is missing from its owner's latest NBI file, or from its latest inspections."""

    def latest(column: str) -> pd.Series:
        """The year that most of a bridge's peers have reached."""
        peers, wider = (
            bridges.groupby(by, dropna=False)[column] for by in (["nbi_state", "owner"], "nbi_state")
        )
        own, others = (group.transform("quantile", 0.75, interpolation="lower") for group in (peers, wider))
        return own.where(peers.transform("count") >= _LEAST_PEERS, others)

    usual_gap = gaps.quantile(0.95) if len(gaps) else np.inf
    # A few bridges may be on a longer cycle than the rest.
    is_overdue = latest("year") - bridges["year"] >= np.fmax(bridges["gap"], usual_gap).clip(*_OVERDUE_YEARS)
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
        HAS_LEFT: bridges["has_left"],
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
