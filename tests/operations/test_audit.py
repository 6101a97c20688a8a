from tests.support.calls import ok

RECORDS = "year,cost,currency,deck_area_m2\n2020,5,EUR,1\n"


def paths(client, **query):
    return [entry["path"] for entry in ok(client.get("/audit", params=query))["items"]]


def test_a_dry_run_or_a_preview_is_no_change(client):
    for query in ("dry_run=true", "preview=1", "dry_run=no&preview=ON", "dry_run=false"):
        ok(client.post(f"/cost-records?{query}", content=RECORDS))
    assert paths(client, search="cost-records") == ["/v1/cost-records?dry_run=false"]


def test_the_trail_is_searched_by_person_subject_and_time(client):
    key = ok(client.post("/keys", json={"name": "Night shift", "role": "engineer"}))["key"]
    ok(client.put("/bridges/榄核桥", headers={"Authorization": f"Bearer {key}"}))
    ok(client.put("/bridges/Mill_1"))
    ok(client.put("/bridges/Mill-1"))
    chinese = "/v1/bridges/%E6%A6%84%E6%A0%B8%E6%A1%A5"
    assert paths(client, by="Night shift") == paths(client, search="核桥") == [chinese]
    assert paths(client, search="mill_") == ["/v1/bridges/Mill_1"]
    times = [entry["at"] for entry in ok(client.get("/audit"))["items"][-4:]]
    assert paths(client, start=times[1], end=times[3]) == [chinese, "/v1/bridges/Mill_1"]
