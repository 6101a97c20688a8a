"""The options that the networks share."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from app.analysis.core.errors import UnusableData
from app.analysis.core.methods import RecipeOptions

PAPER_UNITS = 256
_MOST_WEIGHTS = 30_000_000
_MOST_STATES = 24_000_000

Layers = Annotated[int, Field(ge=1, le=8)]
Units = Annotated[int, Field(ge=2, le=1024)]


class Search(BaseModel):
    """The architectures to try. The defaults are the paper's."""

    model_config = ConfigDict(extra="forbid")

    layers: list[Layers] | None = Field(None, min_length=1, max_length=8)
    units: list[Units] = Field([64, 128, 256], min_length=1, max_length=8)


class NetworkOptions(RecipeOptions):
    budget_seconds: float | None = Field(
        None,
        gt=0,
        le=7 * 86_400,
        description="Time for each network (default 300, if `recipe` is `fast`). From 120, `auto` tries them",
    )
    search: Search | bool = Field(False, description="Train several architectures and keep the best by η")
    layers: Layers | None = Field(None, description="Default: 5 for bpnn, 2 for lstm and nlstm")
    units: Units | None = Field(None, description="Default: 96 for nlstm if `recipe` is `fast`, else 256")
    window: int = Field(30, ge=2, le=500, description="Rows that a network sees")
    epochs: int | None = Field(None, ge=1, le=10_000, description="At most. Default: 500 for bpnn, else 100")
    batch_size: int | None = Field(None, ge=1, le=4096)
    learning_rate: float | None = Field(None, gt=0, le=1)

    @model_validator(mode="after")
    def _networks_are_not_too_large(self) -> Self:
        layers, units = self._largest()
        # A nested layer, the largest kind, has 16 weights for each pair of units.
        if 16 * layers * units**2 > _MOST_WEIGHTS:
            raise ValueError(f"a network may have {_MOST_WEIGHTS:,} weights. Use fewer `layers` or `units`")
        return self

    def check_batches(self) -> None:
        """Training keeps each unit's state at each step of a batch. A stored version is not held to this."""
        layers, units = self._largest()
        if (self.batch_size or 32) * self.window * layers * units > _MOST_STATES:
            raise UnusableData(
                f"`batch_size` × `window` × `layers` × `units` is over {_MOST_STATES:,}. Lower one of them."
            )

    def _largest(self) -> tuple[int, int]:
        """The most layers and units that may be tried."""
        if isinstance(self.search, Search):
            return max(self.search.layers or [3]), max(self.search.units)
        return self.layers or 2, self.units or PAPER_UNITS
