"""Join codes, from the dashboard and the command line to a login that works."""

import dataclasses
import re
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect
from typer.testing import CliRunner

from common import joining
from common.errors import TandemError
from common.joining import JoinCode
from common.link import Link
from common.messages.status import EdgeStatus
from common.parts import Part
from common.pinning import fingerprint
from common.settings import CameraSettings
from edge.cameras import Cameras
from edge.daemon import EdgeDaemon
from edge.store import accounts, members
from edge.store.cameras import save_camera
from edge.trust import invitations
from edge.trust.certificates import Authority
from tandem.commands.site import app
from tests.support.brokers import wait_until
from tests.support.browser import chromium, open_page
from tests.support.systems import turning

CODES = st.builds(
    JoinCode,
    st.binary(min_size=16, max_size=16),
    st.binary(min_size=16, max_size=16),
    st.integers(1, 65535),
    st.lists(st.ip_addresses(v=4).map(str), min_size=1, max_size=4).map(tuple),
)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@given(CODES, st.data())
def test_a_code_survives_a_mail_program_and_a_damaged_one_is_named(code, data):
    text = str(code)
    assert re.fullmatch("[a-z2-7]+", text)
    assert JoinCode.read(f" {text[:40].upper()}\r\n{text[40:]} ") == code
    at = data.draw(st.integers(0, len(text) - 2))
    wrong = data.draw(st.sampled_from("ab1é").filter(lambda letter: letter != text[at]))
    for damaged in text[:at], text[:at] + wrong + text[at + 1 :]:
        with pytest.raises(TandemError, match="not a whole join code"):
            JoinCode.read(damaged)


def test_the_commands_take_a_camera_from_a_code_to_the_broker_and_out_again(site, tmp_path):
    line = run("site", "invite", site.file, "Front gate")
    [code] = re.fullmatch(r"sudo \./install\.sh camera --join (\w+)\n", line).groups()
    with pytest.raises(TandemError, match="cannot write"):
        run("join", code, tmp_path / "no such folder/login.json")
    with pytest.raises(TandemError, match="for a camera, not a worker"):
        run("join", code, tmp_path / "login.json", "--role", "worker")
    assert run("join", code, tmp_path / "login.json") == "Front gate\n"
    with pytest.raises(TandemError, match="has been used"):
        run("join", code, tmp_path / "login.json")
    assert [stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()] == [0o600]

    file = tmp_path / "camera.toml"
    file.write_text('name = "Front gate"\nsource = "usb:0"\nbroker.login = "login.json"')
    broker = CameraSettings.read(file).broker
    stored = b"".join(each.read_bytes() for each in site.file.parent.glob("tandem.db*"))
    assert broker.password.get_secret_value().encode() not in stored
    with pytest.raises(TandemError, match="login of 'Front gate', not 'front gate'"):
        Link(broker, camera="front gate")
    with Link(broker, camera="Front gate") as link:
        wait_until(lambda: link.connected)
        assert "camera\tFront gate\n" in run("site", "members", site.file)
        run("site", "remove", site.file, "Front gate")
        wait_until(lambda: not link.connected)


def test_a_code_ends_when_it_is_replaced_withdrawn_or_old(site, monkeypatch):
    replaced, withdrawn, old = site.code("a"), site.code("b"), site.code("c")
    site.code("a")
    members.remove_member(site.store, "camera", "b")
    for code in replaced, withdrawn:
        with pytest.raises(TandemError, match="make a new one"):
            joining.join(code, "camera")
    now_s = members.time.time()
    for step_s in members.INVITATION_S + 1, -2 * members.INVITATION_S:
        monkeypatch.setattr(members.time, "time", lambda step_s=step_s: now_s + step_s)
        with pytest.raises(TandemError, match="expired"):
            members.redeem(site.store, old.secret.hex(), "camera", "hash")


def test_of_many_who_race_with_one_code_one_wins(store):
    members.add_invitation(store, "camera", "gate", "secret")
    start = threading.Barrier(4)

    def race(password_hash):
        start.wait()
        with suppress(TandemError):
            return members.redeem(store, "secret", "camera", password_hash) and password_hash

    with ThreadPoolExecutor(start.parties) as pool:
        winners = list(filter(None, pool.map(race, "abcd")))
    assert [member.password_hash for member in members.members(store)] == winners


