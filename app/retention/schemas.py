import re
from datetime import datetime, timedelta
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from app.core.database import now
from app.core.http import Input, Names
from app.core.times import Instant

_DAYS = {"d": 1, "w": 7, "mo": 31, "y": 366}
_MOST_DAYS = 100 * _DAYS["y"]


def _days(age: str) -> int:
    match = re.fullmatch(r"([0-9]{1,5})\s*(d|w|mo|y)", age.strip().lower())
    if not match or not 0 < int(match[1]) * _DAYS[match[2]] <= _MOST_DAYS:
        raise ValueError(f"'{age}' is not an age from a day to a century. Write it like 30d, 8w, 6mo or 2y")
    return int(match[1]) * _DAYS[match[2]]


def _checked(age: str) -> str:
    _days(age)
    return age


def time_at_age(age: str) -> datetime:
    """Months and years count as their longest, so that nothing goes early."""
    return now() - timedelta(days=_days(age))


Age = Annotated[str, AfterValidator(_checked)]


class RetentionIn(Input):
    model_config = ConfigDict(json_schema_extra={"examples": [{"raw_readings": "90d", "channels": ["A*"]}]})

    raw_readings: Age = Field(description="High-rate readings older than this are dropped, such as 90d")
    channels: Names | None = Field(
        None, min_length=1, description="Names or patterns; default all. Channels derived from them follow"
    )


class ChannelRetention(BaseModel):
    name: str
    readings: int = Field(description="About how many are old enough, and would be dropped now")
    bytes: int = Field(description="About what those take")
    held_from: Instant | None = Field(description="Old readings from here on are kept for now")
    held_by: str | None = Field(description="What still needs them")
    summarised_until: Instant | None = Field(description="The end of what has been dropped")


class RetentionOut(BaseModel):
    raw_readings: str | None = Field(description="Null if nothing is dropped, which is the default")
    channels: list[str] | None
    job: int | None = Field(description="The latest that dropped readings; null in a dry run")
    high_rate: list[ChannelRetention] = Field(description="Channels that have readings to drop, or have had")


class Ages(Input):
    """After how long each kind of record is deleted. Null keeps it for good."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"jobs": "90d", "versions": "1y"}]})

    jobs: Age | None = Field(None, description="Those that have ended")
    forecasts: Age | None = Field(None, description="Those that were never adopted")
    versions: Age | None = Field(None, description="Those that nothing uses")
    changes: Age | None = Field("1y", description="Those that every webhook and notification has had")
    audit: Age | None = "10y"


class Counts(BaseModel):
    jobs: int
    forecasts: int
    versions: int
    changes: int
    audit: int


class ServiceRetentionOut(Ages):
    model_config = ConfigDict(json_schema_extra=None)

    due: Counts = Field(description="What is old enough to go, or was just before this call deleted it")
    changes_held_by: list[str] = Field(description="Webhooks and notifications that old changes wait for")
