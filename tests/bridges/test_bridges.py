import pytest
from sqlalchemy import event
from sqlalchemy.exc import OperationalError

from tests.support.calls import new_bridge, ok, refusal


def test_put_creates_then_replaces_and_patch_changes_only_what_is_sent(client):
    ok(client.put("/bridges/007", json={"name": "Old", "owner": "City"}), 201)
    assert ok(client.patch("/bridges/007", json={"name": "New"}))["owner"] == "City"
    replaced = ok(client.put("/bridges/007", json={"year_built": 1953}), 200)
    assert (replaced["id"], replaced["owner"], replaced["year_built"]) == ("007", None, 1953)


@pytest.mark.parametrize(
    ("escaped", "bridge"), [("M1%2F23.4", "M1/23.4"), ("50%2541", "50%41"), ("港珠澳 1", "港珠澳 1")]
)
def test_an_owners_id_is_kept_as_text(client, escaped, bridge):
    assert ok(client.put(f"/bridges/{escaped}"), 201)["id"] == bridge
    assert ok(client.get(f"/bridges/{escaped}/channels"))["items"] == []


def test_pages_hold_every_bridge_once(client):
    made, seen, query = {new_bridge(client) for _ in range(5)}, [], {"limit": 2}
    while True:
        page = ok(client.get("/bridges", params=query))
        seen += [bridge["id"] for bridge in page["items"]]
        if page["next"] is None:
            break
        query["cursor"] = page["next"]
    assert made <= set(seen)
    assert len(seen) == len(set(seen))


def test_deleting_a_bridge_leaves_nothing_for_its_successor(client):
    bridge = new_bridge(client, "time,T\n2024-01-01T00:00Z,1\n")
    ok(client.delete(f"/bridges/{bridge}"), 204)
    refusal(client.get(f"/bridges/{bridge}"), 404)
    ok(client.put(f"/bridges/{bridge}"), 201)
    assert ok(client.get(f"/bridges/{bridge}/readings"))["columns"] == {"time": []}


def test_unknown_names_and_bad_values_are_refused(client):
    assert "colour" in refusal(client.put("/bridges/x", json={"colour": "red"}))
    assert "'limt'" in refusal(client.get("/bridges", params={"limt": 1}))
    assert "Europe/Berlin" in refusal(client.put("/bridges/x", json={"timezone": "Berlin"}))
    assert "cursor" in refusal(client.get("/bridges", params={"cursor": "!"}))
    refusal(client.get("/bridges/x"), 404)


def test_a_failed_commit_never_answers_2xx(client, database):
    def fail(_connection):
        raise OperationalError("COMMIT", None, OSError("disk full"))

    event.listen(database.engine, "commit", fail)
    try:
        response = client.put("/bridges/uncommitted")
    finally:
        event.remove(database.engine, "commit", fail)
    refusal(response, 503)
    assert response.headers["retry-after"]
    refusal(client.get("/bridges/uncommitted"), 404)


def test_a_list_can_be_paged_from_its_end(client, bridge):
    events = f"/bridges/{bridge}/events"
    ids = [ok(client.post(events, json={"kind": "works", "start": "2024-01-01"}))["id"] for _ in range(3)]
    first = ok(client.get(events, params={"reverse": True, "limit": 2}))
    second = ok(client.get(events, params={"reverse": True, "limit": 2, "cursor": first["next"]}))
    assert [event["id"] for event in first["items"] + second["items"]] == ids[::-1]


def test_an_event_is_corrected_in_place(client, bridge):
    events = f"/bridges/{bridge}/events"
    first = ok(client.post(events, json={"kind": "works", "start": "2024-01-01", "note": "Paving"}))
    better = {"kind": "closure", "start": "2024-01-02T06:00", "end": "2024-01-03", "timezone": "+02:00"}
    ok(client.put(f"{events}/{first['id']}", json=better))
    changed = {
        "kind": "closure",
        "start": "2024-01-02T04:00:00Z",
        "end": "2024-01-02T22:00:00Z",
        "note": None,
    }
    assert ok(client.get(events))["items"] == [first | changed]
    refusal(client.put(f"/bridges/{new_bridge(client)}/events/{first['id']}", json=better), 404)
