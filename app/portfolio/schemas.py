from typing import Literal, Self

from pydantic import BaseModel, Field

from app.alarms.schemas import AlarmOut
from app.analysis.detection.trends import Trend
from app.analysis.training.fitness import Fitness
from app.analysis.training.report import Finding
from app.budgets.schemas import PlannedWorkOut
from app.core.http import Output
from app.core.times import Instant, to_datetime

Behaviour = Literal["normal", "abnormal", "unknown"]


class WorstChange(Output):
    """Among the episodes that go on: the most severe, and of those the largest beside its tolerance."""

    id: int = Field(description="Its alarm's")
    channel: str | None
    size: float | None
    tolerance: float | None
    unit: str | None


class BridgeSummary(BaseModel):
    bridge: str
    name: str | None
    timezone: str | None
    behaviour: Behaviour
    reason: str
    need: int = Field(
        description="5 critical, 4 abnormal, 3 stale or in doubt, 2 a failed sensor, 1 can't judge, else 0"
    )
    judged_until: Instant | None = Field(description="For the target that lags most")
    latest_reading: Instant | None
    open_alarm_count: int = Field(description="Without those that are shelved")
    worst_change: WorstChange | None
    planned_work: PlannedWorkOut | None


class TargetFitness(Fitness):
    channel: str
    model: str


class Offer(BaseModel):
    model: str
    version: int
    error_ratio: float = Field(description="Its error over the live version's, on rows that neither had seen")
    summary: str


class BridgeStatus(BridgeSummary):
    is_being_judged: bool = Field(description="Its alarms lag behind its newest readings, models or limits")
    watched: list[str] = Field(description="Targets of live models, and channels with limits")
    inputs: list[str]
    unwatched: list[str]
    fitness: list[TargetFitness] = Field(
        description="Whether each live target's control value can be relied on"
    )
    offers: list[Offer] = Field(description="Newer versions that do better than the live ones")
    open_alarms: list[AlarmOut]
    training_findings: list[Finding] = Field(
        description="Lasting steps and trends in live models' training periods"
    )


class TrendOut(BaseModel):
    """Sizes are in `unit`, and intervals are for 95%. They are null until there are readings to judge."""

    channel: str
    model: str
    version: int
    unit: str | None
    baseline_at: Instant = Field(description="The end of training, or when a new level was last accepted")
    tolerance: float = Field(description="The offset at which an alarm rings")
    is_default_tolerance: bool = Field(description="True unless the channel states its own")
    time: Instant | None = Field(None, description="The last window behind these figures")
    offset: float | None = Field(None, description="From the baseline, with temperature's part taken out")
    offset_lower: float | None = None
    offset_upper: float | None = None
    rate_per_day: float | None = Field(
        None, description="Over two weeks, or since the last step; needs four days"
    )
    rate_lower: float | None = None
    rate_upper: float | None = None

    def showing(self, trend: Trend) -> Self:
        self.time, self.offset, self.rate_per_day = to_datetime(trend.time), trend.offset, trend.rate_per_day
        self.offset_lower = trend.offset - trend.offset_margin
        self.offset_upper = trend.offset + trend.offset_margin
        if trend.rate_per_day is not None and trend.rate_margin is not None:
            self.rate_lower = trend.rate_per_day - trend.rate_margin
            self.rate_upper = trend.rate_per_day + trend.rate_margin
        return self
