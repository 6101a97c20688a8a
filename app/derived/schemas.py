from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from app.core.http import Input, Name
from app.core.times import Duration, Instant
from app.formulas.parsing import MOST_CHARACTERS

FormulaText = Annotated[
    str, StringConstraints(min_length=1, max_length=MOST_CHARACTERS, pattern=r"^[^\x00]*$")
]


class DerivedChannelIn(Input):
    model_config = ConfigDict(json_schema_extra={"examples": [{"formula": "T1 - T2", "unit": "K"}]})

    formula: FormulaText = Field(description='Such as "LX-1" - at("LX-1", 2026-01-07). Names may be quoted')
    unit: Name | None = Field(None, description="Of the result. Nothing is converted")
    within: Duration | None = Field(
        None, description="How far apart readings may be and still be combined. Default: half their interval"
    )


class SourceOut(BaseModel):
    name: str
    unit: str | None
    within_seconds: float | None = Field(description="Null if the formula takes only a reference from it")


class ReferenceOut(BaseModel):
    """What `at` or `mean_between` stands for."""

    channel: str
    start: Instant
    end: Instant | None
    value: float | None


class Explained(BaseModel):
    sources: list[SourceOut]
    references: list[ReferenceOut]
    notes: list[str] = Field(description="Why values may be lacking, or not what was meant")


class DerivedChannelOut(Explained):
    name: str
    formula: str
    unit: str | None
    within: str | None
    timezone: str | None = Field(description="Of the formula's dates: the bridge's, when it was stored")
    is_current: bool = Field(description="False while a long history is being computed")
    read_by: list[str] = Field(description="Derived channels, modal analyses and live models that need it")
    defined_at: datetime


class PreviewColumns(BaseModel):
    time: list[Instant]
    value: list[float | None]


class Preview(Explained):
    columns: PreviewColumns = Field(description="At most 2,000 of the instants, evenly spread")
    inputs: dict[str, list[float | None]] = Field(description="What each source read at those instants")
    count: int = Field(description="Instants that get a value")
    missing: int = Field(description="Instants that get none")
    min: float | None
    max: float | None
    stopped_at: Instant | None = Field(description="Where it stopped, if the range has too many readings")
