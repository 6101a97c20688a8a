"""From an owner's files to an adopted plan."""

import re

import openpyxl
import pytest
from playwright.sync_api import expect

from app.simulation.portfolio import simulate_portfolio
from tests.support.browser import choose, drop_files, fill, follow, press, visit
from tests.support.calls import ok, send_table, train

WORKS = """Bauwerk;Jahr;Betrag;Fläche (sq ft);Firma;Note
Aare;2020;1.234.567,89;1000;Bau AG;3
Reuss;2021;offen;300;Bau AG;2
"""


def rows_of(page, table):
    return page.get_by_role("table", name=table, exact=True).locator("tbody tr")


def test_an_import_stores_what_is_on_screen_and_says_what_it_leaves_out(page, server):
    follow(page, "Import")
    drop_files(page, {"works.csv": WORKS, "broken.csv": "year,cost,currency,deck_area_m2\n2020,-,CHF,5\n"})
    works, broken = (page.locator(".card", has_text=name) for name in ("works.csv", "broken.csv"))
    expect(broken).to_contain_text("No record in this file can be stored")
    expect(broken.get_by_role("button", name="Store")).to_be_disabled()

    expect(works).to_contain_text("which column holds “Year”, “Currency” and “Cost”")
    fields = ("Bridge", "Year", "Cost", "Deck area", "Leave out", "Condition")
    headings = WORKS.split("\n")[0].split(";")
    choose(works, {f"Column {heading}": field for heading, field in zip(headings, fields, strict=True)})
    # As arrow keys do, this passes through a field that another column has.
    for field in ("Year", "Leave out"):
        choose(works, {"Column Firma": field})
    choose(works, {"Condition scale": "Our own scale…"})
    fill(
        works, {"Currency": "SEK", "Best condition": 1, "First that counts as poor": 3, "Worst condition": 4}
    )
    expect(works).to_contain_text("Converted from sq ft")
    works.get_by_label("Skip the rows that can't be stored").check()
    fill(works, {"Currency": "CHF"})
    press(works, "Store 1 record")
    expect(works).to_contain_text(
        re.compile("Stored 1 record.*1 column left out: Firma.*1 row skipped.*offen")
    )
    (stored,) = ok(server.client.get("/cost-records?bridge=Aare"))["items"]
    assert (stored["cost"], stored["currency"], "Firma" in stored) == (1234567.89, "CHF", False)
    assert stored["condition_scale"] == "best=1 poor=3 worst=4"
    assert stored["deck_area_m2"] == pytest.approx(92.9, abs=0.01)

    visit(page, "/bridges/Aare/record")
    press(page, stored["record_id"])
    fill(page, {"Cost": 900})
    press(page, "Save")
    expect(rows_of(page, "Cost records")).to_contain_text(["CHF\xa0900"])
    press(page, "Add an inspection")
    choose(page, {"Condition scale": "NBI, 9 (best) to 0"})
    fill(page, {"Year": 2024, "Deck rating": 7, "Substructure rating": 5})
    press(page, "Save")
    expect(rows_of(page, "Inspections")).to_have_text(["2024575"])
    follow(page, "Import")
    expect(broken).to_contain_text("Not stored yet")


@pytest.fixture(scope="module")
def network(server):
    simulated = simulate_portfolio(bridges=30, records=40, years=range(2019, 2025))
    send_table(server.client, "/bridges/import", simulated.bridges)
    send_table(server.client, "/inspections", simulated.inspections)
    send_table(server.client, "/cost-records", simulated.records.assign(currency="NOK"))
    train(server.client, "upkeep", kind="cost", filter={"currency": "NOK"})
    return simulated


