"""What a person is told, in plain text, on the bridge's clock."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from textwrap import shorten

from app.alarms.history import answered_with
from app.alarms.incidents import weight
from app.alarms.schemas import Entry
from app.alarms.tables import Alarm
from app.bridges.tables import Bridge
from app.notifications.schemas import MessageType
from app.reports.wording import Clock

_UTC_TIME = re.compile(r"(\d{4}-\d\d-\d\d \d\d:\d\d) UTC")
_ALARMS_TOLD = 5
_HEADLINES = {
    "step": "{} has stepped",
    "rate": "{} is moving faster",
    "offset": "{} has left its baseline",
    "excursion": "{} moved and came back",
    "threshold": "{} passed its limit",
    "sensor": "sensor fault on {}",
    "stale": "no readings are arriving",
}


@dataclass(frozen=True)
class Attachment:
    name: str
    content: bytes


@dataclass(frozen=True)
class Message:
    type: MessageType
    title: str
    # The most important first, since a service may have no room for the last.
    lines: list[str]
    link: str
    bridge: str | None = None
    incident: int | None = None
    severity: str | None = None
    attachment: Attachment | None = None

    @property
    def is_over(self) -> bool:
        return self.type == "ended"


def trial_message(name: str, console: str) -> Message:
    return Message(
        "test", "Test from Spanwatch", [f"Messages for {name} will arrive like this one."], console
    )


def incident_message(
    type: MessageType, bridge: Bridge, alarms: Sequence[Alarm], console: str, others: Sequence[Alarm] = ()
) -> Message:
    """`alarms` are those of one incident that the recipient is to hear of; `others` outlast their end."""
    ranked = sorted(alarms, key=weight, reverse=True)
    worst, name = ranked[0], bridge.name or bridge.id
    label = {
        "opened": worst.severity.capitalize(),
        "escalated": "Now critical",
        "reminder": f"Not yet acknowledged ({worst.severity})",
        "ended": _ending(alarms),
    }[type]
    channels = list(dict.fromkeys(each.channel for each in ranked if each.channel))
    headline = _HEADLINES[worst.pattern or "step" if worst.kind == "structural" else worst.kind]
    more = f" (and {len(channels) - 1} more)" if len(channels) > 1 else ""
    title = f"{label}: {name}, {headline.format(worst.channel)}{more}"

    lines = [_what_happened(each, bridge) for each in ranked[:_ALARMS_TOLD]]
    if rest := ranked[_ALARMS_TOLD:]:
        lines.append(f"Also affected: {', '.join(each.channel or '' for each in rest)}.")
    # For an end, how it ended is the news.
    lines.insert(0 if type == "ended" else 1, _what_was_done(ranked, bridge))
    if others:
        lines.insert(
            1, f"Other alarms of this incident go on: {', '.join(each.channel or '' for each in others)}."
        )
    began = _on_its_clock(min(each.started_at for each in alarms), bridge)
    where = f"{name} ({bridge.id})" if bridge.name else name
    lines.append(f"Incident {worst.incident} on {where} began at {began}.")
    lines = [shorten(line, 600, placeholder=" …") for line in lines]
    link = f"{console}#/incidents/{worst.incident}"
    return Message(type, title, lines, link, bridge.id, worst.incident, worst.severity)


def _ending(alarms: Sequence[Alarm]) -> str:
    if all(each.is_withdrawn for each in alarms):
        return "Withdrawn"
    # A person may resolve an alarm whose movement goes on.
    return "Resolved" if any(answered_with(each) == "resolved" for each in alarms) else "Over"


def _on_its_clock(time: int | datetime, bridge: Bridge) -> str:
    clock = Clock.of(bridge)
    # Many zones have no short name, and give their offset as +08.
    return f"{clock.minute(time)} " + re.sub(r"^(?=[+-])", "UTC", clock.local(time).tzname() or "")


def _what_happened(alarm: Alarm, bridge: Bridge) -> str:
    if alarm.kind == "stale":
        return f"The last reading before the gap is from {_on_its_clock(alarm.started_at, bridge)}."
    return _UTC_TIME.sub(lambda time: _local(time, bridge), alarm.summary)


def _local(time: re.Match[str], bridge: Bridge) -> str:
    try:
        return _on_its_clock(datetime.fromisoformat(f"{time[1]}Z"), bridge)
    except (ValueError, OverflowError):  # It is a part of a channel's name.
        return time[0]


def _what_was_done(alarms: Sequence[Alarm], bridge: Bridge) -> str:
    if any(each.state == "open" for each in alarms):
        raised = _on_its_clock(min(each.raised_at for each in alarms), bridge)
        return f"Nobody has acknowledged it since it was raised at {raised}."
    answers = [
        (Entry.model_validate(entry), alarm)
        for alarm in alarms
        for entry in alarm.history["entries"]
        if entry["what"] in ("acknowledged", "resolved", "cleared", "withdrawn")
    ]
    entry, alarm = max(answers, key=lambda each: each[0].at)
    details = {"Cause": alarm.cause, "Work order": alarm.work_order, "Note": entry.note}
    told = "".join(f" {name}: {text.rstrip('.')}." for name, text in details.items() if text)
    if entry.what == "cleared":
        return f"It ended at {_on_its_clock(max(each.ended_at or 0 for each in alarms), bridge)}.{told}"
    by = f" by {entry.by}" if entry.by else ""
    return f"It was {entry.what}{by} at {_on_its_clock(entry.at, bridge)}.{told}"
