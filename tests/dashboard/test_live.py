"""The real daemons, seen through Chromium and the API."""

import json
import logging
from contextlib import contextmanager
from urllib.parse import urlencode

import pytest
import websocket
from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families

from common.controls import Controls
from common.messages.status import CameraStatus
from common.messages.viewing import Watch
from common.settings import CameraSettings
from edge.store import accounts
from edge.store.cameras import save_camera
from edge.store.database import migrate, open_store
from tandem.camera import open_camera
from tests.support.brokers import Mosquitto, wait_until
from tests.support.browser import PHONE, Dashboard, open_page
from tests.support.streams import MjpegCamera
from tests.support.systems import Observer, turning

# How many of a canvas's pixels are near a colour.
COUNT_PIXELS = """(canvas, wanted) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  let count = 0;
  for (let at = 0; at < data.length; at += 4) {
    count += wanted.every((part, channel) => Math.abs(data[at + channel] - part) < 6);
  }
  return count;
}"""
TRACKED, DETECTED = [0x2D, 0xD4, 0xBF], [0xFB, 0xB0, 0x40]


def camera_link(system, name):
    path = f"/camera?{urlencode({'name': name})}"
    return f"{system.dashboard.link}&{urlencode({'next': path})}"


def wait_for_frames(canvas, count=3):
    seen = set()
    wait_until(lambda: seen.add(canvas.get_attribute("data-frame")) or len(seen - {None}) >= count)


def samples(system, name):
    families = text_string_to_metric_families(system.get("/metrics").text)
    found = [sample for family in families for sample in family.samples if sample.name == name]
    return {next(iter(sample.labels.values()), ""): sample.value for sample in found}


def test_empty_silent_and_offline_states(program, browser, tmp_path):
    with Mosquitto(program, tmp_path) as broker:
        dashboard = Dashboard(broker.settings, tmp_path)
        store = open_store(dashboard.settings)
        migrate(store)
        with open_page(browser, "about:blank") as page:
            with dashboard.running():
                page.goto(dashboard.link)
                expect(page.get_by_text("No camera has joined yet")).to_be_visible()
                expect(page.get_by_text("The edge is silent")).to_be_visible()
                save_camera(store, "gate", {"alpha": 9})
                page.get_by_role("link", name="gate").click()
                expect(page.locator(".side .badge").first).to_have_text("Pending")
                expect(page.get_by_text("The camera is silent")).to_be_visible()
                page.get_by_role("button", name="Frugal").click()
                expect(page.get_by_text("nothing was changed")).to_be_visible()
                expect(page.get_by_label("Alpha")).to_have_attribute("aria-valuetext", "9")
            expect(page.locator("#offline")).to_be_visible()
            with dashboard.running():
                expect(page.locator("#offline")).to_be_hidden()
        store.dispose()


def test_cameras_are_listed_and_measured_and_send_no_pictures_unwatched(system):
    with Observer(system.broker, Watch) as observer:
        for _ in range(4):
            observer.next(CameraStatus, lambda status: status.camera == "入口")
        assert not observer.heard(Watch)
    cameras = system.get("/api/cameras").json()
    assert [camera["name"] for camera in cameras] == system.names
    assert all(camera["frames"] > camera["keyframes"] > 0 for camera in cameras)
    assert samples(system, "tandem_camera_up") == dict.fromkeys(system.names, 1)
    assert samples(system, "tandem_camera_frames_total")["a/#"] >= cameras[2]["frames"]
    history = system.get("/api/camera/history", name="a/#").json()
    assert history["uplink_bytes_per_s"][0] is None
    assert any(history["uplink_bytes_per_s"])
    assert system.get("/api/camera", name="nobody").status_code == 404


def test_sign_in_and_out_with_the_keyboard(system, browser):
    accounts.add_account(system.store, "<i>ada", "correct horse")
    with open_page(browser, f"{system.dashboard.address}/account") as page:
        page.get_by_label("Name").fill("<i>ada")
        page.get_by_label("Password").fill("wrong horse")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("The name or the password is wrong.")
        page.get_by_label("Password").fill("correct horse")
        page.keyboard.press("Enter")
        expect(page.get_by_text("Signed in as <i>ada")).to_be_visible()

        page.get_by_label("What it is for").fill("<b>")
        page.keyboard.press("Enter")
        expect(page.get_by_role("cell", name="<b>")).to_be_visible()
        secret = page.locator(".notice code").inner_text()
        assert accounts.find_credential(system.store, "token", secret).label == "<b>"

        other_tab = page.context.new_page()
        other_tab.goto(system.dashboard.address)
        wait_for_frames(other_tab.get_by_label("Live picture of <b>"), 1)
        page.get_by_role("button", name="Sign out").press("Enter")
        for tab in page, other_tab:
            expect(tab.get_by_role("heading", name="Sign in")).to_be_visible()


