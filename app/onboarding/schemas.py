from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from app.core.http import Input
from app.core.times import Instant
from app.formats.instants import Zone


class WatchIn(Input):
    model_config = ConfigDict(json_schema_extra={"examples": [{}]})

    start: str | None = Field(None, description="Of a healthy period to learn from. Default: chosen")
    end: str | None = None
    timezone: Zone | None = None


class Order(BaseModel):
    """A job's payload. Times are in nanoseconds."""

    start: int | None = None
    end: int | None = None
    # Set in a round that began by itself, which leaves all other responses as they are.
    only: list[str] | None = None


class Remark(BaseModel):
    channel: str
    reason: str


class WatchingModel(BaseModel):
    model: str
    version: int
    kind: str
    is_new: bool = Field(description="False if it was live before")
    trained_from: Instant
    trained_until: Instant
    period: str = Field(description="Why that period")
    targets: list[str]
    inputs: list[str]


class WatchOut(BaseModel):
    bridge: str
    state: Literal["watching", "waiting"] = Field(description="`waiting` while it watches nothing")
    summary: str
    watched: list[str]
    models: list[WatchingModel]
    waiting: list[Remark] = Field(description="Responses that are learned once they have enough readings")
    left_out: list[Remark]
