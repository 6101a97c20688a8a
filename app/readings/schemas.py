from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from app.analysis.profiling.vocabulary import Role
from app.core.http import Input, Name, Output
from app.core.times import Instant
from app.formats.options import ReadAs, ReadOptions, Skipped

DatasetKind = Literal["upload", "appends", "derived", "formula"]


class UploadOptions(ReadOptions):
    dry_run: bool = Field(False, description="Read and report, but store nothing")


class Derivation(BaseModel):
    """What a derived dataset is computed from, window by window."""

    sources: list[str]
    window: int = Field(description="In nanoseconds")


class ChannelCount(BaseModel):
    name: str
    unit: str | None
    count: int


class Conversion(BaseModel):
    name: str
    sent_in: str
    unit: str = Field(description="The channel's, in which the values are stored")


class Written(BaseModel):
    rows: int
    start: Instant = Field(description="The first reading's time")
    end: Instant = Field(description="The last reading's time")
    channels: list[ChannelCount] = []
    replaced: int = Field(0, description="Stored values that this changed")
    converted: list[Conversion] = Field([], description="Channels that were sent in another unit than theirs")
    skipped: list[Skipped] = Field([], description="What was not stored, and why")

    @property
    def units(self) -> dict[str, str | None]:
        return {channel.name: channel.unit for channel in self.channels}


class DatasetOut(Written):
    id: int | None = Field(description="Null in a dry run")
    kind: DatasetKind
    filename: str | None
    read_as: ReadAs | None = None
    covered: int = Field(0, description="For a file sent again: its values that later, different ones cover")
    created_at: datetime


class Limits(Input):
    low: float | None = None
    high: float | None = None

    @model_validator(mode="after")
    def _low_is_below_high(self) -> Self:
        if self.low is not None and self.high is not None and self.low >= self.high:
            raise ValueError("`low` must be below `high`")
        return self


class ChannelPatch(Input):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"name": "D", "unit": "mm", "alarm": {"low": -250, "high": 250}}]}
    )

    name: Name = Field(description="Or a pattern such as *_tilt, for all the channels that it matches")
    quantity: Name | None = Field(None, description="Such as temperature, displacement or tilt")
    role: Role | None = Field(None, description="What watching does with it; null leaves that to the profile")
    group: Name | None = Field(None, description="Its device or pier")
    unit: Name | None = None
    valid_range: Limits | None = Field(None, description="Models treat readings outside it as missing")
    warning: Limits | None = None
    alarm: Limits | None = None
    tolerance: float | None = Field(None, gt=0, description="The smallest change that matters, in its unit")


class ChannelOut(Output):
    name: str
    quantity: str | None
    role: Role | None
    group: str | None
    unit: str | None
    valid_range: Limits | None
    warning: Limits | None
    alarm: Limits | None
    tolerance: float | None = Field(description="If null, the bridge's `/trends` show the default")
    count: int = 0
    start: Instant | None = None
    end: Instant | None = None
    health: Literal["ok", "empty", "silent", "stuck", "out_of_range"] = Field(
        "empty", description="Over the last day for which the bridge has any data"
    )


class ReadingsTable(BaseModel):
    columns: dict[str, list[str | float | None]] = Field(description="`time`, then one column a channel")
    units: dict[str, str | None]
    summarised_until: dict[str, datetime] = Field(
        {}, description="For channels whose raw readings were dropped in this range: up to when"
    )


_TIMES = ["2024-03-01T12:00:00Z", "2024-03-01T12:10:00Z"]
# Every input of the tutorial's and the demo's models, which give no control value with most of them missing.
_THERMOMETERS = {f"T{number}": [8.4, 8.6] for number in range(1, 21)}
READINGS_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {
            "application/json": {
                "schema": {
                    "anyOf": [
                        {"type": "array", "items": {"type": "object", "additionalProperties": True}},
                        {
                            "type": "object",
                            "required": ["columns"],
                            "properties": {
                                "columns": {
                                    "type": "object",
                                    "additionalProperties": {"type": "array", "items": {}},
                                }
                            },
                        },
                    ]
                },
                "example": {"columns": {"time": _TIMES, "D": [25.7, 24.9]} | _THERMOMETERS},
            }
        },
    }
}
