import csv
import io
import json
import secrets

import pytest

from app.costs.nbi import service, staging
from tests.support.calls import ok, refusal

ROW = {
    "STATE_CODE_001": "08",
    "STRUCTURE_NUMBER_008": None,
    "RECORD_TYPE_005A": "1",
    "COUNTY_CODE_003": "031",
    "FEATURES_DESC_006A": "'SAND CREEK   '",
    "FACILITY_CARRIED_007": "'ELM ST  '",
    "LAT_016": "39453000",
    "LONG_017": "104520900",
    "OWNER_022": "01",
    "YEAR_BUILT_027": "1961",
    "ADT_029": "4200",
    "YEAR_ADT_030": "2018",
    "OPEN_CLOSED_POSTED_041": "A",
    "STRUCTURE_KIND_043A": "3",
    "STRUCTURE_TYPE_043B": "02",
    "STRUCTURE_LEN_MT_049": "30.5",
    "DECK_WIDTH_MT_052": "10",
    "DECK_COND_058": "7",
    "SUPERSTRUCTURE_COND_059": "6",
    "SUBSTRUCTURE_COND_060": "8",
    "CULVERT_COND_062": "N",
    "DATE_OF_INSPECT_090": "519",
    "HIGHWAY_SYSTEM_104": "1",
    "YEAR_RECONSTRUCTED_106": "1990",
    "PERCENT_ADT_TRUCK_109": "12",
}
ELSEWHERE = {
    "STATE_CODE_001": "35",
    "COUNTY_CODE_003": "049",
    "FEATURES_DESC_006A": "'RIO HONDO'",
    "YEAR_BUILT_027": "1999",
    "STRUCTURE_LEN_MT_049": "400",
    "DECK_COND_058": "3",
}
FACTS = {
    "name": "ELM ST over SAND CREEK",
    "owner": "01",
    "location": "031",
    "structure_type": "girder",
    "material": "steel",
    "highway_grade": "high",
    "in_service": True,
    "year_built": 1961,
    "year_rebuilt": 1990,
    "length_m": 30.5,
    "deck_area_m2": 305,
    "latitude": 39.758333,
    "longitude": -104.869167,
    "daily_traffic": 4200,
    "truck_percent": 12,
    "traffic_year": 2018,
    "nbi_state": "08",
    "nbi_year": 2019,
}
INSPECTION = {
    "year": 2019,
    "condition": 6,
    "condition_scale": "nbi",
    "deck_rating": 7,
    "superstructure_rating": 6,
    "substructure_rating": 8,
    "culvert_rating": None,
}


@pytest.fixture
def number():
    return f"N{secrets.token_hex(4)}"


def nbi(number, *changes):
    rows = [ROW | {"STRUCTURE_NUMBER_008": f"   {number}"} | each for each in changes or [{}]]
    return "".join(",".join(row) + "\r\n" for row in [ROW, *(row.values() for row in rows)])


def send(client, content, **query):
    return client.post("/bridges/import", content=content, params=query)


def counts(response):
    return [ok(response)[name] for name in ("created", "updated", "outdated", "prefixed")]


def facts(client, bridge, *names):
    stored = ok(client.get(f"/bridges/{bridge}"))
    return [stored[name] for name in names] if names else {name: stored[name] for name in FACTS}


def inspections(client, bridge):
    return ok(client.get(f"/bridges/{bridge}/inspections"))["items"]


def resaved(content, delimiter):
    """As a spreadsheet saves it: without leading zeros, and with decimal commas beside semicolons."""
    file = io.StringIO()
    for row in csv.reader(io.StringIO(content)):
        cells = [cell.lstrip("0").replace(".", "," if delimiter == ";" else ".") for cell in row]
        csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_ALL).writerow(cells)
    return file.getvalue()


@pytest.mark.parametrize("delimiter", [None, ",", ";"])
def test_a_row_gives_facts_and_component_ratings(client, number, delimiter):
    content = nbi(number, {}, {"RECORD_TYPE_005A": "2", "ADT_029": "9"})
    assert counts(send(client, resaved(content, delimiter) if delimiter else content)) == [1, 0, 0, 0]
    assert (facts(client, number), inspections(client, number)) == (FACTS, [INSPECTION])


def test_slips_in_an_item_leave_it_unknown_and_territories_lie_where_they_are(client, number):
    ok(send(client, nbi(number, {"LONG_017": "764520900", "YEAR_BUILT_027": "0", "ADT_029": "X"})))
    assert facts(client, number, "latitude", "longitude", "year_built", "daily_traffic") == [None] * 4
    ok(send(client, nbi(number, {"STATE_CODE_001": "66", "LAT_016": "13300000", "LONG_017": "144450000"})))
    assert facts(client, f"66-{number}", "latitude", "longitude") == [13.5, 144.75]


