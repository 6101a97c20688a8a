"""One module, since each starts a process for its jobs. What touches the database runs on both."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from app.alarms.tables import Alarm
from app.bridges.schemas import BridgeFacts
from app.budgets.requests import BridgeFilter
from app.simulation.portfolio import DECAY, simulate_portfolio
from tests.support.calls import forecast, frame, ok, refusal, send_table, train

PORTFOLIO = simulate_portfolio(seed=8, records=150, noise=0.3, gross_errors=0)
BRIDGES = PORTFOLIO.bridges.merge(PORTFOLIO.inspections.query("year == 2024")).set_index("bridge")
STATE = BRIDGES.query("owner == 'state'")
POOR = STATE.query("condition >= 4")
FROZEN = np.eye(5).tolist()
on_sqlite = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)


@pytest.fixture(scope="module", autouse=True)
def _network(client):
    send_table(client, "/bridges/import", PORTFOLIO.bridges.assign(name="=" + PORTFOLIO.bridges["bridge"]))
    send_table(client, "/inspections", PORTFOLIO.inspections)
    send_table(client, "/cost-records", PORTFOLIO.records)
    ok(client.put("/bridges/uninspected", json={"owner": "state", "name": "Mill", "deck_area_m2": 10}))
    train(client, "c", kind="cost")


def ask(**request):
    return {"start_year": 2025, "years": 4, "filter": {"owner": "state"}} | request


def run(client, *scenarios, **request):
    named = [{"name": f"s{number}"} | scenario for number, scenario in enumerate(scenarios or [{}])]
    return forecast(client, "c", **ask(scenarios=named, **request))


def estimates(client, bridges):
    items = [{"bridge": bridge, "year": 2025} for bridge in bridges]
    found = ok(client.post("/models/c/cost-estimates", json={"items": items}))["items"]
    return pd.Series([item["total_cost"] for item in found], bridges)


def adopt_first(client, result):
    ok(client.post(f"/budget-forecasts/{result['forecast']}/adopt", json={"scenario": "s0"}))


def plan(client):
    return ok(client.get("/planned-works?limit=10000"))["items"]


@on_sqlite
def test_scenarios_stand_side_by_side_and_deferring_does_not_look_cheapest(client):
    committed = [{"bridge": STATE.query("condition == 2").index[0], "year": 2026, "cost": 123_456}]
    policies = ({"policy": policy} for policy in ("act_now", "defer", "do_nothing", "as_before"))
    result = run(client, *policies, years=8, discount_rate=0.08, committed=committed)
    now, defer, nothing, as_before = result["scenarios"]
    assert result["left_out"] == [{"bridge": "uninspected", "reason": "no inspection by 2025"}]
    assert np.diagonal(result["transitions"], 1) == pytest.approx(DECAY[:4], abs=0.035)
    first = {work["bridge"]: work["cost"] for work in now["works"] if work["year"] == 2025}
    assert first == pytest.approx(estimates(client, POOR.index).to_dict(), rel=1e-3)
    assert {work["reason"] for work in now["works"] if work["year"] == 2027} == {"expected"}
    assert now["years"][2]["discounted"] == pytest.approx(now["years"][2]["cost"] / 1.08**2)
    assert [(year["cost"], year["upper"]) for year in defer["years"][:2]] == [(0, 0), (123_456, 123_456)]

    chances = np.linalg.matrix_power(np.array(result["transitions"]), 3)[STATE["condition"] - 1, 3:].sum(
        axis=1
    )
    share = np.average(chances, weights=STATE["deck_area_m2"])
    assert nothing["years"][2]["poor_bridges"] == pytest.approx(chances.sum(), rel=0.03)
    assert nothing["years"][2]["poor_area_share"] == pytest.approx(share, rel=0.03)
    assert now["years"][4]["poor_bridges"] < as_before["years"][4]["poor_bridges"] < chances.sum()

    ranked = (now, defer, nothing)
    assert nothing["total"]["discounted"] < now["total"]["discounted"]
    whole = [each["end_state"]["cost_with_liability"] for each in ranked]
    assert whole == sorted(whole)
    # Past practice costs what its records do, of which the state has its own.
    spent = PORTFOLIO.records[PORTFOLIO.records["bridge"].isin(STATE.index)].query("year >= 2021")["cost"]
    assert as_before["years"][0]["lower"] < spent.sum() / 4 < as_before["years"][0]["upper"]
    # Bridges in class 1 can't be improved, so none of that spending is theirs.
    best = run(
        client,
        {"policy": "as_before"},
        years=1,
        filter={"bridges": list(STATE.query("condition == 1").index)},
    )
    assert best["scenarios"][0]["total"]["upper"] == 0


@on_sqlite
def test_a_work_larger_than_the_cap_is_reported_and_waits_for_a_larger_cap(client):
    costs = estimates(client, POOR.index).sort_values()
    cap = costs.iloc[-2:].mean()
    steady, rising = run(
        client,
        {"annual_cap": cap},
        {"annual_cap": {"2020": cap, "2027": 20 * cap}},
        transitions=FROZEN,
        money="real",
    )["scenarios"]
    assert [(work["bridge"], work["year"]) for work in steady["over_cap"]] == [(costs.index[-1], 2025)]
    assert costs.index[-1] not in {work["bridge"] for work in steady["works"]}
    assert all(0.85 * cap < year["cost"] <= cap < year["upper"] for year in steady["years"][:2])
    assert 0.2 < steady["years"][0]["overrun_chance"] < 0.6
    assert [year["cap"] for year in rising["years"]] == [cap, cap, 20 * cap, 20 * cap]
    years = {work["bridge"]: work["year"] for work in rising["works"]}
    assert (rising["over_cap"], years[costs.index[-1]], len(years)) == ([], 2027, len(POOR))


def test_the_figures_the_workbook_and_the_plan_show_one_programme_and_adopting_can_be_undone(client):
    seal = {"name": "seal", "trigger": 2, "slows_by": 0.5, "lasts_years": 2, "unit_cost": 5}
    renew = {"name": "renew", "trigger": 3, "restores_to": 1}
    result = run(client, {"annual_cap": 1e6}, {"policy": {"treatments": [seal, renew]}}, name="Spring")
    path = f"/budget-forecasts/{result['forecast']}"
    book = openpyxl.load_workbook(io.BytesIO(client.get(f"{path}/workbook").content))
    sheets = pd.read_excel(book, sheet_name=None, engine="openpyxl")

    def adopt(scenario, **query):
        return ok(client.post(f"{path}/adopt", json={"scenario": scenario}, params=query))

    assert (adopt("s0", dry_run=True)["added"], plan(client)) == (len(result["scenarios"][0]["works"]), [])
    plans, adoptions = [], []
    for scenario in result["scenarios"]:
        name = scenario["name"]
        adoptions.append(adopt(name)["adoption"])
        plans.append(plan(client))
        tables = (frame(client, f"{path}/works"), frame(client, f"{path}/costs"), sheets["works"])
        for table in (*tables, pd.DataFrame(plans[-1])):
            by_year = table[table["scenario"] == name].groupby("year")["cost"].sum()
            assert by_year.to_dict() == pytest.approx(
                {year["year"]: year["cost"] for year in scenario["years"]}
            )
    assert list(sheets["totals"]["Total cost"]) == [each["total"]["cost"] for each in result["scenarios"]]
    assert sheets["left out"].to_numpy().tolist() == [["uninspected", "Mill", "no inspection by 2025"]]
    assert (sheets["works"]["name"] == "=" + sheets["works"]["bridge"]).all()
    assert "annual cap: 1,000,000" in " ".join(sheets["assumptions"]["Assumption"])
    assert "EUR" in book["totals"]["D2"].number_format

    works = pd.DataFrame(plans[1])
    twice = works["bridge"][works["bridge"].duplicated()].iloc[0]
    own = ok(client.get("/planned-works", params={"bridge": twice}))["items"]
    assert ok(client.get(f"/bridges/{twice}/status"))["planned_work"] == min(
        own, key=lambda work: work["year"]
    )
    told = [each for each in ok(client.get("/changes?limit=10000"))["items"] if each["bridge"] == twice]
    assert told[-1]["data"]["year"] == own[0]["year"]

    listed = ok(client.get("/budget-forecasts"))["items"][-1]
    assert (listed["name"], listed["scenarios"], listed["adopted"]) == ("Spring", ["s0", "s1"], ["s1"])
    assert ok(client.get(path)) == result
    assert "undo" in refusal(client.delete(path), 409)
    assert f"Adoption {adoptions[1]}" in refusal(client.delete(f"/adoptions/{adoptions[0]}"), 409)
    ok(client.delete(f"/adoptions/{adoptions[1]}?dry_run=true"))
    assert plan(client) == plans[1]
    for adoption, restored in ((adoptions[1], plans[0]), (adoptions[0], [])):
        ok(client.delete(f"/adoptions/{adoption}"))
        assert plan(client) == restored
    ok(client.delete(path), 204)
    refusal(client.get(path), 404)


@on_sqlite
def test_each_condition_gets_its_treatment_at_its_own_cost(client):
    treatments = [
        {"name": "repair", "trigger": 3, "improves_by": 1, "unit_cost": 40},
        {"name": "replace", "trigger": 4, "restores_to": 1, "renews": True, "cost_factor": 2},
    ]
    (found,) = run(client, {"policy": {"treatments": treatments}}, transitions=FROZEN, years=1)["scenarios"]
    fair = STATE.query("condition == 3")
    expected = 40 * fair["deck_area_m2"].sum() + 2 * estimates(client, POOR.index).sum()
    assert found["total"]["cost"] == pytest.approx(expected, rel=1e-4)
    counts = STATE["condition"].replace({3: 2, 4: 1, 5: 1}).value_counts()
    assert found["years"][0]["conditions"] == {str(each): counts.get(each, 0) for each in range(1, 6)}


@on_sqlite
def test_a_rare_collapse_of_some_sound_bridge_takes_no_money_from_those_known_to_be_poor(client):
    bridges = pd.DataFrame({"bridge": [f"r{n}" for n in range(110)], "condition": [4] * 10 + [8] * 100})
    send_table(client, "/bridges/import", bridges.assign(owner="rare", deck_area_m2=1_000))
    send_table(client, "/inspections", bridges.assign(year=2024, condition_scale="nbi"))
    # Each year one sound bridge in fifty falls to 0.
    transitions = np.eye(10)
    transitions[1, [1, 9]] = 0.98, 0.02
    treatments = [{"name": "mend", "trigger": 4, "restores_to": 9, "unit_cost": 1}]
    rules = {"annual_cap": 2_000, "policy": {"treatments": treatments}}
    result = run(client, rules, filter={"owner": "rare"}, money="real", transitions=transitions.tolist())
    assert [work["condition"] for work in result["scenarios"][0]["works"]] == [4] * 8


@on_sqlite
def test_a_limited_budget_buys_what_the_objective_asks_after_the_safety_floor(client):
    bridges = pd.DataFrame(
        {"deck_area_m2": [900, 1_000, 950, 950], "daily_traffic": [1, 1, 50, 1], "condition": [2, 4, 4, 3]},
        pd.Index(["critical", "wide", "busy", "worse"], name="bridge"),
    ).reset_index()
    send_table(client, "/bridges/import", bridges.assign(owner="few"))
    send_table(client, "/inspections", bridges.assign(year=2024, condition_scale="nbi"))
    treatments = [{"name": "mend", "trigger": 4, "restores_to": 8, "unit_cost": 1}]
    rules = {"annual_cap": 1_000, "policy": {"treatments": treatments}}
    result = run(
        client,
        rules | {"objective": "worst_first"},
        rules | {"objective": "traffic_weighted_condition"},
        rules | {"objective": "traffic_weighted_condition", "safety_floor": "none"},
        rules | {"objective": "traffic_weighted_condition", "safety_floor": 3},
        filter={"owner": "few"},
        years=2,
        money="real",
        transitions=np.eye(10).tolist(),
    )
    assert [[work["bridge"] for work in each["works"]] for each in result["scenarios"]] == [
        ["critical", "worse"],
        ["critical", "busy"],
        ["busy", "critical"],
        ["critical", "worse"],
    ]
    assert [work["reason"] for work in result["scenarios"][1]["works"]] == ["safety floor", "due"]


@on_sqlite
def test_the_budget_that_is_found_is_the_least_that_reaches_the_target(client):
    targets = ({"target": {"poor_area_share": share, "by_year": 2027}} for share in (0.08, 0))
    found, hopeless = run(client, *targets)["scenarios"]
    budget = found["target"]["annual_budget"]
    enough, short = run(client, {"annual_cap": budget}, {"annual_cap": 0.97 * budget})["scenarios"]
    assert enough["years"] == found["years"]
    assert enough["years"][2]["poor_area_share"] <= 0.08 < short["years"][2]["poor_area_share"]
    curve = {point["annual_budget"]: point["poor_area_share"] for point in found["target"]["curve"]}
    assert curve[0] > curve[budget] == enough["years"][2]["poor_area_share"] > curve[max(curve)]
    assert (hopeless["target"]["is_reached"], hopeless["target"]["annual_budget"]) == (False, None)


def test_a_bridge_with_an_open_structural_incident_is_marked_and_can_go_first(client, database):
    sound, poor, resolved = STATE.query("condition == 2").index[0], *POOR.index[:2]
    alike = {"subject": "D", "kind": "structural", "severity": "warning", "why": {}, "history": {}}
    times = dict.fromkeys(("started_at", "confirmed_at", "last_seen_at"), 0)
    with database.write() as session:
        for number, bridge in enumerate((sound, poor, resolved), start=1):
            state = "cleared" if bridge == resolved else "acknowledged"
            session.add(Alarm(bridge=bridge, incident=number, state=state, **alike, **times))
    result = run(client, {}, {"incidents_first": True, "annual_cap": 5e6}, transitions=FROZEN, years=1)
    plain, first = (each["works"] for each in result["scenarios"])
    assert {each["bridge"]: each["incident"] for each in result["incidents"]} == {sound: 1, poor: 2}
    assert {work["bridge"]: work["incident"] for work in plain if work["incident"]} == {poor: 2}
    assert {work["bridge"]: work["reason"] for work in first[:2]} == {sound: "incident", poor: "incident"}


def test_a_filter_takes_any_of_a_bridges_fields(client):
    assert set(BridgeFacts.model_fields) <= set(BridgeFilter.model_fields)
    wanted = {
        "location": ["coast", "hills"],
        "year_built": {"min": 1970, "max": 1990},
        "highway_grade": "low",
    }
    matching = BRIDGES.query("location != 'plain' and 1970 <= year_built <= 1990 and highway_grade == 'low'")
    assert run(client, filter=wanted, years=1)["bridges"] == len(matching)


@on_sqlite
def test_another_owners_network_on_its_own_scale_changes_nothing_and_loses_the_bridges_that_left(client):
    before = run(client, {"policy": "as_before"}, years=2)
    # Inspected ten years apart, in which half fell from 2 to 3. Three weren't there any more.
    bridges = pd.DataFrame({"bridge": [f"X{number:02}" for number in range(63)], "deck_area_m2": 500})
    send_table(client, "/bridges/import", bridges.assign(owner="other"))
    rated = bridges.assign(condition_scale="Best=1, poor=3, worst=4")
    send_table(client, "/inspections", rated.assign(year=2014, condition=2))
    committed = [{"bridge": "X60", "year": 2025}]
    adopt_first(client, run(client, filter={"owner": "other"}, years=1, committed=committed))
    send_table(client, "/inspections", rated[:60].assign(year=2024, condition=[2, 3] * 30))
    send_table(client, "/cost-records", bridges.assign(year=2020, cost=1e6, currency="EUR"))
    after = run(client, {"policy": "as_before"}, years=2)
    assert (after["scenarios"], after["transitions"]) == (before["scenarios"], before["transitions"])

    other = run(client, filter={"owner": "other"}, years=1)
    assert [each["bridge"] for each in other["left_out"] if "left the" in each["reason"]] == [
        "X60",
        "X61",
        "X62",
    ]
    assert "X60" in {work["bridge"] for work in plan(client)}
    adopt_first(client, other)
    assert {work["bridge"] for work in plan(client)} == set(bridges["bridge"][1:60:2])
    assert other["condition_scale"] == "best=1 poor=3 worst=4"
    assert other["transitions"][1][1] ** 10 == pytest.approx(0.5, abs=0.03)
    (year,) = other["scenarios"][0]["years"]
    assert (year["works"], year["conditions"]["1"], list(year["conditions"])) == (30, 30, list("4321"))


@on_sqlite
def test_a_bridge_on_a_longer_cycle_has_not_left_but_one_that_missed_its_turns_has(client):
    years = {"slow": (2014, 2020), "gone": (2019, 2020)}
    for bridge, own in years.items():
        ok(client.put(f"/bridges/{bridge}", json={"owner": "county", "deck_area_m2": 10}))
        rows = pd.DataFrame({"bridge": bridge, "year": own, "condition": 2, "condition_scale": "jtg_class"})
        send_table(client, "/inspections", rows)
    result = run(client, filter={"bridges": list(years)}, years=1, transitions=FROZEN)
    assert (result["bridges"], [each["bridge"] for each in result["left_out"]]) == (1, ["gone"])


@on_sqlite
@pytest.mark.parametrize(
    ("scenario", "cause"),
    [
        ({"policy": {"trigger": 2, "restores_to": 4}}, "better than"),
        ({"policy": {"trigger": 7}}, "condition_scale"),
        ({"policy": {"work_type": "paint"}}, "work type"),
        ({"policy": {"treatments": [{"name": "a", "trigger": 3}]}}, "policy.treatments.0: a treatment needs"),
        (
            {"policy": {"treatments": [{"name": n, "trigger": 3, "improves_by": 1} for n in "ab"]}},
            "different",
        ),
        ({"annual_cap": {"2026": 1}}, "amount for 2025"),
        ({"annual_cap": 1, "target": {"poor_bridges": 3}}, "not both"),
        ({"target": {"poor_bridges": 3, "by_year": 2040}}, "end with 2028"),
        ({"target": {"by_year": 2026}}, "one of"),
        ({"objective": "traffic_weighted_condition"}, "daily_traffic"),
    ],
)
def test_a_scenario_that_cannot_be_served_is_refused_at_once(client, scenario, cause):
    request = ask(scenarios=[{"name": "x"} | scenario])
    assert cause in refusal(client.post("/models/c/budget-forecasts", json=request))