def test_the_number_of_members_is_limited(store, monkeypatch):
    monkeypatch.setattr(members, "MAX_OF_A_ROLE", 2)
    for name in "a", "b", "a":
        members.add_invitation(store, "camera", name, name)
    members.redeem(store, "a", "camera", "hash")
    with pytest.raises(TandemError, match="at most 2 cameras"):
        members.add_invitation(store, "camera", "c", "c")


def test_the_secret_goes_only_to_the_edge_that_made_the_code(site):
    code, other = site.code("careful"), Authority.create().public_pem
    for_another_site = dataclasses.replace(code, site=fingerprint(other))
    with pytest.raises(TandemError, match="not the edge that made this code"):
        joining.join(for_another_site, "camera")
    # Anyone can show that site's authority. Only its edge has a certificate signed by it.
    site.keys.authority.write_text(other)
    try:
        with pytest.raises(TandemError, match="not the edge that made this code"):
            joining.join(for_another_site, "camera")
    finally:
        site.keys.authority.write_text(site.authority.public_pem)
    first_is_dead = dataclasses.replace(code, addresses=("127.0.0.2", *code.addresses))
    assert joining.join(first_is_dead, "camera")[0] == "careful"


def test_adding_a_camera_warns_of_a_full_edge_and_of_a_name_in_use(site):
    def warnings(name, load, cameras):
        edge = EdgeStatus(detector="detr", provider="CPU", load=load)
        made = invitations.invite(site.dashboard, site.store, "camera", name, edge, cameras)
        return " ".join(made.warnings)

    assert warnings("new", 0.6, 3) == warnings("new", 0, 0) == ""
    assert "about 120%" in warnings("new", 0.6, 1)
    site.join("taken")
    assert "cuts that one off" in warnings("taken", 0, 1)


def test_forgetting_a_camera_takes_its_login(site):
    site.join("stolen")
    save_camera(site.store, "stolen", {})
    accounts.add_account(site.store, "robot", None)
    bearer = {"Authorization": f"Bearer {accounts.issue(site.store, 'robot', 'token')}"}
    forget = f"{site.address}/api/camera?name=stolen"
    link = Link(site.service("edge"))

    class Heartbeat(Part):
        def report(self, now_s):
            return {"detector": "none", "provider": "none"}

    with turning(EdgeDaemon(link, [Cameras(link, site.store), Heartbeat()])):
        wait_until(lambda: requests.delete(forget, headers=bearer, verify=site.keys.authority).ok)
    accounts.remove_account(site.store, "robot")
    assert "stolen" not in [member.name for member in members.members(site.store)]


def test_the_first_sign_in_is_shown_once_and_adds_a_camera_over_https(site, program):
    welcome = run("site", "welcome", site.file)
    assert site.address in welcome
    assert "Password" not in run("site", "welcome", site.file)
    with pytest.raises(requests.ConnectionError):
        requests.get(site.address.replace("https", "http"))
    assert requests.get(f"{site.address}/sign-in", verify=site.keys.authority).ok

    with (
        chromium(program) as browser,
        open_page(browser, site.address, ignore_https_errors=True) as page,
    ):
        page.get_by_label("Name").fill("admin")
        page.get_by_label("Password").fill(re.search("Password: (.+)", welcome)[1])
        page.keyboard.press("Enter")
        expect(page.get_by_text("No camera has joined yet")).to_be_visible()  # by WebSocket
        assert [cookie["secure"] for cookie in page.context.cookies()] == [True]

        page.get_by_role("navigation").get_by_text("Add camera").click()
        page.get_by_label("Name").fill("<b>入口 ")
        page.get_by_role("button", name="Make a code").click()
        code = page.locator(".join-command").inner_text().split()[-1]
        assert joining.join(JoinCode.read(code), "camera")[0] == "<b>入口"
        row = page.get_by_role("row").filter(has_text="<b>入口")
        page.on("dialog", lambda dialog: dialog.accept())
        row.get_by_role("button", name="Remove").click()
        expect(row).to_have_count(0)
    assert "<b>入口" not in [member.name for member in members.members(site.store)]
    assert accounts.roles(site.store) == {"admin": "admin"}
