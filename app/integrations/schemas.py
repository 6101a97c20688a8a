from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, HttpUrl, field_validator

from app.core.http import Input, Name, Output
from app.core.times import Duration

Types = Annotated[list[Name], Field(min_length=1, max_length=100)]
Bridges = Annotated[list[Name], Field(min_length=1, max_length=20_000)]


def refuse_null(value: object) -> object:
    if value is None:
        raise ValueError("it can't be null. Leave it out to keep it as it is")
    return value


class ChangeOut(Output):
    position: int = Field(description="Rises from change to change, with gaps")
    type: str = Field(examples=["alarm.opened"])
    bridge: str | None
    at: datetime
    data: dict[str, Any]


class ChangePage(BaseModel):
    items: list[ChangeOut]
    next: str = Field(description="Pass as `after` to get what comes later")


class WebhookIn(Input):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"url": "https://assets.example/hooks/spanwatch", "types": ["alarm.*"]}]
        }
    )

    url: HttpUrl
    types: Types | None = Field(None, description="Names or patterns; default all")
    bridges: Bridges | None = None


class WebhookPatch(Input):
    model_config = ConfigDict(json_schema_extra={"examples": [{"is_enabled": True}]})

    url: HttpUrl | None = Field(None, description="Also enables it, unless `is_enabled` is sent")
    types: Types | None = Field(None, description="Null for all")
    bridges: Bridges | None = Field(None, description="Null for all")
    is_enabled: bool | None = None

    _are_not_null = field_validator("url", "is_enabled")(refuse_null)


class Rotation(Input):
    overlap: Duration | None = Field(
        "1d", description="How long the old secret still signs; null for not at all"
    )


class WebhookOut(Output):
    id: int
    url: str
    types: list[str] | None
    bridges: list[str] | None
    is_enabled: bool = Field(description="A 410 from the receiver disables it. Its changes wait meanwhile")
    position: int = Field(description="Every change up to this one has been dealt with")
    failures: int = Field(description="In a row")
    next_try_at: datetime
    old_secret_until: datetime | None


class NewWebhook(WebhookOut):
    secret: str = Field(description="Verifies the signatures; shown this once")


class TryOut(Output):
    id: int
    type: str
    at: datetime
    status: int | None
    error: str | None = Field(description="Null if it was delivered")


class DeliveryOut(TryOut):
    position: int | None = Field(description="Null for a test call")
