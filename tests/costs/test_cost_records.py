import io
import json
from decimal import Decimal

import openpyxl
import pytest

from tests.support.calls import ok, refusal

HEADER = "record_id,bridge,year,cost,currency,deck_area_m2\n"


def send(client, content, path="/cost-records", **query):
    return client.post(path, content=content, params=query)


def counts(response):
    return [ok(response)[name] for name in ("created", "updated", "skipped")]


def test_an_owners_file_is_mapped_kept_exactly_and_never_doubled(client):
    twins = "007;2020;1.234.567,89 €;410,5;=Bau AG\n" * 2
    content = f"Bauwerk;Jahr;Betrag;Fläche;Firma\n{twins}Summe;;2.469.135,78 €;;\n"
    query = {
        "mapping": json.dumps(
            {"bridge": "Bauwerk", "year": "Jahr", "cost": "Betrag", "deck_area_m2": "Fläche"}
        ),
        "currency": "eur",
    }
    assert "mapping" in refusal(send(client, content))
    assert [counts(send(client, content, **query)) for _ in range(2)] == [[2, 0, 0], [0, 2, 0]]
    record = ok(client.get("/cost-records?bridge=007"))["items"][0]
    assert (record["cost"], record["currency"], record["Firma"]) == (1234567.89, "EUR", "=Bau AG")
    assert ok(client.get("/bridges/007"))["deck_area_m2"] == 410.5

    exported = client.get("/cost-records?bridge=007&format=csv").text
    assert "'=Bau AG" in exported
    workbook = client.get("/cost-records?bridge=007&format=xlsx").content
    cell = openpyxl.load_workbook(io.BytesIO(workbook)).active["S2"]
    assert (cell.value, cell.data_type) == ("=Bau AG", "s")
    assert counts(send(client, workbook)) == [0, 2, 0]
    assert ok(client.get("/cost-records?bridge=007"))["items"][0] == record


def test_money_beyond_a_doubles_digits_stays_exact(client):
    ok(send(client, HEADER + "big,b,2020,12345678901234567.89,IDR,10\n"))
    assert Decimal(ok(client.get("/cost-records/big"))["cost"]) == Decimal("12345678901234567.89")


def test_bad_rows_are_named_by_line_and_store_nothing_unless_skipped(client):
    content = (
        HEADER + "x0,x,soon,lots,EUR,n/a\nx1,x,2020,5,EUR,10\nx2,x,2020,-5,EUR,10\n"
        "x3,,2020,5,EUR,\nx1,x,2021,5,EUR,10\n"
    )
    detail = refusal(send(client, content))
    assert all(
        part in detail
        for part in ("Line 2: year is 'soon'", "Line 4: cost", "Line 5: deck_area_m2", "Line 6: line 3")
    )
    assert counts(send(client, content, skip_invalid=True, dry_run=True)) == [1, 0, 4]
    refusal(client.get("/cost-records/x1"), 404)
    assert counts(send(client, content, skip_invalid=True)) == [1, 0, 4]


def test_a_record_is_completed_from_its_bridge_corrected_and_deleted(client):
    ok(client.put("/bridges/known", json={"deck_area_m2": 250, "year_built": 1971}))
    record = {"bridge": "known", "year": 2020, "cost": 1000, "currency": "USD"}
    assert counts(client.post("/cost-records", json=[record | {"record_id": "r/1"}])) == [1, 0, 0]
    assert ok(client.put("/cost-records/r%2F1", json=record | {"cost": 0.1}), 200)["deck_area_m2"] == 250
    assert ok(client.get("/cost-records/r%2F1"))["cost"] == 0.1
    assert "nbi" in refusal(
        client.put("/cost-records/r%2F1", json=record | {"condition": 12, "condition_scale": "nbi"})
    )
    ok(client.delete("/cost-records/r%2F1"), 204)
    refusal(client.get("/cost-records/r%2F1"), 404)


def test_an_inventory_updates_only_what_it_states(client):
    ok(client.put("/bridges/i1", json={"timezone": "UTC", "name": "Old", "in_service": False}))
    assert counts(
        send(client, "ID,Owner,Deck area (m²),Remark\ni1,City,120,x\ni2,,80,y\n", "/bridges/import")
    ) == [1, 1, 0]
    bridge = ok(client.get("/bridges/i1"))
    assert [bridge[name] for name in ("timezone", "name", "in_service", "owner", "deck_area_m2")] == [
        "UTC",
        "Old",
        False,
        "City",
        120,
    ]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"values": {"2019": 6.0, "2020": 2.2}}),
        "Country Name,Country Code,Year,Value\nChina,CHN,2019,6\nChina,CHN,2020,2.2\nPeru,PER,2020,-11\n",
        '"Data Source","WDI",\n\n"Last Updated Date","2025-01-28",\n\n'
        '"Country Name","Country Code","Indicator Name","2018","2019","2020",\n'
        '"China","CHN","GDP growth","","6","2.2",\n"Peru","PER","GDP growth","4","2.2","-11",\n',
    ],
    ids=["json", "long", "wide"],
)
def test_a_series_comes_as_json_or_from_the_world_bank(client, content):
    stored = ok(client.put("/economic-series/gdp?country=china", content=content))
    assert (stored["values"], stored["unit"]) == ({"2019": 6, "2020": 2.2}, "percent")


