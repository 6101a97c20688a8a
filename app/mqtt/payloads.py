"""From one message to readings: bare numbers, plain JSON, and what the usual gateways send."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from app.mqtt.topics import PLACEHOLDER, Mapping

_LONGEST_PAYLOAD = 2**20
# Where the values are: The Things Stack, ChirpStack, Telegraf, ThingsBoard, and many devices.
_VALUES = ("uplink_message.decoded_payload", "object", "fields", "values", "data")
# A LoRaWAN server's own numbers are no readings, so its message counts only if it was decoded.
_NEEDS_DECODING = ("end_device_ids", "deviceInfo")
_TIMES = ("time", "timestamp", "ts", "datetime", "date_time", "received_at")
_NAMES = ("channel", "name", "sensor")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SECONDS_TO_2000, _SECONDS_TO_2100 = 946_684_800, 4_102_444_800
# SenML takes a smaller time to count from now.
_SENML_ABSOLUTE = 2**28


class Unreadable(Exception):
    pass


class Reading(NamedTuple):
    bridge: str
    channel: str
    # Without a zone, it is on the bridge's clock.
    time: datetime
    value: float
    unit: str | None


def readings_in(
    mappings: Sequence[Mapping], topic: str, payload: bytes, arrived_at: datetime, is_retained: bool = False
) -> list[Reading]:
    """By the first mapping that matches. A retained message is old, so only a time of its own counts."""
    for mapping in mappings:
        if (levels := mapping.match(topic)) is not None:
            break
    else:
        raise Unreadable("No mapping matches its topic.")
    try:
        records = _records(payload, arrived_at)
        readings = [each for record in records for each in _read(mapping, levels, record, arrived_at)]
    except RecursionError:
        raise Unreadable("It is nested too deeply.") from None
    if not readings:
        raise Unreadable("It holds no number to store. Check the mapping's `values` and `fields`.")
    untimed = [(each.bridge, each.channel) for each in readings if each.time is arrived_at]
    if len(set(untimed)) < len(untimed):
        raise Unreadable(
            "It holds several values of a channel, and no time for each. Set the mapping's `time`."
        )
    return [each for each in readings if not (is_retained and each.time is arrived_at)]


def _records(payload: bytes, arrived_at: datetime) -> list[dict[str, Any]]:
    if len(payload) > _LONGEST_PAYLOAD:
        raise Unreadable("It is over 1 MiB. Upload so much as a file.")
    try:
        # Small devices end text with a NUL.
        text = payload.decode("utf-8-sig").strip("\0 \r\n\t")
        document = json.loads(text) if text.startswith(("{", "[", '"')) else float(text)
    except ValueError:
        raise Unreadable("It is neither a number nor JSON.") from None
    if isinstance(document, dict) and isinstance(document.get("metrics"), list):
        document = document["metrics"]  # Telegraf's batches.
    parts = document if isinstance(document, list) else [document]
    records = [each if isinstance(each, dict) else {"value": each} for each in parts]
    is_senml = any("v" in each and ("n" in each or "bn" in each) for each in records)
    return list(_from_senml(records, arrived_at)) if is_senml else records


def _from_senml(pack: list[dict[str, Any]], arrived_at: datetime) -> Iterator[dict[str, Any]]:
    """RFC 8428: a base field holds for the records from its own on."""
    base: dict[str, Any] = {}
    for record in pack:
        base |= {key: record[key] for key in ("bn", "bt", "bu", "bv") if key in record}
        if "v" not in record:
            continue
        try:
            name = base.get("bn", "") + record.get("n", "")
            value = float(base.get("bv", 0) + record["v"])
            seconds = float(base.get("bt", 0) + record.get("t", 0))
        except (TypeError, ValueError, OverflowError):
            raise Unreadable("In SenML, names are text, and values and times are numbers.") from None
        time = seconds if seconds >= _SENML_ABSOLUTE else arrived_at.timestamp() + seconds
        reading = {"value": value, "unit": record.get("u", base.get("bu"))}
        yield {"values": {name: reading}, "time": time if seconds else None}


def _read(
    mapping: Mapping, levels: dict[str, str], record: dict[str, Any], arrived_at: datetime
) -> Iterator[Reading]:
    values = _values_in(mapping, record)
    time = _time_in(mapping, record, values) or arrived_at
    bridge = _filled(mapping.bridge, levels, record)
    prefix = levels.get("channel") if mapping.channel is None else _filled(mapping.channel, levels, record)
    for field, value, unit in _numbers(values, "" if prefix else _own_name(values), mapping):
        if not (channel := ".".join(filter(None, (prefix, field)))):
            raise Unreadable("Nothing names its channel. Put {channel} into the topic, or set `channel`.")
        yield Reading(bridge, channel, time, value, unit or mapping.unit)


def _at(record: Any, path: str) -> Any:
    for key in path.split("."):
        record = record.get(key) if isinstance(record, dict) else None
    return record


def _filled(template: str, levels: dict[str, str], record: dict[str, Any]) -> str:
    def find(name: str) -> str:
        found = levels.get(name) or _at(record, name)
        if type(found) not in (str, int) or not str(found).isprintable():
            raise Unreadable(f"Neither its topic nor its payload has a name for {{{name}}}.")
        return str(found)

    return PLACEHOLDER.sub(lambda match: find(match[1]), template)


def _values_in(mapping: Mapping, record: dict[str, Any]) -> Any:
    if mapping.values:
        return _at(record, mapping.values)
    for path in _VALUES:
        if isinstance(values := _at(record, path), dict):
            return values
    if any(key in record for key in _NEEDS_DECODING):
        raise Unreadable("It was not decoded. Give the device a payload formatter on its LoRaWAN server.")
    return record


def _own_name(values: Any) -> str:
    """The channel that a single reading names for itself."""
    if not isinstance(values, dict) or "value" not in values:
        return ""
    return next((values[key] for key in _NAMES if isinstance(values.get(key), str)), "")


def _numbers(
    node: Any, name: str, mapping: Mapping, unit: str | None = None
) -> Iterator[tuple[str, float, str | None]]:
    """Each number's field, value and unit. Text, true, false and null are passed over."""
    if isinstance(node, dict):
        if "value" in node:
            # One reading, with what describes it.
            unit = node["unit"] if isinstance(node.get("unit"), str) else None
            yield from _numbers(node["value"], name, mapping, unit)
            return
        for key, value in node.items():
            field = f"{name}.{key}" if name else key
            if key.lower() not in _TIMES and field != mapping.time:
                yield from _numbers(value, field, mapping, unit)
    elif any(fnmatchcase(name, pattern) for pattern in mapping.fields):
        if isinstance(node, list) and not all(isinstance(each, str) for each in node):
            raise Unreadable(f"Its field {name!r} is an array. Leave that out with the mapping's `fields`.")
        if (number := _as_number(node)) is not None:
            yield name, number, unit


