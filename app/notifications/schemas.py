from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, Field, SecretStr, field_validator

from app.alarms.schemas import AlarmKind, Severity
from app.core.http import Input, Name, Output
from app.core.times import Duration, parse_duration
from app.durations import SECOND
from app.integrations.schemas import Bridges, TryOut, refuse_null

MessageType = Literal["opened", "escalated", "reminder", "ended", "report", "test"]


def _is_a_wait(duration: str) -> str:
    if parse_duration(duration) < SECOND:
        raise ValueError("that is under a second. Minutes are written like 30min")
    return duration


Wait = Annotated[Duration, AfterValidator(_is_a_wait)]
ServiceUrl = Annotated[
    SecretStr,
    Field(max_length=4_000, description="An Apprise URL with one recipient. It is never shown again"),
]


class _Choices(Input):
    bridges: Bridges | None = Field(None, description="Null for all")
    severity: Severity = Field("warning", description="The least that is told of")
    kinds: list[AlarmKind] | None = Field(
        None, max_length=4, description="Null for all; empty for reports only"
    )
    unacknowledged_for: Wait | None = Field(
        None, description="For a second recipient: tell only of what nobody has acknowledged for this long"
    )
    remind_every: Wait | None = Field(None, description="Until someone acknowledges")
    tells_of_end: bool = Field(True, description="Also say when an incident that was told of is over")
    monthly_report: Literal["bridges", "portfolio"] | None = Field(
        None, description="A report for each of its bridges, or one for them all"
    )
    is_enabled: bool = Field(True, description="Incidents that open while it is disabled are passed over")


class NotificationIn(_Choices):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "name": "Duty engineer",
                    "url": "mailtos://alerts:password@example.org?smtp=mail.example.org&to=duty@example.org",
                    "remind_every": "4h",
                }
            ]
        }
    )

    name: Name | None = Field(None, description="Who it is. By default, the service's name")
    url: ServiceUrl


class NotificationPatch(_Choices):
    model_config = ConfigDict(json_schema_extra={"examples": [{"severity": "critical"}]})

    name: Name | None = None
    url: ServiceUrl | None = None

    _are_not_null = field_validator("name", "url")(refuse_null)


class NotificationOut(_Choices, Output):
    model_config = ConfigDict(extra="ignore", json_schema_serialization_defaults_required=True)

    id: int
    name: str
    service: str
    failures: int = Field(description="In a row")
    next_try_at: datetime


class NotificationDeliveryOut(TryOut):
    type: MessageType
    bridge: str | None
    incident: int | None
    title: str
