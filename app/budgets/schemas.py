"""What a forecast answers. Those that release 0.1.0 stored lack the fields that have a default."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from app.budgets.requests import ForecastIn, MeasureName
from app.core.http import Input, Name, Output
from app.estimates.pricing import PriceRise

Condition = int | float
Reason = Literal["committed", "incident", "safety floor", "due", "expected"]


class Spending(BaseModel):
    cost: float = Field(description="The programme's works, at their expected costs")
    lower: float = Field(description="Of the 90% interval, with overruns and the luck of deterioration")
    upper: float
    discounted: float = Field(description="The cost, at its value in the first year")


class ForecastYear(Spending):
    """Conditions are those expected at the year's end."""

    year: int
    cap: float | None = None
    overrun_chance: float | None = Field(None, description="That actual costs exceed the cap")
    works: float = Field(description="In the programme")
    backlog: float = Field(description="The cost of works that are due and not done")
    backlog_bridges: float
    poor_bridges: float = Field(description="At NBI 4 or class 4, or worse")
    poor_bridges_lower: float | None = None
    poor_bridges_upper: float | None = None
    poor_area_share: float | None = Field(None, description="Their fraction of the deck area")
    poor_area_share_lower: float | None = None
    poor_area_share_upper: float | None = None
    critical_bridges: float | None = Field(None, description="At NBI 2 or class 5, or worse")
    mean_condition: float | None = Field(None, description="Weighted by deck area")
    traffic_weighted_condition: float | None = Field(None, description="Null if no traffic is known")
    conditions: dict[str, float] = Field(description="The number of bridges in each")


class ProgrammedWork(BaseModel):
    rank: int = Field(description="By year, then in the order of funding")
    bridge: str
    name: str | None = None
    year: int
    treatment: str | None = None
    reason: Reason | None = Field(
        None, description="`expected`: the last inspection doesn't call for work yet"
    )
    incident: int | None = Field(None, description="The bridge's open structural incident")
    deck_area_m2: float | None = None
    condition: Condition = Field(description="When last inspected")
    expected_condition: Condition | None = Field(None, description="In the typical future, when work begins")
    cost: float = Field(description="Expected")
    lower: float | None = Field(None, description="Of the 90% interval")
    upper: float | None = None
    probability: float = Field(description="The share of simulated futures that have this work in any year")


class WorkOverCap(BaseModel):
    """It is due, but costs more than a whole year's cap in every year that it waits."""

    bridge: str
    name: str | None
    year: int = Field(description="In which it falls due")
    treatment: str
    incident: int | None
    condition: Condition = Field(description="When last inspected")
    expected_condition: Condition
    cost: float
    cap: float


class EndState(BaseModel):
    """What a scenario leaves to those who come after it, on average over the simulated futures."""

    liability: float = Field(
        description="Renewing every poor bridge, and the used share of every other's life, in the last year"
    )
    discounted: float = Field(description="The liability, at its value in the first year")
    lost_service: float = Field(
        description="Each year that a bridge is poor, at what a sound one costs for a year. Discounted"
    )
    mean_cost: float = Field(description="Of the works, discounted. The programme is those of one future")
    cost_with_liability: float = Field(description="The last three together: what to compare scenarios by")
    poor_bridge_years: float = Field(description="The poor bridges of all years, added up")


class CurvePoint(BaseModel):
    annual_budget: float
    poor_area_share: float
    poor_bridges: float
    critical_bridges: float
    mean_condition: float
    traffic_weighted_condition: float | None


class TargetOut(BaseModel):
    measure: MeasureName
    value: float
    by_year: int
    is_reached: bool
    annual_budget: float | None = Field(
        description="The least that reaches it on average. Null if none does; the scenario then has no cap"
    )
    chance: float = Field(description="The share of simulated futures that reach it")
    curve: list[CurvePoint] = Field(description="The condition in that year against the yearly budget")


class ScenarioOut(BaseModel):
    name: str
    objective: MeasureName | Literal["worst_first"] | None = None
    total: Spending
    end_state: EndState | None = None
    target: TargetOut | None = None
    notes: list[str] = []
    years: list[ForecastYear]
    works: list[ProgrammedWork] = Field(description="The first 100; the forecast's /works has all")
    over_cap: list[WorkOverCap] = []


class LeftOutBridge(BaseModel):
    bridge: str
    reason: str


class OpenIncident(BaseModel):
    bridge: str
    incident: int


class DeteriorationOut(BaseModel):
    pairs: int = Field(description="Of successive inspections, that it was learned from")
    half_life_years: float | None = Field(description="Of an inspection's weight; null if all count alike")
    effects: dict[str, float] = Field(
        description="The factor on the odds of a fall: for twice the age, traffic, deck area or number of "
        "worst components; for a material; or after a recent fall. Only traits that help are used"
    )


class _ForecastFacts(BaseModel):
    forecast: int
    name: str | None = None
    created_at: datetime | None = None
    model: str
    version: int
    currency: str
    money: Literal["nominal", "real"]
    bridges: int


class ForecastOut(_ForecastFacts):
    discount_rate: float
    price_rise: PriceRise | None = None
    condition_scale: str
    assumptions: list[str]
    transitions: list[list[float]] = Field(description="The average bridge's, best first")
    deterioration: DeteriorationOut | None = Field(None, description="Null if `transitions` were supplied")
    scenarios: list[ScenarioOut]
    incidents: list[OpenIncident] = Field([], description="Open structural ones, programmed or not")
    left_out: list[LeftOutBridge]
    request: ForecastIn | None = None


class ListedForecast(_ForecastFacts):
    start_year: int
    years: int
    scenarios: list[str]
    adopted: list[str] = Field(description="The scenarios that have works in the plan")


class ForecastTable(BaseModel):
    columns: dict[str, list[str | float | None]]


class AdoptionIn(Input):
    scenario: Name


class PlannedWorkOut(Output):
    bridge: str
    forecast: int
    scenario: str
    year: int
    treatment: str | None
    probability: float
    cost: float
    currency: str


class PlannedYear(BaseModel):
    year: int
    currency: str
    works_before: int
    cost_before: float
    works: int
    cost: float


class PlanChange(BaseModel):
    """For the forecast's bridges. A work is known by its bridge and year."""

    adoption: int | None = Field(description="Deleting it undoes the adoption. Null in a dry run")
    planned_works: int = Field(description="Afterwards")
    added: int
    removed: int
    kept: int
    years: list[PlannedYear]


class AdoptionOut(Output):
    id: int
    forecast: int
    scenario: str
    adopted_at: datetime