@pytest.mark.parametrize(
    "text",
    [
        "O'HARA RUN",
        "RAMP 'B'",
        "RAMP 'B', NORTH",
        "DEVIL'S RUN, 2, 3",
        "SETTLERS'",
        '36" PIPE',
        "'A' ST, 12'",
    ],
)
def test_apostrophes_and_commas_inside_text_are_text(client, number, text):
    ok(send(client, nbi(number, {"FEATURES_DESC_006A": f"'{text}'"})))
    assert facts(client, number) == FACTS | {"name": f"ELM ST over {text}"}


def test_a_broken_or_contradicted_row_is_named_and_nothing_is_stored(client, number):
    content = nbi(number, {}, {}, {"ADT_029": "1"}, {"STRUCTURE_NUMBER_008": ""}) + "08,cut"
    detail = refusal(send(client, content))
    assert all(
        part in detail for part in ("rows: 3", "Line 4: line 2", "Line 5: the struct", "Line 6: it has 2")
    )
    refusal(client.get(f"/bridges/{number}"), 404)
    assert ok(send(client, content, skip_invalid=True))["skipped"] == 3
    assert facts(client, number) == FACTS
    assert "no rows" in refusal(send(client, ",".join(ROW)))


def test_each_state_keeps_its_own_bridge_through_any_later_file(client, number, monkeypatch):
    monkeypatch.setattr(staging, "_CHUNK", 1)
    assert counts(send(client, nbi(number))) == [1, 0, 0, 0]
    assert counts(send(client, nbi(number, ELSEWHERE))) == [1, 0, 0, 1]
    joined = nbi(number, ELSEWHERE, {"STRUCTURE_NUMBER_008": f"{number}b"}) + nbi(number)
    assert counts(send(client, joined)) == [1, 2, 0, 2]
    assert counts(send(client, nbi(f"{number}b"))) == [0, 1, 0, 1]
    assert (facts(client, number), inspections(client, number)) == (FACTS, [INSPECTION])
    assert facts(client, f"35-{number}", "year_built") == [1999]


def test_a_file_that_arrives_meanwhile_keeps_its_id(client, number, monkeypatch):
    def overtaken(session, staged):
        changes = list(find_changes(session, staged))
        monkeypatch.undo()
        ok(send(client, nbi(number)))
        return changes

    find_changes = service.find_changes
    monkeypatch.setattr(service, "find_changes", overtaken)
    assert counts(send(client, nbi(number, ELSEWHERE))) == [1, 0, 0, 1]
    assert facts(client, number) == FACTS


def test_an_older_file_adds_history_but_overwrites_nothing(client, number):
    older = {
        "DATE_OF_INSPECT_090": "1099",
        "YEAR_BUILT_027": "1925",
        "YEAR_RECONSTRUCTED_106": "1950",
        "OPEN_CLOSED_POSTED_041": "K",
        "DECK_COND_058": "2",
    }
    newer = {"YEAR_RECONSTRUCTED_106": "0"}
    for bridge, files in ((number, (newer, older)), (f"{number}b", (older, newer))):
        answers = [counts(send(client, nbi(bridge, changes))) for changes in files]
        assert answers[1] == [0, 1, files[1] is older, 0]
        assert facts(client, bridge) == FACTS | {"year_rebuilt": None}
        assert [(each["year"], each["condition"]) for each in inspections(client, bridge)] == [
            (1999, 2),
            (2019, 6),
        ]


def test_last_years_file_is_older_also_for_a_bridge_that_was_not_inspected_since(client, number):
    ok(send(client, nbi(number, {}, {"STRUCTURE_NUMBER_008": f"{number}b", "DATE_OF_INSPECT_090": "320"})))
    assert counts(send(client, nbi(number, {"ADT_029": "7", "DECK_COND_058": "1"}))) == [0, 1, 1, 0]
    assert (facts(client, number, "daily_traffic"), inspections(client, number)) == ([4200], [INSPECTION])


def test_bridges_stored_without_a_state_are_recognised_or_left_alone(client, number):
    released = {
        name: FACTS[name]
        for name in ("name", "owner", "location", "structure_type", "highway_grade", "year_built", "length_m")
    }
    ok(client.put(f"/bridges/{number}", json=released | {"superstructure": "steel"}))
    ok(
        client.post(
            "/inspections", json=[{"bridge": number, "year": 2019, "condition": 6, "condition_scale": "nbi"}]
        )
    )
    assert counts(send(client, nbi(number, ELSEWHERE))) == [1, 0, 0, 1]
    assert counts(send(client, nbi(number, {"DATE_OF_INSPECT_090": "509", "OWNER_022": "02"}))) == [
        0,
        1,
        1,
        0,
    ]
    assert facts(client, number, "owner", "nbi_state") == ["01", "08"]

    # A closed bridge has no inspection to show how recent its file was.
    closed = released | {"superstructure": "steel", "in_service": False}
    ok(client.put(f"/bridges/{number}c", json=closed))
    older = {"DATE_OF_INSPECT_090": "509"}
    both = nbi(number, older) + nbi(f"{number}c", older).partition("\n")[2]
    assert counts(send(client, both)) == [0, 2, 2, 0]
    assert facts(client, f"{number}c", "in_service") == [False]

    ok(client.put(f"/bridges/{number}b", json={"name": "With sensors", "timezone": "UTC"}))
    assert counts(send(client, nbi(f"{number}b"))) == [0, 1, 0, 0]
    assert facts(client, f"{number}b", "timezone", "year_built") == ["UTC", 1961]


