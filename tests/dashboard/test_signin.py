import re

import pytest

from dashboard.app import MAX_BODY_BYTES, PUBLIC_ENDPOINTS
from dashboard.signin import FAILURES_BY_ADDRESS, sign_in_path
from dashboard.throttle import MOST_KEYS, Throttle
from edge.store import accounts

PASSWORD = "correct horse 入口"
OWN_SCRIPT = {"X-Requested-With": "tandem"}


def sign_in(client, name="ada", password=PASSWORD, **options):
    return client.post("/sign-in", data={"name": name, "password": password}, **options)


@pytest.fixture
def browser(app, site):
    client = app.test_client()
    client.get(sign_in_path(site.settings))
    return client


def test_every_route_and_the_socket_need_sign_in(app):
    client = app.test_client()
    guarded = [rule for rule in app.url_map.iter_rules() if rule.endpoint not in PUBLIC_ENDPOINTS]
    assert {"/", "/api/cameras", "/api/openapi.json", "/metrics"} <= {r.rule for r in guarded}
    for rule in guarded:
        for method in rule.methods:
            answer = client.open(re.sub("<.*?>", "1", rule.rule), method=method)
            assert answer.status_code == 401 or answer.location.startswith("/sign-in"), rule
    assert client.get("/api/cameras").status_code == 401
    assert client.get("/socket.io/?EIO=4&transport=websocket").status_code == 401


def test_a_viewer_looks_and_changes_only_its_own_account(app, site):
    accounts.add_account(site.store, "ada", PASSWORD, "viewer")
    client = app.test_client()
    sign_in(client)
    made = client.post("/api/tokens", json={"label": "mine"}, headers=OWN_SCRIPT)
    bearer = {"Authorization": f"Bearer {made.json['secret']}"}
    assert client.get("/api/cameras", headers=bearer).status_code == 200
    assert client.get("/api/members").status_code == 403
    changes = [
        (method, rule.rule)
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"GET", "HEAD", "OPTIONS"}
        if rule.endpoint not in PUBLIC_ENDPOINTS
        and not rule.rule.startswith(("/api/session", "/api/password", "/api/tokens"))
    ]
    assert {("DELETE", "/api/camera"), ("POST", "/api/invitations")} <= set(changes)
    for method, path in changes:
        for headers in OWN_SCRIPT, bearer:
            answer = client.open(re.sub("<.*?>", "1", path), method=method, headers=headers)
            assert "takes an admin" in answer.json["error"], path


