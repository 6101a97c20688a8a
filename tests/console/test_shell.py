"""Keys, addresses, and the connection."""

from playwright.sync_api import expect

from tests.support.browser import fill, press, sign_in, visit
from tests.support.calls import new_bridge, ok


def test_a_key_is_offered_only_what_it_may_do_and_a_revoked_one_is_sent_to_sign_in(page, server):
    own, other = (new_bridge(server.client, name=name) for name in ("Seen bridge", "Hidden bridge"))
    key = ok(server.client.post("/keys", json={"name": "Viewer", "role": "read", "bridges": [own]}))
    press(page, "Sign out")
    fill(page, {"API key": "schlüssel 钥匙"})
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("unknown or revoked")

    sign_in(page, server.address, f" {key['key']} ")
    expect(page.get_by_role("link", name="Seen bridge")).to_be_visible()
    expect(page.get_by_role("link", name="Add a bridge")).to_have_count(0)
    visit(page, f"/bridges/{own}/settings")
    expect(page.get_by_text("Your key doesn't allow this page")).to_be_visible()
    visit(page, f"/bridges/{other}")
    expect(page.get_by_role("alert")).to_have_text(f"There is no bridge '{other}'.Try again")

    ok(server.client.delete(f"/keys/{key['id']}"))
    visit(page, "/incidents")
    expect(page.get_by_text("Your key no longer works")).to_be_visible()
