from datetime import datetime

from pydantic import ConfigDict, Field, PositiveFloat

from app.core.http import Input, Name
from app.formats.instants import Zone
from app.formats.options import ImportSettings


class BridgeIn(Input):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"name": "Harbour bridge", "timezone": "Europe/Berlin"}]}
    )

    name: Name | None = None
    timezone: Zone | None = Field(None, description="For times without an offset: Europe/Berlin or +01:00")
    owner: Name | None = None
    structure_type: Name | None = None
    in_service: bool = True
    deck_area_m2: PositiveFloat | None = None
    year_built: int | None = Field(None, ge=0, le=2200)
    length_m: PositiveFloat | None = None
    span_m: PositiveFloat | None = None
    location: Name | None = None
    import_settings: ImportSettings | None = Field(None, description="Defaults for this bridge's uploads")


class BridgeOut(BridgeIn):
    model_config = ConfigDict(from_attributes=True, extra="ignore", json_schema_extra=None)

    id: str
    created_at: datetime
