from sqlalchemy import text

from app.access.service import revoke_key
from app.core.database import Database
from tests.support.calls import new_bridge, ok, refusal

ROW = [{"time": "2024-01-01T00:00Z", "T": 1}]


def key(client, role, **more):
    made = ok(client.post("/keys", json={"name": "test", "role": role} | more), 201)
    return made, {"Authorization": f"Bearer {made['key']}"}


def test_only_health_and_docs_are_open(client):
    nobody = {"Authorization": ""}
    assert "Bearer" in refusal(client.get("/bridges", headers=nobody), 401)
    refusal(client.put("/bridges/x", content="{", headers={"Authorization": "Bearer wrong"}), 401)
    for path in ("healthz", "readyz", "docs", "openapi.json"):
        assert client.get(f"http://test/{path}", headers=nobody).status_code == 200


def test_a_key_can_ask_what_it_is(client):
    assert ok(client.get("/me")) == {"name": "SPANWATCH_ADMIN_KEY", "role": "admin", "bridges": None}
    logger = key(client, "ingest", bridges=["b1"])[1]
    assert ok(client.get("/me", headers=logger)) == {"name": "test", "role": "ingest", "bridges": ["b1"]}


def test_each_role_does_only_its_part(client, bridge):
    def statuses(role):
        headers = key(client, role)[1]
        return [
            client.get(f"/bridges/{bridge}/readings", headers=headers).status_code,
            client.post(f"/bridges/{bridge}/readings", json=ROW, headers=headers).status_code,
            client.patch(f"/bridges/{bridge}", json={}, headers=headers).status_code,
            client.get("/keys", headers=headers).status_code,
        ]

    assert statuses("read") == [200, 403, 403, 403]
    assert statuses("ingest") == [403, 200, 403, 403]
    assert statuses("engineer") == [200, 200, 200, 403]
    assert statuses("admin") == [200, 200, 200, 200]


def test_a_scoped_key_sees_nothing_of_other_bridges(client):
    mine, other = (new_bridge(client, "time,T\n2024-01-01T00:00Z,1\n") for _ in range(2))
    headers = key(client, "engineer", bridges=[mine])[1]
    assert [bridge["id"] for bridge in ok(client.get("/bridges", headers=headers))["items"]] == [mine]
    assert {change["bridge"] for change in ok(client.get("/changes", headers=headers))["items"]} == {mine}
    refusal(client.get(f"/bridges/{other}/readings", headers=headers), 404)
    refusal(client.post(f"/bridges/{other}/readings", json=ROW, headers=headers), 404)
    refusal(client.put("/bridges/new", headers=headers), 403)


def test_a_key_revoked_by_another_process_stops_at_once(client, settings):
    made, headers = key(client, "read")
    for _ in range(2):
        ok(client.get("/bridges", headers=headers))
    with (elsewhere := Database(settings.database)).write() as session:
        revoke_key(session, made["id"])
    elsewhere.engine.dispose()
    refusal(client.get("/bridges", headers=headers), 401)


def test_a_key_is_stored_hashed_and_stops_at_once_when_revoked(client, database):
    made, headers = key(client, "read")
    with database.read() as session:
        assert made["key"] not in str(session.execute(text("SELECT * FROM api_keys")).all())
    assert made["key"] not in client.get("/keys").text
    ok(client.get("/bridges", headers=headers))
    ok(client.delete(f"/keys/{made['id']}"), 204)
    refusal(client.get("/bridges", headers=headers), 401)
