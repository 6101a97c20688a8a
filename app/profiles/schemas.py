from pydantic import BaseModel, Field

from app.analysis.profiling.faults import FaultKind
from app.analysis.profiling.profile import Basis
from app.analysis.profiling.vocabulary import Role
from app.core.times import Instant


class Period(BaseModel):
    start: Instant
    end: Instant


class FaultOut(Period):
    kind: FaultKind
    summary: str


class ChannelProfile(BaseModel):
    name: str
    unit: str | None
    likely_unit: str | None = Field(description="If it has no unit: the usual one of its quantity")
    quantity: str | None
    basis: Basis = Field(description="What told of its quantity")
    role: Role
    is_role_stated: bool
    group: str | None = Field(description="As stated, or the device that its name tells of")
    interval_s: float | None = Field(description="The usual time between its readings")
    count: int
    start: Instant | None
    end: Instant | None
    availability: float = Field(description="From 0 to 1, between its first reading and the bridge's last")
    faults: list[FaultOut]
    is_fit_to_model: bool
    reason: str = Field(description="Why it has its role, or why it is not fit")


class BridgeProfile(BaseModel):
    bridge: str
    start: Instant | None
    end: Instant | None
    outages: list[Period] = Field(description="When no channel reported")
    channels: list[ChannelProfile]