def submittal(number):
    return {
        "BL01": 8,
        "BID01": number,
        "BL02": 31,
        "BL05": 39.758333,
        "BL06": -104.869167,
        "BCL01": "S01",
        "BW01": 1961,
        "BG02": 100,
        "BG05": 40,
        "BC01": "7",
        "BC02": "6",
        "BC03": "8",
        "BC04": "N",
        "Features": [
            {"BF01": "H02", "BF02": "B", "BF03": "I-70", "BH03": "Y", "BH09": 90_000},
            {
                "BF01": "H01",
                "BF02": "C",
                "BF03": "ELM ST",
                "BH03": "N",
                "BH09": 5000,
                "BH10": 400,
                "BH11": 2024,
            },
        ],
        "SpanSets": [{"BSP01": "A01", "BSP04": "S01"}, {"BSP01": "M01", "BSP04": "CP-T", "BSP06": "B02"}],
        "Inspections": [{"BIE01": "2", "BIE02": "20240611"}, {"BIE01": "3", "BIE02": "20250102"}],
        "PostingStatuses": [{"BPS01": "C", "BPS02": "20240701"}, {"BPS01": "PO", "BPS02": "19900101"}],
        "Works": [{"BW02": 2001, "BW03": "DK1|JT1"}, {"BW02": 2015, "BW03": "DK5"}],
    }


def test_snbi_in_feet_continues_the_same_bridge(client, number):
    ok(send(client, nbi(number)))
    content = json.dumps([submittal(number)], indent=1)
    assert "cut off" in refusal(send(client, content[:-9]))
    assert counts(send(client, content.encode("utf-8-sig"))) == [0, 1, 0, 0]
    assert facts(client, number) == FACTS | {
        "name": "ELM ST over I-70",
        "structure_type": "box girder",
        "material": "prestressed concrete",
        "length_m": 30.48,
        "deck_area_m2": 371.61,
        "highway_grade": "low",
        "in_service": False,
        "daily_traffic": 5000,
        "truck_percent": 8,
        "traffic_year": 2024,
        "year_rebuilt": 2001,
        "nbi_year": 2024,
    }
    assert inspections(client, number) == [INSPECTION, INSPECTION | {"year": 2024}]


def test_snbi_as_a_table(client, number):
    header = "B.L.01 State Code,B.ID.01 Bridge Number,BG16,BC04,BIE02,BH09,BSP04"
    ok(send(client, f"{header}\n8,{number},1000,5,20250301,70,T-T\n"))
    assert facts(client, number, "deck_area_m2", "daily_traffic", "material") == [92.9, 70, "timber"]
    assert [(each["year"], each["culvert_rating"]) for each in inspections(client, number)] == [(2025, 5)]


def test_two_published_years_give_the_later_facts_and_both_inspections(client, shared_data):
    later, earlier = ((shared_data / f"nbi_maryland_{year}.txt").read_bytes() for year in (2017, 2007))
    assert counts(send(client, later)) == [5_335, 0, 0, 0]
    created, updated, outdated, prefixed = counts(send(client, earlier))
    assert (created + updated, outdated, prefixed) == (5_146, updated, 0)
    assert facts(
        client, "1MD0135", "name", "owner", "deck_area_m2", "daily_traffic", "latitude", "nbi_year"
    ) == [
        "WITEX ROAD over ROCK RUN",
        "73",
        60.84,
        100,
        pytest.approx(38 + 58 / 60 + 30.3 / 3600),
        2017,
    ]
    assert [(each["year"], each["condition"]) for each in inspections(client, "1MD0135")] == [
        (2005, 7),
        (2015, 5),
    ]
    assert facts(client, "300000BCY118010", "name") == ["I-895 over O'DONNELL ST"]


def test_a_preview_names_the_items_that_are_read(client, number):
    content = nbi(number).replace("OWNER_022", "TOLL_020")
    uses = {each["header"]: each["use"] for each in ok(send(client, content, preview=True))["columns"]}
    assert (uses["TOLL_020"], uses["DECK_COND_058"]) == ("ignored", "field")
    refusal(client.get(f"/bridges/{number}"), 404)
