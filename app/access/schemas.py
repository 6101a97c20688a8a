from datetime import datetime
from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from app.core.http import Input, Name, Output

Role = Literal["admin", "engineer", "ingest", "read"]


class KeyIn(Input):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"name": "north logger", "role": "ingest", "bridges": ["b1"]}]}
    )

    name: Name
    role: Role
    bridges: list[Name] | None = Field(
        None, min_length=1, max_length=20_000, description="Leave out for every bridge"
    )

    @model_validator(mode="after")
    def _admins_are_unscoped(self) -> Self:
        if self.role == "admin" and self.bridges:
            raise ValueError("an admin key can make any key, so it can't be scoped. Use the engineer role")
        return self


class CallerOut(Output):
    name: str
    role: Role
    bridges: list[str] | None = Field(description="Null for every bridge")


class KeyOut(Output):
    id: int
    name: str
    role: Role
    bridges: list[str] | None
    created_at: datetime
    revoked_at: datetime | None


class NewKey(KeyOut):
    key: str = Field(description="Shown this once; only its hash is stored")
