import json
from datetime import UTC, datetime

import pytest

from app.mqtt.payloads import Unreadable, readings_in
from app.mqtt.topics import Mapping, WrongSetup, filters_for, read_mappings

NOW = datetime(2024, 5, 1, tzinfo=UTC)
ISO, EPOCH, THEN = "2024-03-01T13:00:00+01:00", 1_709_294_400, datetime(2024, 3, 1, 12, tzinfo=UTC)
THINGS_STACK = {
    "end_device_ids": {"device_id": "tilt-1", "dev_eui": "0004000000000001"},
    "received_at": "2024-03-01T12:00:00.000000123Z",
    "uplink_message": {
        "f_port": 1,
        "f_cnt": 9,
        "decoded_payload": {"x": 0.5},
        "rx_metadata": [{"rssi": -35}],
    },
}
CHIRPSTACK = {
    "time": ISO,
    "deviceInfo": {"deviceName": "tilt-1"},
    "fCnt": 9,
    "data": "qg==",
    "object": {"x": 0.5},
}
TELEGRAF = {"name": "tilt", "tags": {"pier": "1"}, "timestamp": EPOCH, "fields": {"x": 0.5}}


def read(topic, payload, **mapping):
    mappings = [Mapping(topic="#", **{"bridge": "b1"} | mapping)] if mapping else read_mappings(None, [])
    content = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    return readings_in(mappings, topic, content, NOW)


@pytest.mark.parametrize(
    ("topic", "payload", "expected"),
    [
        ("spanwatch/b1/D", b" -1.5e1\r\n\0", [("D", NOW, -15, None)]),
        ("spanwatch/b1/D", "12.5", [("D", NOW, 12.5, None)]),
        (
            "spanwatch/b1/D",
            {"value": 2, "unit": "mm", "ts": EPOCH * 1000 + 1, "rssi": -3},
            [("D", THEN.replace(microsecond=1000), 2, "mm")],
        ),
        ("spanwatch/b1/D", {"value": 2, "name": "Deck gauge"}, [("D", NOW, 2, None)]),
        (
            "spanwatch/b1/P1",
            {"x": 1, "y": "2", "ok": True, "z": None},
            [("P1.x", NOW, 1, None), ("P1.y", NOW, 2, None)],
        ),
        (
            "spanwatch/b1",
            {"Time": "2024-03-01T13:00", "a": {"T": 4}},
            [("a.T", datetime(2024, 3, 1, 13), 4, None)],
        ),
        ("spanwatch/b1", {"time": EPOCH * 10**9, "D": {"value": 2, "unit": "mm"}}, [("D", THEN, 2, "mm")]),
        (
            "spanwatch/b1",
            [{"time": ISO, "D": 1}, {"sensor": "T", "value": 2}],
            [("D", THEN, 1, None), ("T", NOW, 2, None)],
        ),
        ("spanwatch/b1", {"ts": EPOCH * 1000, "values": {"x": 0.5}}, [("x", THEN, 0.5, None)]),
        *(
            ("spanwatch/b1", each, [("x", THEN, 0.5, None)])
            for each in (THINGS_STACK, CHIRPSTACK, TELEGRAF, {"metrics": [TELEGRAF]})
        ),
        (
            "spanwatch/b1",
            [
                {"bn": "p1:", "bt": EPOCH + 5, "bu": "m", "n": "D", "t": -5, "v": 1},
                {"n": "s", "vs": "on"},
                {"n": "T", "u": "Cel", "v": 2},
            ],
            [("p1:D", THEN, 1, "m"), ("p1:T", THEN.replace(second=5), 2, "Cel")],
        ),
    ],
)
def test_usual_payloads_need_no_settings(topic, payload, expected):
    assert read(topic, payload) == [("b1", *each) for each in expected]


def test_a_mapping_can_take_names_values_and_time_from_anywhere_in_the_payload():
    assert read("up", CHIRPSTACK, channel="{deviceInfo.deviceName}") == [("b1", "tilt-1.x", THEN, 0.5, None)]
    assert read("up", {"time": 0, "D": 1}, time="") == [("b1", "D", NOW, 1, None)]
    payload = {"site": 7, "head": {"at": ISO}, "body": {"tilt_x": 1, "battery": 3, "wave": [1, 2]}}
    mapping = {"bridge": "b{site}", "values": "body", "time": "head.at", "fields": ["tilt_*"], "unit": "deg"}
    assert read("up", payload, **mapping) == [("b7", "tilt_x", THEN, 1, "deg")]


@pytest.mark.parametrize(
    ("topic", "payload", "reason"),
    [
        ("other/b1", 1, "No mapping"),
        ("spanwatch/b1", 1, "Nothing names its channel"),
        ("spanwatch//D", 1, "a name for {bridge}"),
        *(
            ("spanwatch/b1/D", each, "neither a number nor JSON")
            for each in (b"", b"1,5", b"\xff", b"{", b"on")
        ),
        *(
            ("spanwatch/b1/D", each, "no number")
            for each in (b"nan", b"1e999", {}, {"value": "ERR"}, [10**400])
        ),
        *(
            ("spanwatch/b1", {"time": each, "D": 1}, "Its time")
            for each in (0, 86_400, "1970-01-01", "03/04/2024", [])
        ),
        ("spanwatch/b1/D", [1, 2], "no time for each"),
        ("spanwatch/b1", {"D": 1, "wave": [1, 2]}, "is an array"),
        ("spanwatch/b1", THINGS_STACK | {"uplink_message": {"f_cnt": 9}}, "not decoded"),
        ("spanwatch/b1", [{"n": 1, "v": 1}], "SenML"),
        pytest.param("spanwatch/b1", b"[" * 50_000, "too deeply", id="deep"),
        pytest.param("spanwatch/b1", b" " * 2**20 + b"1", "1 MiB", id="long"),
    ],
)
def test_what_cannot_be_read_for_sure_is_refused_with_a_reason(topic, payload, reason):
    with pytest.raises(Unreadable, match=reason):
        read(topic, payload)


def test_a_filter_that_another_covers_is_not_subscribed_to():
    topics = ("a/b/c", "a/{bridge}/c", "a/+/c", "a/b", "x/#", "x", "x/+/#", "a/+/c/#")
    assert filters_for([Mapping(topic=each, bridge="b1") for each in topics]) == ["a/b", "x/#", "a/+/c/#"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[[topics]]\ntopic = "a/b"', "names no bridge"),
        ('[[topics]]\ntopic = "a/x{bridge}"', "whole level"),
        ('[[topics]]\ntopic = "#/{bridge}"', "# the last"),
        ('[[topics]]\ntopic = "{bridge}"\nchanel = "D"', "topics.0.chanel"),
        ("topic: a", "not TOML"),
    ],
)
def test_a_wrong_mapping_is_named(tmp_path, text, cause):
    (tmp_path / "mqtt.toml").write_text(text)
    with pytest.raises(WrongSetup, match=cause):
        read_mappings(tmp_path / "mqtt.toml", [])
