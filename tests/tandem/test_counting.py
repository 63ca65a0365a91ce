"""Counting from a camera through Mosquitto into the edge's store."""

import math
import time

import pytest
from sqlalchemy import func, select

from common.controls import Controls
from common.layout import Layout, Line, Region
from common.messages.counting import Crossing, Report, Scene, Snapshot
from common.messages.detection import Keyframe
from common.messages.layouts import ChangeLayout
from common.messages.summaries import Moment
from common.messages.viewing import Preview, Watch
from common.pictures import decode_picture
from common.settings import CameraSettings, EdgeSettings
from edge.counting import ledger
from edge.store.database import open_store
from edge.store.events import PassageRow, Search, find_events
from edge.store.reports import store_report
from edge.store.snapshots import snapshot_file
from tandem.camera import open_camera
from tandem.edge import open_edge
from tests.support.brokers import Mosquitto, wait_until
from tests.support.clips import write_walker_clip
from tests.support.graphs import write_blob_detector
from tests.support.systems import Observer, daemon_process, turning

NAME = "入口"
PICTURES = Keyframe, Preview, Snapshot, Moment
DOOR = Line(name="door", start=(0.5, 1), end=(0.5, 0))


@pytest.fixture
def site(program, tmp_path):
    write_walker_clip(tmp_path / "walker.mp4", fps=30)
    with (
        Mosquitto(program, tmp_path) as broker,
        Observer(broker.settings, Report, Scene, *PICTURES) as observer,
    ):
        detector = str(write_blob_detector(tmp_path / "blob.onnx"))
        settings = EdgeSettings(
            broker=broker.settings, data_folder=tmp_path, detector=detector, detector_threads=1
        )
        with turning(open_edge(settings)):
            store = open_store(settings)
            yield broker, observer, store
            store.dispose()


def draw(observer, layout):
    def is_in_force():
        observer.publish(ChangeLayout(camera=NAME, layout=layout))
        return observer.next(Scene).layout_version > before

    before = observer.next(Scene, lambda scene: not scene.withheld).layout_version
    wait_until(is_in_force)


def test_crossings_are_stored_once_though_receipts_are_lost_and_the_camera_is_killed(
    site, tmp_path, monkeypatch
):
    broker, observer, store = site
    settings = {
        "name": NAME,
        "source": str(tmp_path / "walker.mp4"),
        "broker": {"port": broker.settings.port},
        "controls": {"policy": "interval:10"},
    }
    reported = {}

    def crossings():
        for report in observer.heard(Report):
            entries = (entry for entry in report.entries if isinstance(entry.fact, Crossing))
            reported.update({(report.session, entry.number): entry.fact for entry in entries})
        return len(reported)

    def stored():
        with store.connect() as connection:
            return connection.scalar(select(func.count()).select_from(PassageRow))

    def failing_store(store, report, offset_s):
        """It stores one more crossing and then none, and gives no receipt until the restart."""
        if report.sent_s > restarted_s:
            return store_report(store, report, offset_s)
        if stored() <= confirmed:
            store_report(store, report, offset_s)
        raise OSError("the edge stopped before its receipt")

    with daemon_process("camera", tmp_path / "c.toml", settings):
        draw(observer, Layout(lines=[DOOR]))
        wait_until(lambda: stored() and list(snapshot_file(tmp_path, 1).parent.glob("*.jpg")))
        confirmed, restarted_s = stored(), math.inf
        monkeypatch.setattr(ledger, "store_report", failing_store)
        wait_until(lambda: confirmed < stored() < crossings())
    restarted_s = time.monotonic()
    assert stored() < crossings()

    killed = observer.heard(Report)[-1].session
    with daemon_process("camera", tmp_path / "c.toml", settings) as camera:
        observer.expect(Scene, lambda scene: scene.session != killed and scene.objects)
        camera.terminate()
        assert camera.wait() == 0
    wait_until(lambda: crossings() == stored())
    events = find_events(store, Search(), None, 100)
    assert len(events) >= 2
    assert {event.label for event in events} == {"person"}
    ways = [crossed.direction for event in events for crossed in event.crossings]
    assert sorted(ways) == sorted(fact.direction for fact in reported.values())
    assert set(ways) == {"forward", "backward"}


def test_every_kind_of_picture_is_blanked_before_it_leaves_the_camera(site, tmp_path):
    broker, observer, _ = site
    settings = CameraSettings(
        broker=broker.settings,
        name=NAME,
        source=str(tmp_path / "walker.mp4"),
        controls=Controls(policy="interval:10"),
    )
    # A band just over the walker's head, which a snapshot's surroundings would show.
    band = Region(name="band", corners=((0, 0), (1, 0), (1, 0.32), (0, 0.32)))

    def brightness_at_the_top():
        for kind in PICTURES:
            observer.heard(kind).clear()
        with turning(open_camera(settings)):
            wait_until(
                lambda: observer.publish(Watch(camera=NAME)) and all(map(observer.heard, PICTURES))
            )
            tails = [message.tail for kind in PICTURES for message in observer.heard(kind)]
            if not observer.heard(Scene)[-1].layout_version:
                draw(observer, Layout(privacy_masks=[band]))
        return [decode_picture(tail)[:8].max() for tail in tails]

    assert min(brightness_at_the_top()) > 80
    assert max(brightness_at_the_top()) < 20