def world_bank(indicator, code, values):
    years = range(2020 - len(values), 2020)
    return (
        '"Data Source","WDI",\n\n"Country Name","Country Code","Indicator Name","Indicator Code",'
        + "".join(f'"{year}",' for year in years)
        + f'\n"Peru","PER","{indicator}","{code}",'
        + "".join(f'"{value}",' for value in values)
    )


LONG_INDEX = [round(1.08**year, 2) for year in range(60)]


@pytest.mark.parametrize(
    ("content", "unit"),
    [
        (world_bank("Consumer price index (2010 = 100)", "FP.CPI.TOTL", [2, 1, 30]), "index"),
        (world_bank("Inflation, consumer prices (annual %)", "FP.CPI.TOTL.ZG", [60, 70, 85]), "percent"),
        (world_bank("GDP (constant LCU)", "NY.GDP.MKTP.KN", [3, 4, 5]), "index"),
        (world_bank("GDP deflator (base year varies by country)", "NY.GDP.DEFL.ZS", [3, 4, 5]), "index"),
        (
            "Series Name,Series Code,Country Name,Country Code,1960 [YR1960],1961 [YR1961],1962 [YR1962]\n"
            "Consumer price index (2010 = 100),FP.CPI.TOTL,Peru,PER,..,2,3\n"
            ",,,,,,\nData from database: WDI,,,,,,\n",
            "index",
        ),
        ("Year,Price index\n1960,2\n1961,3\n", "index"),
        (json.dumps({"values": dict(enumerate(LONG_INDEX, start=1960))}), "index"),
        (json.dumps({"values": {1980: 94, 1981: 38, 1982: 29, 1983: 48, 1984: 69}}), "percent"),
    ],
    ids=[
        "index",
        "high inflation",
        "level",
        "deflator",
        "DataBank",
        "heading",
        "bare index",
        "bare inflation",
    ],
)
def test_an_index_is_told_from_a_rate_by_its_name_or_its_course(client, content, unit):
    assert ok(client.put("/economic-series/prices", content=content))["unit"] == unit


def test_two_indicators_are_not_mixed(client):
    content = "Country Code,Indicator Name,Year,Value\nPER,GDP growth,2019,2\nPER,Inflation,2020,3\n"
    assert "several indicators" in refusal(client.put("/economic-series/mixed", content=content))


def test_a_preview_shows_how_columns_are_understood_and_stores_nothing(client):
    content = "Nr,Year,Betrag,Deck area (sq ft),Firma,Notiz\nseen,2020,5000,1000,Bau AG,x\nbad,2020,-1,9,,\n"
    unmapped = ok(send(client, content, preview=True))
    assert (unmapped["missing_fields"], unmapped["created"]) == (["currency", "cost"], 0)
    assert {"cost", "work_type"} < set(unmapped["fields"])
    assert unmapped["columns"][2]["examples"] == ["5000", "-1"]

    mapping = json.dumps({"record_id": "Nr", "cost": "Betrag"})
    mapped = ok(send(client, content, preview=True, mapping=mapping, currency="EUR", ignore="Notiz"))
    assert [(each["use"], each["field"]) for each in mapped["columns"]] == [
        *(("field", name) for name in ("record_id", "year", "cost", "deck_area_m2")),
        ("further", None),
        ("ignored", None),
    ]
    assert (mapped["ignored_columns"], mapped["columns"][3]["unit"]) == (["Notiz"], "sq ft")
    assert (mapped["created"], [row["line"] for row in mapped["bad_rows"]]) == (1, [3])
    understood = {"record_id": "seen", "year": 2020, "cost": 5000, "currency": "EUR", "Firma": "Bau AG"}
    assert mapped["first_rows"] == [understood | {"deck_area_m2": pytest.approx(92.903, abs=1e-3)}]
    refusal(client.get("/cost-records/seen"), 404)
    assert "Nix" in refusal(send(client, content, ignore="Nix"))
    unrated = ok(send(client, "bridge,year,Note\nb,2020,4\n", "/inspections", preview=True))
    assert (unrated["missing_fields"], unrated["ignored_columns"]) == (["condition"], ["Note"])
