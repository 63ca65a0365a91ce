"""Three cameras on one yard, with the edge and the dashboard, from forming a group to playback."""

import io
import time
from contextlib import ExitStack
from types import SimpleNamespace

import av
import pytest
import requests
from playwright.sync_api import expect

from common.controls import Controls
from common.messages.detection import Keyframe
from common.messages.summaries import Looks, Moment, PacerStatus
from common.messages.viewing import Preview, Watch
from common.pacing import Pace
from common.settings import CameraSettings, EdgeSettings
from edge.store.database import open_store
from edge.store.preferences import change_preferences
from tandem.camera import open_camera
from tandem.edge import open_edge
from tests.support.brokers import Mosquitto, wait_until
from tests.support.browser import PHONE, Dashboard, chromium, open_page
from tests.support.clips import write_walker_clip
from tests.support.graphs import write_blob_detector
from tests.support.systems import Observer, turning

NAMES = ["<b>", "a/#", "入口"]
GROUP = {"name": "=1+1 <i>", "cameras": NAMES}
PLAYED = "(video) => video.videoWidth > 0 && video.played.length > 0 && video.played.end(0) > 0.2"


@pytest.fixture(scope="module")
def yard(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("yard")
    clip, detector = folder / "walker.mp4", folder / "blob.onnx"
    write_walker_clip(clip, fps=15, size=(160, 120))
    write_blob_detector(detector)
    with ExitStack() as stack:
        broker = stack.enter_context(Mosquitto(program, folder)).settings
        running = {name: stack.enter_context(ExitStack()) for name in ["edge", *NAMES]}
        edge = EdgeSettings(
            broker=broker, data_folder=folder, detector=str(detector), detector_threads=1
        )
        shared = {"broker": broker, "source": str(clip), "state_folder": folder / "state"}

        def start(name):
            running[name].close()
            camera = CameraSettings(name=name, controls=Controls(policy="interval:15"), **shared)
            opened = open_edge(edge) if name == "edge" else open_camera(camera)
            running[name].enter_context(turning(opened))

        for name in running:
            start(name)
        store = open_store(edge)
        stack.callback(store.dispose)
        change_preferences(store, {"time_zone": "Asia/Kathmandu", "least_free_bytes": 10**8})
        dashboard = stack.enter_context(Dashboard(broker, folder).running())
        http = stack.enter_context(requests.Session())
        http.headers["X-Requested-With"] = "test"
        http.get(dashboard.link)

        def call(method, path, body=None, headers=None, **query):
            address = dashboard.address + path
            return http.request(method, address, json=body, params=query, headers=headers)

        def pacing():
            return call("GET", "/api/pacing").json()

        def regroup(**fields):
            """Wait until every camera is in `GROUP`, with these fields."""
            wait_until(lambda: call("GET", "/api/edge").json()["status"])
            for group in pacing()["groups"]:
                assert call("DELETE", "/api/group", name=group["name"]).ok
            assert call("POST", "/api/groups", GROUP | fields).ok
            wait_until(lambda: all(camera["joined"] for camera in pacing()["cameras"]))

        wait_until(lambda: sum(camera["joined"] for camera in pacing()["cameras"]) == len(NAMES))
        yield SimpleNamespace(
            broker=broker,
            link=dashboard.link,
            call=call,
            pacing=pacing,
            regroup=regroup,
            start=start,
            stop=lambda name: running[name].close(),
        )


def agree(observer, cameras):
    """Wait for news that one of `cameras` is slow and the rest are fast."""
    observer.heard(PacerStatus).clear()
    wanted = sorted([Pace.SLOW] + [Pace.FAST] * (len(cameras) - 1))

    def agreed():
        latest = {status.camera: status for status in observer.heard(PacerStatus)}
        return sorted(latest[name].pace for name in cameras if name in latest) == wanted and latest

    return wait_until(agreed)


def test_a_group_is_formed_and_its_summary_played_and_downloaded_in_chromium(yard, program):
    address = f"{yard.link}&next=/summaries"
    with chromium(program) as browser, open_page(browser, address, viewport=PHONE) as page:
        expect(page.get_by_text("No summary yet")).to_be_visible()
        page.get_by_role("button", name="New group").press("Enter")
        page.keyboard.type(GROUP["name"])
        page.keyboard.press("Enter")
        expect(page.get_by_text("Choose at least one camera.")).to_be_visible()
        for name in NAMES:
            page.get_by_role("checkbox", name=name, exact=True).press("Space")
        page.get_by_role("button", name="Save").press("Enter")
        expect(page.get_by_role("heading", name=GROUP["name"])).to_be_visible()
        expect(page.locator(".lane", has_text="Main view")).to_have_count(1)
        expect(page.locator(".lane", has_text="Fast pace")).to_have_count(2)

        wait_until(lambda: yard.pacing()["archive"]["stored"] > 8)
        page.get_by_label("Cameras", exact=True).select_option(label=f"{GROUP['name']} (group)")
        page.get_by_label("From").fill("2020-01-01T05:45")
        page.get_by_label("Until").fill("2200-01-01T05:45")
        page.get_by_role("button", name="Summarise").click()
        storyboard = page.get_by_role("toolbar", name="Storyboard")
        storyboard.get_by_role("button").first.press("Enter", timeout=120_000)
        wait_until(lambda: page.locator("video").evaluate(PLAYED))
        wait_until(lambda: storyboard.locator("img").first.evaluate("(img) => img.naturalWidth"))
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

        (summary,) = yard.call("GET", "/api/summaries").json()["items"]
        assert (summary["group_name"], summary["from_s"]) == (GROUP["name"], 1577836800)
        with page.expect_download() as download:
            page.get_by_role("link", name="Download").click()
        with av.open(io.BytesIO(download.value.path().read_bytes())) as video:
            assert video.duration / av.time_base == pytest.approx(summary["length_s"], abs=0.2)

    path = f"/api/summaries/{summary['token']}"
    part = yard.call("GET", f"{path}/video", headers={"Range": "bytes=4-7"})
    assert (part.content, part.headers["Cache-Control"]) == (b"ftyp", "no-store")
    assert yard.call("GET", f"{path}/stills/-1").status_code == 404
    now_s = time.time()
    lanes = yard.call("GET", "/api/timeline", from_s=now_s - 5400, until_s=now_s, bins=2).json()
    assert sum(old for old, _ in lanes["cameras"].values()) == 0
    assert sum(new for _, new in lanes["cameras"].values()) > 8
    assert "tandem_summaries_pictures_total " in yard.call("GET", "/metrics").text


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("POST", "/api/groups", {"name": "x", "cameras": ["gate"]}, 400, "no camera named 'gate'"),
        ("POST", "/api/groups", {"name": "x", "cameras": []}, 400, "cameras"),
        ("POST", "/api/groups", GROUP | {"slow_share": 0.9}, 400, "add up to more"),
        ("PUT", "/api/group?name=x", GROUP, 404, "no group named 'x'"),
        ("POST", "/api/summaries", {"from_s": 9, "until_s": 1}, 400, "end after it starts"),
        ("POST", "/api/summaries", {"from_s": 1, "until_s": 9, "cameras": ["x"]}, 400, "'x'"),
        ("GET", f"/api/summaries/{'0' * 32}/video", None, 404, "no such summary"),
        ("GET", "/api/timeline?from_s=5&until_s=5", None, 400, "at least a second"),
    ],
)
def test_bad_requests_are_told_the_cause(yard, method, path, body, status, cause):
    answer = yard.call(method, path, body)
    assert answer.status_code == status
    assert cause in answer.json()["error"]


