from typing import Literal

from pydantic import ConfigDict, Field

from app.analysis.cost.options import CostOptions
from app.analysis.cost.report import (
    Backtest,
    CostComparison,
    CostDetails,
    CostMetrics,
    Exploration,
    LeftOut,
    Tested,
)
from app.core.http import Input, Name, Names
from app.costs.schemas import Currency, Year
from app.estimates.pricing import PriceRise
from app.models.schemas import VersionInfo


class CostFilter(Input):
    currency: Currency | None = None
    bridges: list[Name] | None = Field(None, max_length=20_000)
    work_type: Name | Names | None = None


class CostRequest(Input):
    model_config = ConfigDict(json_schema_extra={"examples": [{"kind": "cost"}]})

    kind: Literal["cost"]
    method: str = "auto"
    start: Year | None = None
    end: Year | None = Field(None, description="The first year that is not read")
    filter: CostFilter = CostFilter()
    gdp_series: Name | None = None
    price_series: Name | None = Field(
        None, description="Costs are learned in one year's money. Default: `inflation`, if that is stored"
    )
    seed: int = Field(0, ge=0, lt=2**31)
    refit: bool = True
    options: CostOptions = CostOptions()


class CostResults(CostDetails):
    currency: str
    records: int
    trained_from: int
    trained_until: int = Field(description="The first year that it has not learned from")
    factors: list[str]
    metrics: CostMetrics
    comparison: list[CostComparison]
    left_out: list[LeftOut]
    tested: list[Tested] = Field(description="Up to 1,000 of the records behind `metrics`")
    exploration: Exploration
    backtest: Backtest | None = Field(None, description="Null if too few records lie before the last year")
    price_rise: PriceRise | None = Field(None, description="In the five years after the records")
    work_types: list[str] | None = None


class CostVersion(CostResults, VersionInfo):
    kind: Literal["cost"]
    request: CostRequest = Field(description="As resolved: sending it again trains on the same range")