def _as_number(value: object) -> float | None:
    if isinstance(value, str | float | int) and not isinstance(value, bool):
        with suppress(ValueError, OverflowError):
            if math.isfinite(number := float(value)):
                return number
    return None


def _time_in(mapping: Mapping, record: dict[str, Any], values: Any) -> datetime | None:
    if mapping.time is not None:
        return _as_time(_at(record, mapping.time)) if mapping.time else None
    # The sensor's own goes before the gateway's.
    for source in (values, record):
        stated = {key.lower(): value for key, value in source.items()} if isinstance(source, dict) else {}
        for key in _TIMES:
            if stated.get(key) is not None:
                return _as_time(stated[key])
    return None


def _as_time(stated: object) -> datetime:
    number = _as_number(stated)
    for per_second in (1, 1e3, 1e6, 1e9):
        if number and _SECONDS_TO_2000 <= number / per_second < _SECONDS_TO_2100:
            return _EPOCH + timedelta(microseconds=number * 1e6 / per_second)
    with suppress(ValueError):
        if isinstance(stated, str) and 2000 <= (time := datetime.fromisoformat(stated)).year < 2100:
            return time
    raise Unreadable(
        f"Its time, {str(stated)[:40]!r}, is not one of this century in ISO 8601, or in s, ms, µs or ns "
        "since 1970. Set the device's clock, or the mapping's `time`."
    )