def test_in_fast_forward_only_frames_that_were_looked_at_are_tracked_or_sent(yard):
    yard.regroup(coordination="mffnet-dqn", mode="fast-forward")
    name = NAMES[0]
    assert yard.call("PATCH", "/api/camera/controls", {"policy": "ada"}, name=name).ok
    with Observer(yard.broker, Looks, Keyframe, Moment, Preview) as observer:

        def heard(kind):
            return [message for message in observer.heard(kind) if message.camera == name]

        def looked_at():
            return [look.frame for looks in heard(Looks) for look in looks.buffer.looks]

        def sent():
            """Of each kind, the frames from the first look that was heard of until the last."""
            observer.publish(Watch(camera=name))
            looks = looked_at() or [0]
            return [
                {each.frame for each in heard(kind) if looks[0] <= each.frame <= looks[-1]}
                for kind in (Keyframe, Moment, Preview)
            ]

        wait_until(lambda: all(sent()) and len(looked_at()) > 2)
        frames, looks = set().union(*sent()), looked_at()
    assert frames <= set(looks)
    assert len(looks) < (looks[-1] - looks[0]) / 2


def test_dmvf_goes_on_without_the_edge_and_without_a_neighbour(yard):
    yard.regroup(coordination="dmvf", links=[NAMES[:2], NAMES[1:]])
    yard.stop("edge")
    yard.start(NAMES[0])  # which has only its own memory of the group
    with Observer(yard.broker, PacerStatus) as observer:
        before = agree(observer, NAMES)[NAMES[1]]
        yard.stop(NAMES[2])
        observer.next(
            PacerStatus, lambda it: it.camera == NAMES[1] and it.timeouts > before.timeouts
        )
        agree(observer, NAMES[:2])

        assert any(status.held for status in observer.heard(PacerStatus))
        yard.start("edge")
        observer.next(PacerStatus, lambda it: it.camera == NAMES[0] and it.pictures and not it.held)
    yard.start(NAMES[2])