def test_a_version_is_trained_made_live_and_prices_a_bridge(page, server, network):
    visit(page, "/records/series")
    press(page, "Add a series")
    press(page, "Typed or pasted")
    fill(
        page, {"Name": "prices", "Years and values": "\n".join(f"{year}\t4,5" for year in range(2019, 2032))}
    )
    press(page, "Save")
    expect(page.get_by_text("Per cent a year, 2019 to 2031")).to_be_visible()

    visit(page, "/cost-models/upkeep")
    press(page, "Train a version")
    choose(page, {"Prices follow": "prices"})
    fill(page, {"To year": 2023})
    press(page, "Train")
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.reload()
    expect(rows_of(page, "Versions").first).to_contain_text(re.compile("Version 2.*2019 to 2023"))
    press(page, "Make live…")
    expect(page.get_by_role("dialog")).to_contain_text(re.compile("Now: version 1.*Then: version 2", re.S))
    press(page, "Make it live")

    follow(page, "Estimate a cost")
    bridge = network.bridges.iloc[0]
    fill(page, {"Bridge": "nowhere", "Year": 2030})
    press(page, "Estimate")
    expect(page.get_by_role("alert")).to_contain_text("This work has no “Deck area”")
    fill(page, {"Bridge": f" {bridge['bridge']} "})
    press(page, "Estimate")
    page.wait_for_url("**work=*")
    page.reload()
    factors = rows_of(page, "Factors")
    expect(factors.filter(has_text=re.compile("^Age"))).to_contain_text(
        f"{2030 - bridge['year_built']}\xa0yearsThe bridge"
    )
    expect(factors.filter(has_text="Condition").first).to_contain_text("Its inspection of 2024")
    expect(page.get_by_text("Prices rise by 4.5% a year")).to_be_visible()


def test_a_forecast_outlasts_its_page_and_its_adoption_says_what_it_replaces(page, server, network):
    def planned():
        return ok(server.client.get("/planned-works"))["items"]

    visit(page, "/forecasts/new")
    choose(page, {"Cost model": "upkeep", "Narrow down by": "Owner"})
    press(page, "Add")
    fill(page, {"Forecast's name": "Four years", "First year": 2025, "Length": 4})
    page.get_by_role("group", name="Owner").get_by_label("county").check()
    expect(page.get_by_text(f"{(network.bridges['owner'] == 'county').sum()} bridges match")).to_be_visible()
    press(page, "Add a scenario")
    aimed, capped = (page.get_by_role("group", name=f"Scenario {number}") for number in (2, 3))
    choose(aimed, {"Budget": "Whatever a target needs"})
    fill(aimed, {"At most": 10})
    choose(capped, {"What is done": "Several treatments", "Budget": "Year by year"})
    fill(
        capped, {"Name": "Patch", "2025": 1, "2027": 2.5, "Treatment's name": "patch", "Due at condition": 3}
    )
    press(page, "Run the forecast")
    expect(page.get_by_role("alert")).to_contain_text("needs an effect: “Restores to”, “Or improves by”")
    page.reload()
    fill(capped, {"Or improves by": 1})
    press(page, "Run the forecast")

    expect(page.get_by_role("img", name="Condition against the yearly budget")).to_be_visible()
    forecast = ok(server.client.get(f"/budget-forecasts/{page.url.split('/')[-1]}"))
    assert [year["cap"] for year in forecast["scenarios"][2]["years"]] == [1e6, 1e6, 2.5e6, 2.5e6]
    assert forecast["scenarios"][1]["target"]["value"] == 0.1
    with page.expect_download() as download:
        press(page, "Workbook")
    with download.value.path().open("rb") as file:
        assert len(openpyxl.load_workbook(file).sheetnames) > 3

    visit(page, "/forecasts/99999")
    expect(page.get_by_role("alert")).to_contain_text("There is no forecast 99999")
    expect(page.locator(".chart")).to_have_count(0)
    page.go_back()
    press(page, "Change and run again")
    press(page, "Run the forecast")
    expect(rows_of(page, "Scenarios")).to_have_count(3)
    again = ok(server.client.get(f"/budget-forecasts/{page.url.split('/')[-1]}"))
    assert again["forecast"] != forecast["forecast"]
    assert again["request"] == forecast["request"]

    press(page, "Adopt Patch")
    press(page, "Adopt it")
    count = len(again["scenarios"][2]["works"])
    expect(rows_of(page, "Works")).to_have_count(count)
    plan = planned()
    follow(page, "Forecasts")
    for box in page.get_by_label("Compare Four years").first, page.get_by_label("Compare Four years").last:
        box.check()
    press(page, "Compare the ticked")
    expect(rows_of(page, "Scenarios")).to_have_count(6)

    visit(page, f"/forecasts/{forecast['forecast']}")
    press(page, "Adopt Do nothing")
    expect(page.get_by_role("dialog")).to_contain_text(f"{count} planned works are removed")
    assert planned() == plan
    press(page, "Adopt it")
    expect(page.get_by_text("No work is planned")).to_be_visible()
    press(page, "Undo Do nothing")
    press(page, "Undo it")
    expect(rows_of(page, "Works")).to_have_count(count)
    assert planned() == plan
