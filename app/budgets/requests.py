"""What a forecast is asked."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from app.core.http import Input, Name, Names
from app.costs.schemas import AnyScale, Year

MeasureName = Literal["poor_area_share", "poor_bridges", "mean_condition", "traffic_weighted_condition"]
Amount = Annotated[float, Field(ge=0, le=1e18)]


class Treatment(Input):
    """One kind of work. It restores, improves or slows, and may do more than one."""

    name: Name
    trigger: float = Field(description="Due from this condition down to the next treatment's trigger")
    restores_to: float | None = None
    improves_by: int = Field(0, ge=0, le=11, description="Steps on the forecast's scale")
    slows_by: float = Field(0, ge=0, le=1, description="While it lasts: 0.5 halves the pace of deterioration")
    lasts_years: int = Field(0, ge=0, le=100, description="It isn't repeated sooner")
    renews: bool = Field(False, description="The bridge's age starts anew, as after a replacement")
    unit_cost: float | None = Field(
        None,
        gt=0,
        le=1e12,
        description="For each m² of deck, in the first year's prices. Default: the model's",
    )
    cost_factor: float = Field(1, gt=0, le=1_000, description="Multiplies the cost")
    work_type: Name | None = Field(None, description="The cost records' name for such work")

    @model_validator(mode="after")
    def _has_an_effect(self) -> Self:
        if self.restores_to is None and not self.improves_by and not self.slows_by:
            raise ValueError("a treatment needs an effect: `restores_to`, `improves_by` or `slows_by`")
        if self.restores_to is not None and self.improves_by:
            raise ValueError("give `restores_to` or `improves_by`, not both")
        if self.slows_by and not self.lasts_years:
            raise ValueError("`slows_by` needs `lasts_years`")
        if self.unit_cost and self.work_type:
            raise ValueError("give `unit_cost` or `work_type`, not both")
        return self


class Policy(Input):
    """One treatment, or several in `treatments`. Conditions are on `condition_scale`."""

    trigger: float | None = Field(
        None, description="Work is due at this condition or worse. Default: poor, as NBI 4 or class 4"
    )
    restores_to: float | None = Field(None, description="Default: NBI 8, or class 1")
    work_type: Name | None = None
    treatments: list[Treatment] = Field([], max_length=12)
    condition_scale: AnyScale | None = Field(None, description="Default: the forecast's own")
    defer_years: int = Field(0, ge=0, le=100, description="No work for this many years")

    @model_validator(mode="after")
    def _is_one_or_several(self) -> Self:
        if self.treatments and (self.trigger, self.restores_to, self.work_type) != (None, None, None):
            raise ValueError("with `treatments`, each has its own `trigger`, `restores_to` and `work_type`")
        if len({treatment.name for treatment in self.treatments}) < len(self.treatments):
            raise ValueError("each treatment needs its own name")
        return self


class Target(Input):
    """One figure that the network should reach, or better."""

    poor_area_share: float | None = Field(None, ge=0, le=1, description="A fraction: 0.1 is 10%")
    poor_bridges: float | None = Field(None, ge=0)
    mean_condition: float | None = None
    traffic_weighted_condition: float | None = None
    by_year: Year | None = Field(None, description="At its end. Default: the forecast's last")

    @model_validator(mode="after")
    def _names_one_figure(self) -> Self:
        if len(self._figures()) != 1:
            raise ValueError(
                "a target has one of poor_area_share, poor_bridges, mean_condition and "
                "traffic_weighted_condition"
            )
        return self

    def _figures(self) -> list[tuple[MeasureName, float]]:
        return list(self.model_dump(exclude={"by_year"}, exclude_none=True).items())  # type: ignore[arg-type]

    @property
    def figure(self) -> tuple[MeasureName, float]:
        return self._figures()[0]


class Scenario(Input):
    name: Name
    policy: Policy | Literal["act_now", "defer", "do_nothing", "as_before"] = Field(
        "act_now",
        description="`defer` waits five years; `as_before` goes on as the inspections and records show",
    )
    annual_cap: Amount | Annotated[dict[Year, Amount], Field(min_length=1)] | None = Field(
        None, description='One amount, or each from its year on: {"2027": 5e6, "2030": 8e6}'
    )
    objective: MeasureName | Literal["worst_first"] | None = Field(
        None, description="What a limited budget should buy. Default: the target's figure, or poor_area_share"
    )
    safety_floor: float | Literal["default", "none"] = Field(
        "default",
        description="This condition or worse comes before the objective. Default: NBI 2, or class 5",
    )
    incidents_first: bool = Field(
        False, description="Bridges with an open structural incident are due at once, and come first"
    )
    target: Target | None = Field(None, description="In place of a cap: the forecast finds the yearly budget")

    @model_validator(mode="after")
    def _has_cap_or_target(self) -> Self:
        if self.target and self.annual_cap is not None:
            raise ValueError("give `annual_cap` or `target`, not both")
        return self

    @property
    def pursued(self) -> MeasureName | Literal["worst_first"]:
        return self.objective or (self.target.figure[0] if self.target else "poor_area_share")


class CommittedWork(Input):
    bridge: Name
    year: Year
    cost: Amount | None = Field(None, description="Default: the model's estimate")


class Between(Input):
    """Both ends count."""

    min: float | None = None
    max: float | None = None

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`")
        return self


Text = Name | Names | None
Number = float | Annotated[list[float], Field(max_length=1_000)] | Between | None


class BridgeFilter(Input):
    """A bridge must match every field that is given: one value, one of a list, or a range."""

    bridges: list[Name] | None = Field(None, max_length=20_000)
    in_service: bool | None = Field(True, description="Null takes closed bridges too")
    owner: Text = None
    structure_type: Text = None
    name: Text = None
    timezone: Text = None
    location: Text = None
    highway_grade: Text = None
    superstructure: Text = None
    material: Text = None
    nbi_state: Text = None
    nbi_year: Number = None
    deck_area_m2: Number = None
    length_m: Number = None
    span_m: Number = None
    year_built: Number = None
    year_rebuilt: Number = None
    latitude: Number = None
    longitude: Number = None
    daily_traffic: Number = None
    truck_percent: Number = None
    traffic_year: Number = None


class ForecastIn(Input):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "start_year": 2027,
                    "years": 10,
                    "discount_rate": 0.03,
                    "scenarios": [
                        {"name": "act now"},
                        {"name": "capped", "annual_cap": 5000000},
                        {"name": "under 10%", "target": {"poor_area_share": 0.1, "by_year": 2036}},
                    ],
                }
            ]
        }
    )

    name: Name | None = Field(None, description="To find it by in the list of forecasts")
    start_year: Year
    years: int = Field(ge=1, le=60)
    filter: BridgeFilter = BridgeFilter()
    discount_rate: float = Field(0, ge=0, le=0.5, description="A fraction: 0.03 is 3%")
    money: Literal["nominal", "real"] = Field("nominal", description="`real` is in the first year's prices")
    committed: list[CommittedWork] = Field([], max_length=10_000)
    scenarios: list[Scenario] = Field(
        [Scenario(name="act now"), Scenario(name="defer", policy="defer")], min_length=1, max_length=10
    )
    transitions: list[list[float]] | None = Field(
        None,
        max_length=12,
        description="Yearly chances from row to column, best first: 10 × 10 for NBI, 5 × 5 for classes, or "
        "one row for each state of your own scale",
    )
    seed: int = Field(0, ge=0, lt=2**31)

    @property
    def period(self) -> range:
        return range(self.start_year, self.start_year + self.years)

    def discount(self, year: int) -> float:
        return (1 + self.discount_rate) ** (self.start_year - year)

    @model_validator(mode="after")
    def _has_sound_scenarios(self) -> Self:
        if len({scenario.name for scenario in self.scenarios}) < len(self.scenarios):
            raise ValueError("each scenario needs its own name")
        for scenario in self.scenarios:
            if isinstance(scenario.annual_cap, dict) and min(scenario.annual_cap) > self.start_year:
                raise ValueError(
                    f"the `annual_cap` of '{scenario.name}' needs an amount for {self.start_year}"
                )
            if scenario.target and (scenario.target.by_year or self.start_year) not in self.period:
                raise ValueError(
                    f"the target of '{scenario.name}' must lie within the forecast's years, which end with "
                    f"{self.period[-1]}"
                )
        return self

    @model_validator(mode="after")
    def _has_sound_commitments(self) -> Self:
        if any(work.year not in self.period for work in self.committed):
            raise ValueError("committed works must lie within the forecast's years")
        if len({(work.bridge, work.year) for work in self.committed}) < len(self.committed):
            raise ValueError("a bridge can have one committed work a year; add up their costs")
        return self

    @model_validator(mode="after")
    def _has_sound_transitions(self) -> Self:
        matrix = self.transitions or []
        for number, row in enumerate(matrix):
            if len(row) != len(matrix) or min(row) < 0 or abs(sum(row) - 1) > 1e-3:
                raise ValueError("`transitions` must be square, with rows of chances that sum to 1")
            if any(row[:number]):
                raise ValueError(
                    "`transitions` lets a bridge improve by itself; only the policy restores. Put the best "
                    "condition first"
                )
        return self
