from typing import Any

import orjson
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field, field_validator

from app.access.guards import NetworkReader
from app.core.database import Json
from app.core.http import Input, PathName, unaudited
from app.core.json_bodies import takes_values
from app.core.threads import compute
from app.costs.schemas import Work
from app.costs.series import look_up_rates
from app.costs.stored import look_up_stored, read_stored
from app.estimates.kind import COST
from app.estimates.origins import Source
from app.estimates.pricing import PriceRise, Pricing
from app.estimates.service import estimate
from app.models.loading import find_served
from app.models.schemas import FromVersion, VersionNumber

router = APIRouter(prefix="/models/{model}", tags=["predictions"])
_BRIEF_ITEMS = 50
_BRIEF_BRIDGES = 8
_MOST_FIELDS = 2_000


class EstimatesIn(Input):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {"items": [{"year": 2027, "deck_area_m2": 920, "condition": 4, "condition_scale": "nbi"}]}
            ]
        }
    )

    items: list[Work] = Field(min_length=1, max_length=100_000, fail_fast=True)

    @field_validator("items", mode="before")
    @classmethod
    def _are_not_too_wide(cls, items: Any) -> Any:
        """With `fail_fast`, this bounds the errors that are held."""
        listed = items if isinstance(items, list) else []
        if any(isinstance(item, dict) and len(item) > _MOST_FIELDS for item in listed):
            raise ValueError(f"an item may have {_MOST_FIELDS:,} fields")
        return items


class Precedent(BaseModel):
    record_id: str
    year: int
    unit_cost: float


class Estimate(BaseModel):
    """In the money of the item's year."""

    bridge: str | None
    year: int
    currency: str
    deck_area_m2: float
    unit_cost: float = Field(description="The median, per m²")
    lower: float = Field(description="Of the 90% interval")
    upper: float
    expected_unit_cost: float = Field(description="The mean, which a budget needs")
    total_cost: float = Field(description="The mean times the area")
    base_unit_cost: float = Field(description="Times all `contributions`, this gives `unit_cost`")
    contributions: dict[str, float] = Field(description="Each factor's multiplier")
    similar: list[Precedent]
    extrapolated: list[str] = Field(description="Factors outside the range of the records")
    unseen: list[str] = Field(description="Factors whose category no record had; `bridge` if it is unknown")
    factors: dict[str, float | str | None] = Field(description="As they were used. Ratings run from 0 to 9")
    sources: dict[str, Source] = Field(description="Where each of `factors` came from")
    inspection_year: int | None = Field(description="Of the inspection that a factor came from")
    unused: list[str] = Field(description="What the item states, but is no factor of this version")
    warnings: list[str]


class Estimates(FromVersion):
    items: list[Estimate]
    assumptions: list[str]
    price_rise: PriceRise = Field(description="From the records' last year to the items' latest")


@router.post("/cost-estimates", responses={200: {"model": Estimates}})
@unaudited
@takes_values(3_000_000)
async def estimate_costs(
    request: Request,
    model: PathName,
    body: EstimatesIn,
    caller: NetworkReader,
    version: VersionNumber = None,
) -> Response:
    """What these jobs will cost.

    What an item leaves out is taken from its bridge and that one's last inspection.
    """
    served = await find_served(request, COST, model, version, caller)
    loaded, state = served.loaded, request.app.state
    gdp = await look_up_rates(state.lookups, loaded.gdp_series)
    pricing = Pricing.with_rates(loaded, gdp, await look_up_rates(state.lookups, loaded.price_series))

    items, is_few = body.items, len(body.items) <= _BRIEF_ITEMS
    bridges, years = [item.bridge for item in items], [item.year for item in items]
    stored = None
    if is_few and sum(bridge is not None for bridge in bridges) <= _BRIEF_BRIDGES:
        stored = [await look_up_stored(state.lookups, item.bridge, item.year) for item in items]

    def read() -> list[Json]:
        with state.database.read() as session:
            return read_stored(session, bridges, years, is_planned=True)

    def answer() -> Response:
        estimates = {"model": model, "version": served.number, **estimate(pricing, items, stored or read())}
        return Response(orjson.dumps(estimates), media_type="application/json")

    return await compute(answer, is_brief=stored is not None and not loaded.predictor.has_network)