def test_names_stay_text_and_frames_are_live_on_a_phone(system, browser):
    with open_page(browser, system.dashboard.link, viewport=PHONE) as page:
        expect(page.locator(".tile h2")).to_have_text(system.names)
        for name in system.names:
            picture = page.get_by_label(f"Live picture of {name}")
            picture.scroll_into_view_if_needed()
            wait_for_frames(picture)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

        page.get_by_role("link", name="<b>").click()
        for name in system.names[:2]:
            expect(page.get_by_role("heading", level=1)).to_have_text(name)
            assert page.title() == f"{name} · Tandem"
            expect(page.get_by_label("Alpha")).to_be_visible()
            assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
            page.get_by_role("link", name="Next camera").click()


def test_the_camera_page_draws_boxes_and_its_controls_reach_the_camera(system, browser):
    with (
        Observer(system.broker) as observer,
        open_page(browser, camera_link(system, "a/#")) as page,
    ):

        def in_force(**wanted):
            observer.expect(
                CameraStatus,
                lambda status: (
                    status.camera == "a/#" and wanted.items() <= dict(status.controls).items()
                ),
            )
            expect(page.locator(".side .badge").first).to_have_text("Applied")

        tracked, detected = page.get_by_label("Live picture"), page.get_by_label("Last detected")
        wait_until(lambda: tracked.evaluate(COUNT_PIXELS, TRACKED) > 100)
        wait_until(lambda: detected.evaluate(COUNT_PIXELS, DETECTED) > 100)
        expect(page.get_by_role("group", name="Uplink").locator("b")).to_contain_text("B/s")

        page.get_by_label("Alpha").press("End")
        in_force(alpha=50)
        page.get_by_role("button", name="Accurate").click()
        in_force(alpha=1, beta=1)
        expect(page.get_by_label("Alpha")).to_have_attribute("aria-valuetext", "1")

        page.get_by_label("Classes").fill("Person, <cat>")
        page.keyboard.press("Enter")
        expect(page.locator("form [role=alert]:visible")).to_contain_text("unknown class '<cat>'")
        page.get_by_label("Classes").fill("Person, cat,")
        page.get_by_label("Most keyframes a second").fill("1.5")
        page.keyboard.press("Enter")
        in_force(classes=("person", "cat"), max_keyframes_per_s=1.5, alpha=1, policy="interval:5")
        expect(page.get_by_label("Classes")).to_have_value("person, cat")


def test_a_frozen_viewer_is_sent_one_picture_and_holds_up_nobody(system, browser):
    accounts.add_account(system.store, "frozen", None)
    with pytest.raises(websocket.WebSocketBadStatusException, match="401"):
        system.dashboard.raw_socket("made up")

    token = accounts.issue(system.store, "frozen", "token")
    with open_page(browser, camera_link(system, "=1+1")) as page:
        wait_for_frames(picture := page.get_by_label("Live picture"), 1)
        frozen = system.dashboard.raw_socket(token)
        frozen.send("42" + json.dumps(["subscribe", ["preview/=1+1"]]))
        wait_for_frames(picture, 8)
        # Packets keep their order, so all that was queued comes before the fleet's.
        frozen.send("42" + json.dumps(["subscribe", ["fleet"]]))
        pictures = 0
        while '"fleet"' not in str(packet := frozen.recv()):
            pictures += isinstance(packet, bytes)
        frozen.shutdown()
        assert pictures == 1
    assert samples(system, "tandem_dashboard_dropped_total")["slow browser"] > 0


@contextmanager
def spare_camera(system, source):
    controls = Controls(policy="interval:5")
    settings = CameraSettings(broker=system.broker, name="spare", source=source, controls=controls)
    with turning(open_camera(settings)):
        wait_until(lambda: system.get("/api/camera", name="spare").json().get("frames"))
        yield


def test_a_source_is_changed_without_showing_its_password_and_the_camera_forgotten(
    system, browser, caplog
):
    caplog.set_level(logging.DEBUG)
    with (
        MjpegCamera(fps=10) as old,
        MjpegCamera(fps=10, size=(200, 100), login="ada:s3cret") as new,
        open_page(browser, "about:blank") as page,
    ):
        panel = page.locator(".card", has_text="Source and rate")

        def change(address):
            page.get_by_label("New source").fill(address)
            panel.get_by_role("button", name="Change").click()

        with spare_camera(system, old.url):
            page.goto(camera_link(system, "spare"))
            change("~/holiday.mp4")
            expect(panel).to_contain_text("a file can be set only in the camera's own settings")
            change(f"http://ada:s3cret-wrong@{new.host}/video")
            expect(panel).to_contain_text("the user name or password was refused")
            expect(panel.get_by_role("status").first).to_have_text("Refused")
            expect(panel.locator("code")).to_have_text(old.url)

            page.get_by_label("Most frames a second").fill("7")
            change(f"http://ada:s3cret@{new.host}/video")
            expect(panel.locator("code")).to_have_text(new.url)
            expect(panel.get_by_role("status").first).to_have_text("Applied")
            status = system.get("/api/camera", name="spare").json()["status"]
            assert (status["source"]["fps"], status["source"]["edited"]) == (7, True)
            shown = [system.get(path).text for path in ("/api/cameras", "/metrics")]
            assert "s3cret" not in "".join([*shown, page.content(), caplog.text])
            expect(page.get_by_role("button", name="Forget")).to_be_hidden()

        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Forget").click()
        expect(page.locator(".tile h2")).to_have_text(system.names)
