from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from app.core.http import Input, Name, Names, Output
from app.costs.schemas import AnyScale, Year


class Policy(Input):
    """Conditions are on `condition_scale`, by default the forecast's own."""

    trigger: float | None = Field(
        None, description="Work is due at this condition or worse. Default: NBI 4, or class 4"
    )
    restores_to: float | None = Field(None, description="Default: NBI 8, or class 1")
    condition_scale: AnyScale | None = None
    defer_years: int = Field(0, ge=0, le=100, description="No work for this many years")
    work_type: Name | None = None


class Scenario(Input):
    name: Name
    policy: Policy | Literal["act_now", "defer", "do_nothing", "as_before"] = Field(
        "act_now",
        description="`defer` waits five years; `as_before` goes on as the inspections and records show",
    )
    annual_cap: float | None = Field(None, ge=0)


class CommittedWork(Input):
    bridge: Name
    year: Year
    cost: float | None = Field(None, ge=0, description="Default: the model's estimate")


class BridgeFilter(Input):
    owner: Name | Names | None = None
    structure_type: Name | Names | None = None
    bridges: list[Name] | None = Field(None, max_length=20_000)
    in_service: bool | None = Field(True, description="Null takes closed bridges too")


class ForecastIn(Input):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "start_year": 2027,
                    "years": 10,
                    "discount_rate": 0.03,
                    "scenarios": [
                        {
                            "name": "act now",
                            "policy": {"trigger": 4, "restores_to": 8, "condition_scale": "nbi"},
                        },
                        {"name": "defer", "policy": "defer"},
                        {"name": "capped", "annual_cap": 5000000},
                    ],
                }
            ]
        }
    )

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
        description="Yearly chances from row to column, best first: 10 × 10 for NBI, 5 × 5 for classes",
    )
    seed: int = Field(0, ge=0, lt=2**31)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if len({scenario.name for scenario in self.scenarios}) < len(self.scenarios):
            raise ValueError("each scenario needs its own name")
        if any(not 0 <= work.year - self.start_year < self.years for work in self.committed):
            raise ValueError("committed works must lie within the forecast's years")
        if len({(work.bridge, work.year) for work in self.committed}) < len(self.committed):
            raise ValueError("a bridge can have one committed work a year; add up their costs")
        matrix = self.transitions or []
        for number, row in enumerate(matrix):
            has_right_size = len(row) == len(matrix) and len(row) in (5, 10)
            if not has_right_size or min(row) < 0 or abs(sum(row) - 1) > 1e-3:
                raise ValueError("`transitions` must be 5 × 5 or 10 × 10, with rows of chances that sum to 1")
            if any(row[:number]):
                raise ValueError(
                    "`transitions` lets a bridge improve by itself; only the policy restores. Put the best "
                    "condition first"
                )
        return self


class Amount(BaseModel):
    cost: float = Field(description="The mean")
    lower: float = Field(description="Of the 90% interval")
    upper: float
    discounted: float = Field(description="The mean, at its value in the first year")


class ForecastYear(Amount):
    year: int
    works: float = Field(description="The expected number")
    backlog: float = Field(description="The cost of works that are due and not done")
    backlog_bridges: float
    poor_bridges: float = Field(description="At NBI 4 or class 4, or worse, at the year's end")
    conditions: dict[int, float] = Field(description="The expected number of bridges in each")


class RankedWork(BaseModel):
    """A bridge's next work."""

    rank: int
    bridge: str
    condition: int = Field(description="When last inspected")
    year: int = Field(description="The median, if it comes within the forecast")
    probability: float = Field(description="That it comes within the forecast")
    cost: float = Field(description="The mean, if it comes")


class ScenarioOut(BaseModel):
    name: str
    total: Amount
    years: list[ForecastYear]
    works: list[RankedWork] = Field(description="The first 100; the forecast's /works has all")


class LeftOutBridge(BaseModel):
    bridge: str
    reason: str


class ForecastOut(BaseModel):
    forecast: int
    model: str
    version: int
    currency: str
    money: Literal["nominal", "real"]
    discount_rate: float
    condition_scale: Literal["nbi", "jtg_class"]
    bridges: int
    assumptions: list[str]
    transitions: list[list[float]]
    scenarios: list[ScenarioOut]
    left_out: list[LeftOutBridge]


class ForecastTable(BaseModel):
    columns: dict[str, list[str | float | None]]


class Adoption(Input):
    scenario: Name


class Adopted(BaseModel):
    planned_works: int


class PlannedWorkOut(Output):
    bridge: str
    forecast: int
    scenario: str
    year: int
    probability: float
    cost: float
    currency: str
