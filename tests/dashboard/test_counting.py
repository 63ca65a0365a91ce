"""From a line drawn in Chromium to counts, events and an export, through the real daemons."""

import csv
import time
from datetime import UTC, datetime
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families

from common.messages.counting import Scene
from edge.store.cameras import save_camera
from edge.store.layouts import read_layout, read_order, revise_order
from edge.store.preferences import change_preferences
from edge.store.snapshots import snapshot_file
from tests.support.brokers import wait_until
from tests.support.browser import PHONE, open_page
from tests.support.reports import file_all, layout, minutes, passing, shape_id
from tests.support.systems import Observer

CAMERA = "<b>"


@pytest.fixture(scope="module")
def names():
    return [CAMERA]


@pytest.fixture(autouse=True)
def nothing_drawn(system):
    wait_until(lambda: system.put("/api/camera/layout", {}, name=CAMERA).ok)


def link(system, path, **query):
    return f"{system.dashboard.link}&{urlencode({'next': f'{path}?{urlencode(query)}'})}"


def places(page):
    """Turns fractions of the live picture into the page's pixels."""
    expect(page.locator("canvas[data-frame]")).to_be_visible()
    page.locator(".board").scroll_into_view_if_needed()
    box = page.locator(".board").bounding_box()
    return lambda x, y: (box["x"] + x * box["width"], box["y"] + y * box["height"])


def save(page):
    """Again if need be: on a loaded machine the edge can seem silent, and the change is refused."""
    state = page.locator(".layout-page .badge[role=status]")
    button = page.get_by_role("button", name="Save")
    wait_until(lambda: button.dispatch_event("click") or state.inner_text() == "Applied", 120)


def near(*points):
    return tuple(pytest.approx(point, abs=0.01) for point in points)


def test_a_line_drawn_with_the_mouse_counts_and_is_exported(system, browser):
    with open_page(browser, link(system, "/camera", name=CAMERA)) as page:
        page.get_by_role("link", name="Draw lines and zones").click()
        page.get_by_role("button", name="Add a line").click()
        at = places(page)
        page.mouse.move(*at(0.5, 0.9))
        page.mouse.down()
        page.mouse.move(*at(0.5, 0.2), steps=2)
        page.mouse.up()
        page.get_by_label("Name of the line").fill("=1+1")
        save(page)
        (line,) = read_layout(system.store, CAMERA).lines
        assert (line.start, line.end) == near((0.5, 0.9), (0.5, 0.2))

        shape = shape_id(system.store, "=1+1", CAMERA)
        wait_until(lambda: system.get("/api/events", shape=shape).json()["items"], 120)
        page.goto(link(system, "/events", shape=shape))
        page.get_by_role("button").filter(has_text="=1+1: ").first.click()
        expect(page.get_by_role("dialog")).to_contain_text("Camera<b>")
        page.keyboard.press("Escape")

        page.goto(link(system, "/counts", camera=CAMERA))
        page.get_by_role("button", name="7 days").click()
        expect(page.get_by_role("heading", name="=1+1")).to_be_visible()
        with page.expect_download() as download:
            page.get_by_role("link", name="Export CSV").click()
        with download.value.path().open(encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file))
    assert {(row["camera"], row["line"], row["class"]) for row in rows} == {
        ("<b>", "'=1+1", "person")
    }
    assert (rows[0]["count"], rows[0]["mark"]) == ("", "missing")
    assert sum(int(row["count"] or 0) for row in rows) > 0

    def crossings():
        families = text_string_to_metric_families(system.get("/metrics").text)
        return [
            (sample.labels["camera"], sample.labels["line"])
            for family in families
            for sample in family.samples
            if sample.name == "tandem_counting_crossings_today"
        ]

    assert ("<b>", "=1+1") in wait_until(crossings)


def test_a_finger_draws_a_zone_and_moves_a_corner(system, browser):
    phone = {"viewport": PHONE, "has_touch": True, "is_mobile": True}
    with open_page(browser, link(system, "/layout", name=CAMERA), **phone) as page:
        page.get_by_role("button", name="Add a zone").tap()
        at = places(page)
        for corner in (0.1, 0.3), (0.9, 0.3), (0.9, 0.9), (0.1, 0.9), (0.1, 0.3):
            page.touchscreen.tap(*at(*corner))
        screen = page.context.new_cdp_session(page)
        for kind, points in ("Start", [(0.9, 0.3)]), ("Move", [(0.7, 0.1)]), ("End", []):
            touches = [dict(zip("xy", at(*point), strict=True)) for point in points]
            screen.send(
                "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": touches}
            )
        page.get_by_label("Name of the zone").fill("a/# 入口")
        save(page)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        page.get_by_role("link", name="Back to the camera").click()
        expect(page.get_by_role("row", name="a/# 入口 1 inside now")).to_be_visible()
    (zone,) = read_layout(system.store, CAMERA).zones
    assert zone.corners == near((0.1, 0.3), (0.7, 0.1), (0.9, 0.9), (0.1, 0.9))


