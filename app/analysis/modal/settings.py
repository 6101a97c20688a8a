from typing import Self

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, model_validator


class ModalSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    band_hz: tuple[PositiveFloat, PositiveFloat]
    max_order: int = Field(50, ge=10, le=120, description="Even orders up to this are fitted")
    block_rows: int | None = Field(
        None, ge=10, le=300, description="Default: one period of the lowest frequency"
    )
    min_damping: float = Field(0.0003, ge=0, le=0.5)
    max_damping: float = Field(0.1, gt=0, le=0.5)
    min_coverage: float = Field(0.9, ge=0.1, le=1, description="The share of a window that must be recorded")

    @model_validator(mode="after")
    def _ranges_rise(self) -> Self:
        if self.band_hz[0] >= self.band_hz[1] or self.min_damping >= self.max_damping:
            raise ValueError("`band_hz` is [low, high], and `min_damping` lies below `max_damping`")
        return self
