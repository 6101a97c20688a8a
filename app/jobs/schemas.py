from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from app.core.http import Output

JobStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class JobOut(Output):
    id: int
    kind: str
    bridge: str | None
    model: str | None = Field(description="The one that it trains or uses")
    status: JobStatus
    progress: float = Field(description="From 0 to 1")
    stage: str
    error: str | None
    result: dict[str, Any] | None = Field(description="For training: `model` and `version`")
    attempts: int
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
