from typing import Literal

from pydantic import BaseModel, Field

from app.alarms.schemas import AlarmKind, Severity
from app.bridges.events import EventOut
from app.core.times import Instant
from app.profiles.schemas import Period

Verdict = Literal["changed", "unknown", "unchanged"]


class ReportedIncident(BaseModel):
    id: int
    kind: AlarmKind
    severity: Severity
    started_at: Instant
    is_new: bool = Field(description="False if it began before the period")
    goes_on: bool = Field(description="At the period's end")
    channels: list[str]
    what: list[str] = Field(description="A sentence for each of its alarms")
    done: list[str] = Field(description="What people did about it")


class Visit(BaseModel):
    device: str
    reasons: list[str]


class Extreme(BaseModel):
    value: float
    at: Instant = Field(description="The start of the window that holds the reading")


class ReportedChannel(BaseModel):
    name: str
    quantity: str | None
    group: str | None
    unit: str | None
    is_unit_assumed: bool
    is_watched: bool
    is_input: bool
    availability: float
    lowest: Extreme | None
    highest: Extreme | None


class Standing(BaseModel):
    """Where a response stood at its last reading in the period. Each margin is half of a 95% interval."""

    channel: str
    model: str
    version: int
    fitness: Literal["sound", "weak", "unfit"]
    baseline_at: Instant
    tolerance: float
    time: Instant | None = None
    offset: float | None = None
    offset_margin: float | None = None
    rate_per_day: float | None = None
    rate_margin: float | None = None

    @property
    def in_tolerances(self) -> float:
        return abs(self.offset or 0) / self.tolerance


class BridgeReport(Period):
    bridge: str
    name: str
    timezone: str
    period: str = Field(description="In words")
    verdict: Verdict
    headline: str
    remarks: list[str] = Field(description="What else its reader must know beside the headline")
    availability: float = Field(description="Of the watched channels, or of all if none is watched")
    outages: list[Period]
    incidents: list[ReportedIncident]
    events: list[EventOut]
    visits: list[Visit]
    channels: list[ReportedChannel]
    standings: list[Standing]


class PortfolioReport(BaseModel):
    period: str
    headline: str
    remarks: list[str]
    bridges: list[BridgeReport] = Field(description="Those with sensors, the worst first")