def test_the_keyboard_draws_and_a_refusal_keeps_the_drawing(system, browser):
    with open_page(browser, link(system, "/layout", name=CAMERA)) as page:
        for keys in ["Shift+ArrowUp", "Tab", "ArrowRight"], []:
            page.get_by_role("button", name="Add a line").press("Enter")
            for key in "Enter", *keys:
                page.keyboard.press(key)
        page.get_by_label("Name of the line").last.fill("Line 1")
        page.get_by_role("button", name="Save").press("Enter")
        expect(page.locator(".notice.bad[role=alert]:visible")).to_contain_text("named 'Line 1'")
        page.get_by_role("button", name="Remove").last.press("Enter")
        expect(page.locator(".layout-page :focus")).to_have_count(1)
        save(page)
    (line,) = read_layout(system.store, CAMERA).lines
    assert (line.start, line.end) == ((0.25, 0.45), (0.755, 0.5))


def test_a_shifted_view_is_confirmed_and_an_outdated_drawing_refused(system, browser):
    save_camera(system.store, "=1+1", {})
    scene = Scene(camera="=1+1", session="s", view_shift="bump", withheld=True)
    with Observer(system.broker) as camera, open_page(browser, link(system, "/")) as page:
        page.on("dialog", lambda dialog: dialog.accept())
        alert = page.get_by_role("alert").filter(has_text="The view of =1+1 has shifted")

        def is_confirmed():
            camera.publish(scene)
            alert.get_by_role("button").evaluate_all("(all) => all[0]?.click()")
            return read_order(system.store, "=1+1").confirmed_shift == "bump"

        wait_until(is_confirmed)
    assert system.put("/api/camera/layout", {}, name="=1+1", version=0).status_code == 409


def test_pages_show_gaps_and_a_repeated_hour_in_the_sites_time(system, browser):
    """Berlin's clocks go back at 01:00 UTC. The browser is on the other side of the world."""
    revise_order(system.store, "gate", layout=layout(["<b>"]))
    facts = [*passing(1, 5, line="<b>"), *passing(2, 3605, line="<b>"), *minutes(0, 4500)]
    file_all(system.store, facts, datetime(2025, 10, 26, tzinfo=UTC).timestamp())
    change_preferences(system.store, {"time_zone": "Europe/Berlin"})
    query = {"shape": shape_id(system.store, "<b>"), "last_day": "2025-10-26"}
    elsewhere = {"timezone_id": "Pacific/Auckland", "locale": "en-US"}
    with open_page(browser, link(system, "/counts", **query), **elsewhere) as page:
        expect(page.locator(".rows tbody tr")).to_have_count(25)
        gap = "01:00 " + "\N{EN DASH} " * 3 + "Missing"
        for row in gap, "02:00 GMT+2 1 0 1 Good", "02:00 GMT+1 1 0 1 Degraded":
            expect(page.get_by_role("row", name=row, exact=True)).to_be_visible()
        expect(page.locator(".marks.under i.missing")).to_have_count(23)
        page.get_by_role("link", name="Printable report").click()
        expect(page.get_by_role("heading", name="Counts at <b>")).to_be_visible()
        expect(page.locator(".quarters tbody tr")).to_have_count(100)
        expect(page.get_by_role("row", name="Oct 26, 02:00 GMT+2 to 02:00 GMT+1")).to_be_visible()
        page.emulate_media(media="print")
        expect(page.get_by_role("button", name="Print")).to_be_hidden()


def test_pictures_are_erased_and_count_only_is_offered(system, browser):
    def events():
        return system.get("/api/events", camera=CAMERA, limit=500).json()["items"]

    folder = system.dashboard.settings.data_folder
    event = wait_until(lambda: [event for event in events() if event["snapshot"]])[0]
    assert system.get(event["snapshot"]["path"]).content.startswith(b"\xff\xd8")
    with open_page(browser, link(system, "/settings")) as page:
        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_label("Time zone").select_option("UTC")
        page.get_by_role("button", name="Save the time zone").click()
        expect(page.get_by_text("Saved.")).to_be_visible()
        for label, ahead_s in ("From", -3600), ("Until", 120):
            moment = datetime.fromtimestamp(time.time() + ahead_s, UTC)
            page.get_by_label(label, exact=True).fill(f"{moment:%Y-%m-%dT%H:%M}")
        page.get_by_role("button", name="Erase").click()
        expect(page.get_by_text("Erased", exact=True)).to_be_visible()
        assert not snapshot_file(folder, event["id"]).exists()
        assert event["id"] in [kept["id"] for kept in events()]

        page.get_by_role("link", name="Overview").click()
        page.get_by_role("button", name="Count only").click()
        expect(page.get_by_text("Keep pictures?")).to_be_hidden()
    assert system.get("/api/preferences").json()["count_only"]
    wait_until(lambda: not list(folder.rglob("*.jpg")))
