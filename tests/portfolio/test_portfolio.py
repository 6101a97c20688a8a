from app.budgets.tables import Forecast, PlannedWork
from tests.support.calls import ok, wait_for_scoring

PLANNED = {"m2": 2031, "é": 2029, "Z": 2029, "a": 2029, "m3": 2030, "b": 2040}


def test_pages_of_any_size_give_one_ranking(client, database):
    for bridge in ("alarmed", "c", "m1", "n", *PLANNED):
        ok(client.put(f"/bridges/{bridge}"))
    for bridge in ("alarmed", "m1", "m2", "m3"):
        ok(client.post(f"/bridges/{bridge}/readings", json=[{"time": "2024-01-01T00:00Z", "D": 9}]))
    ok(client.patch("/bridges/alarmed/channels", json={"name": "D", "alarm": {"high": 5}}))
    with database.write() as session:
        session.add(forecast := Forecast(summary={}, bridges=[], works=b"", costs=b""))
        session.flush()
        plan = {"forecast": forecast.id, "scenario": "s", "probability": 1, "cost": 1, "currency": "EUR"}
        session.add_all(PlannedWork(bridge=bridge, year=year, **plan) for bridge, year in PLANNED.items())
    wait_for_scoring(client)
    for limit in (1, 3, 10, 500):
        ranking, cursor = [], "0"
        while cursor:
            page = ok(client.get("/portfolio", params={"limit": limit, "cursor": cursor}))
            ranking, cursor = ranking + [item["bridge"] for item in page["items"]], page["next"]
        assert ranking == ["alarmed", "Z", "a", "é", "m3", "m2", "b", "c", "m1", "n"]


def test_search_knows_the_cases_of_every_alphabet(client):
    for bridge, name in (("s1", "Östliche Straße (1.2)"), ("МОСТ-7", None)):
        ok(client.put(f"/bridges/{bridge}", json={"name": name}))
    ok(client.post("/bridges/s1/readings", json=[{"time": "2024-01-01T00:00Z", "D": 9}]))

    def found(search, **more):
        page = ok(client.get("/portfolio", params={"search": search} | more))
        return [item["bridge"] for item in page["items"]]

    assert found(" östliche STRAßE (1.") == found("Ö", measured=True) == ["s1"]
    assert found("мост") == ["МОСТ-7"]
    assert found("мост", measured=True) == found("1.*") == []