def test_a_password_signs_in_and_is_not_stored(app, site):
    accounts.add_account(site.store, "Ada", PASSWORD)
    client = app.test_client()
    assert sign_in(client, password="another horse").status_code == 401
    cookie = sign_in(client, name="ADA ").headers["Set-Cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=Lax" in cookie
    assert client.get("/api/session").json["account"] == "ada"
    stored = b"".join(file.read_bytes() for file in site.settings.data_folder.glob("tandem.db*"))
    assert b"scrypt" in stored
    assert PASSWORD.encode() not in stored
    assert re.search("=(.*?);", cookie)[1].encode() not in stored


def test_wrong_passwords_are_throttled_by_address(app, site):
    accounts.add_account(site.store, "ada", PASSWORD)
    client = app.test_client()
    for attempt in range(FAILURES_BY_ADDRESS):
        assert sign_in(client, name=f"nobody {attempt}").status_code == 401
    refused = sign_in(client)
    assert refused.status_code == 429
    assert int(refused.headers["Retry-After"]) > 0
    assert sign_in(client, environ_base={"REMOTE_ADDR": "127.0.0.2"}).status_code == 303


def test_a_throttle_relents_and_stays_bounded():
    throttle = Throttle(tries=2, window_s=10)
    throttle.count("a", 0)
    assert throttle.wait_s("a", 1) == 0
    throttle.count("a", 4)
    assert [throttle.wait_s("a", now_s) for now_s in (4, 10)] == [6, 0]
    for key in range(MOST_KEYS):
        throttle.count(str(key), 5)
    assert throttle.wait_s("a", 5) == 0


def test_the_link_works_until_it_is_replaced(app, site):
    assert app.test_client().get("/sign-in/link?key=").status_code == 401
    path = sign_in_path(site.settings)
    for client in app.test_client(), app.test_client():
        assert client.get(path).location == "/"
        assert client.get("/api/cameras").json == []
    assert sign_in(app.test_client(), name="demo", password="").status_code == 401
    assert app.test_client().get(f"{path}é").status_code == 401
    sign_in_path(site.settings)
    assert app.test_client().get(path).status_code == 401


def test_sign_in_leads_only_to_this_site(app, site):
    path, client = sign_in_path(site.settings), app.test_client()
    assert client.get(f"{path}&next=/account").location == "/account"
    for place in "//other.example", "/%5Cother.example", "/%09/other.example", "http://a.example":
        assert client.get(f"{path}&next={place}").location == "/"


def test_signing_out_ends_the_session_on_the_server(browser):
    assert browser.delete("/api/session", headers=OWN_SCRIPT).status_code == 204
    assert browser.get("/api/cameras").status_code == 401


def test_a_session_ends_with_age(browser, monkeypatch):
    assert browser.get("/api/cameras").status_code == 200
    monkeypatch.setattr(accounts, "SESSION_S", -1)
    assert browser.get("/api/cameras").status_code == 401


def test_a_new_password_needs_the_old_and_signs_out(app, site):
    accounts.add_account(site.store, "ada", PASSWORD)
    client = app.test_client()
    sign_in(client)

    def change(current, new):
        body = {"current": current, "new": new}
        return client.put("/api/password", json=body, headers=OWN_SCRIPT).status_code

    assert change("a guess", "battery staple") == 403
    assert change(PASSWORD, "short") == 400
    assert change(PASSWORD, "battery staple") == 204
    assert client.get("/api/session").status_code == 401
    assert sign_in(client, password="battery staple").status_code == 303


def test_other_sites_cannot_act_with_the_cookie(browser):
    def make_token(headers):
        return browser.post("/api/tokens", json={"label": "x"}, headers=headers).status_code

    assert make_token({}) == 403
    for origin in "http://other.example", "http://localhost:81", "null":
        assert make_token(OWN_SCRIPT | {"Origin": origin}) == 403
        assert sign_in(browser, headers={"Origin": origin}).status_code == 403
        assert browser.get("/socket.io/", headers={"Origin": origin}).status_code == 403
    assert make_token(OWN_SCRIPT | {"Origin": "http://localhost"}) == 200


def test_only_addresses_and_local_names_are_served(app):
    def status(path, host):
        return app.test_client().get(path, headers={"Host": host}).status_code

    for host in "127.0.0.1:8080", "[::1]:8080", "edge", "Edge.local:80":
        assert (status("/sign-in", host), status("/socket.io/", host)) == (200, 401)
    for host in "other.example", "edge.local.example", "127.0.0.1.example", "a b":
        assert (status("/sign-in", host), status("/socket.io/", host)) == (400, 400)


def test_the_names_in_the_settings_are_served(app, site):
    site.settings = site.settings.model_copy(
        update={"host_names": ("Cams.example", "入口.example")}
    )
    hosts = {"cams.example:8080": 200, "xn--y5qq4d.example": 200, "more.cams.example": 400}
    for host, status in hosts.items():
        assert app.test_client().get("/sign-in", headers={"Host": host}).status_code == status
    assert app.test_client().get("/socket.io/", headers={"Host": "cams.example"}).status_code == 401


def test_large_bodies_are_refused(browser):
    label = "x" * MAX_BODY_BYTES
    assert browser.post("/api/tokens", json={"label": label}, headers=OWN_SCRIPT).status_code == 413
    assert sign_in(browser, name=label).status_code == 413


def test_tokens_are_made_paged_and_revoked(app, browser):
    made = [
        browser.post("/api/tokens", json={"label": label}, headers=OWN_SCRIPT).json["secret"]
        for label in ("<b>", "=1+1", "入口")
    ]
    first = browser.get("/api/tokens?limit=2").json
    second = browser.get(f"/api/tokens?limit=2&cursor={first['next_cursor']}").json
    assert [token["label"] for token in first["items"] + second["items"]] == ["<b>", "=1+1", "入口"]
    assert second["next_cursor"] is None

    program, bearer = app.test_client(), {"Authorization": f"Bearer {made[0]}"}
    assert program.get("/metrics", headers=bearer).status_code == 200
    assert program.post("/api/tokens", json={"label": "more"}, headers=bearer).status_code == 403
    browser.delete(f"/api/tokens/{first['items'][0]['id']}", headers=OWN_SCRIPT)
    assert program.get("/metrics", headers=bearer).status_code == 401


def test_an_account_cannot_revoke_anothers_token(app, token, browser):
    theirs = app.test_client().get("/api/session", headers=token).json["id"]
    assert browser.delete(f"/api/tokens/{theirs}", headers=OWN_SCRIPT).status_code == 404
    assert browser.get("/api/tokens").json["items"] == []
