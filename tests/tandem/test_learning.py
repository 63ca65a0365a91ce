"""Three camera processes, Mosquitto, the edge and the Learning page."""

from contextlib import ExitStack
from types import SimpleNamespace

import pytest
import requests
from playwright.sync_api import expect
from sqlalchemy.orm import Session

from common.layout import Layout, Line
from common.messages.learning import Invitation
from common.messages.status import CameraStatus
from common.settings import EdgeSettings
from common.settings.learning import LearningSettings
from edge.learning.federation import Federation
from edge.store.database import open_store
from edge.store.layouts import LayoutRow
from lab.learning import replayer
from tandem.edge import open_edge
from tests.support.brokers import Mosquitto, wait_until
from tests.support.browser import PHONE, Dashboard, chromium, open_page
from tests.support.clips import write_walker_clip
from tests.support.graphs import write_blob_detector
from tests.support.systems import Observer, daemon_process, turning

YARD, GATE, DOOMED = NAMES = "<b>", "a/# 入口", "=1+1"
PATIENCE_S = 200


@pytest.fixture
def system(program, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(replayer, "NICENESS", 0)
    # The live version stands in for the new one in the real replay, which so ends in a sure tie.
    replay = replayer.Replayer.__call__
    monkeypatch.setattr(replayer.Replayer, "__call__", lambda it, live, _: replay(it, live, live))
    clip = tmp_path / "walker.mp4"
    write_walker_clip(clip, size=(160, 120))
    with ExitStack() as stack:
        broker = stack.enter_context(Mosquitto(program, tmp_path)).settings
        shared = {"broker": {"port": broker.port}, "source": clip}
        cameras = {
            name: stack.enter_context(
                daemon_process(
                    "camera",
                    tmp_path / f"{number}.toml",
                    shared | {"name": name, "controls": {"alpha": 0.1, "beta": 0.1}},
                )
            )
            for number, name in enumerate(NAMES)
        }
        settings = EdgeSettings(
            broker=broker,
            data_folder=tmp_path,
            detector=str(write_blob_detector(tmp_path / "blob.onnx")),
            detector_threads=1,
            learning=LearningSettings(round_every_s=3600, footage=[clip], sample_clip=False),
        )
        edge = stack.enter_context(turning(open_edge(settings)))
        dashboard = stack.enter_context(Dashboard(broker, tmp_path).running())
        http = stack.enter_context(requests.Session())
        http.get(dashboard.link)
        http.headers["X-Requested-With"] = "tests"
        stack.callback((store := open_store(settings)).dispose)
        api = f"{dashboard.address}/api/learning"
        yield SimpleNamespace(
            cameras=cameras,
            dashboard=dashboard,
            store=store,
            federation=next(part for part in edge.parts if isinstance(part, Federation)),
            observer=stack.enter_context(Observer(broker, Invitation)),
            get=lambda path="": http.get(api + path).json(),
            post=lambda **order: http.post(api, json=order),
        )


def reported(system, field):
    return {each["name"]: (each["status"] or {}).get(field) for each in system.get()["cameras"]}


def await_versions(system, yard, gate):
    wanted = {YARD: yard, GATE: gate, DOOMED: None}
    wait_until(lambda: reported(system, "version") == wanted, PATIENCE_S)


def test_a_round_outlives_a_camera_and_the_operator_steers_what_came_of_it(system, program):
    observer = system.observer
    wait_until(lambda: reported(system, "ready") == dict.fromkeys(NAMES, True), PATIENCE_S)
    with Session(system.store) as session, session.begin():
        layout = Layout(lines=[Line(name="kerb", start=(0.5, 0), end=(0.5, 1))])
        session.add(LayoutRow(camera=GATE, shapes=layout.model_dump(mode="json")))
    before = observer.next(CameraStatus, lambda status: status.camera == YARD)

    system.federation._rested_s = 0
    observer.expect(Invitation, lambda invitation: invitation.camera == DOOMED)
    system.cameras[DOOMED].kill()

    await_versions(system, yard=2, gate=1)
    [round_] = system.get("/rounds")["items"]
    assert round_["cameras"] == {YARD: "averaged", GATE: "averaged", DOOMED: "absent"}
    assert set(round_["rewards"]) == set(NAMES)
    assert "walker.mp4" in system.get("/versions?limit=1")["items"][0]["scores"]
    after = observer.next(CameraStatus, lambda status: status.camera == YARD and status.objects)
    assert after.session == before.session

    assert system.post(action="pin", version=9).json() == {"error": "there is no version 9"}
    assert "give a camera" in system.post(action="accept", version=2).json()["error"]

    with chromium(program) as browser, open_page(browser, system.dashboard.link) as page:
        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("link", name="Learning").click()
        expect(page.get_by_text(f"2 averaged; {DOOMED}: absent")).to_be_visible()
        expect(page.get_by_role("group", name="Reward by round")).to_contain_text(YARD)

        page.get_by_role("button", name=f"Accept version 2 for {GATE}").press("Enter")
        await_versions(system, yard=2, gate=2)
        page.get_by_role("button", name="Pause").press("Enter")
        expect(page.get_by_role("button", name="Resume")).to_be_focused()
        page.get_by_role("button", name="Roll back to 1").click()
        await_versions(system, yard=1, gate=1)

        page.set_viewport_size(PHONE)
        page.get_by_role("button", name="Pin version 2").click()
        expect(page.get_by_text("2, pinned")).to_be_visible()
        await_versions(system, yard=2, gate=1)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
