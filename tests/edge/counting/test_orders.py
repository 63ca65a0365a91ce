"""The edge's parts on a real broker, with the test as the camera and the operator."""

import time
from types import SimpleNamespace

import pytest

from common.controls import Controls
from common.link import Link
from common.messages.counting import LayoutOrder, Receipt, Scene
from common.messages.layouts import ChangeLayout, ConfirmView
from common.messages.preferences import ChangePreferences
from common.messages.published import Counts, Event
from common.messages.status import CameraStatus, EdgeStatus
from common.settings import EdgeSettings
from edge.counting.methods import Methods
from edge.daemon import EdgeDaemon
from edge.store.cameras import save_camera
from edge.store.changes import changes_between
from edge.store.database import migrate, open_store
from edge.store.layouts import revise_order
from tandem.wiring import counting
from tests.support.brokers import Mosquitto, wait_until
from tests.support.reports import layout, passing, report
from tests.support.systems import Observer, turning

NAME = "a/#"


class QuietEdge(EdgeDaemon):
    def status(self, fields):
        return EdgeStatus(detector="none", provider="none")


@pytest.fixture(scope="module")
def system(program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("edge")
    with Mosquitto(program, folder) as broker:
        settings = EdgeSettings(broker=broker.settings, data_folder=folder)
        store = open_store(settings)
        migrate(store)
        save_camera(store, NAME, {})
        link = Link(broker.settings)
        with (
            turning(QuietEdge(link, counting.parts(settings, link, store))),
            Observer(broker.settings, LayoutOrder, Receipt, Event, Counts) as observer,
        ):

            def insist(messages, kind, condition=lambda _: True):
                """Repeat `messages`, as their senders would, until they are answered."""

                def answer():
                    for message in messages:
                        observer.publish(message)
                    return next(filter(condition, observer.heard(kind)), None)

                observer.heard(kind).clear()
                return wait_until(answer)

            yield SimpleNamespace(broker=broker, observer=observer, insist=insist)
        store.dispose()


def log(store):
    return [change.text for change in changes_between(store, NAME, 0, time.time() + 1, 0, 99)]


def test_orders_reach_the_camera_even_through_an_empty_broker(system):
    drawn, scene = layout(["入口"]), Scene(camera=NAME, session="s")
    system.insist([ChangeLayout(camera=NAME, layout=drawn)], LayoutOrder)
    system.insist([ConfirmView(camera=NAME, shift="x")], LayoutOrder, lambda it: it.confirmed_shift)
    only = ChangePreferences(changes={"count_only": True})
    system.insist([only, scene], LayoutOrder, lambda it: it.count_only)
    system.broker.stop()
    wait_until(lambda: not system.observer.connected)
    system.broker.start()
    assert system.insist([scene], LayoutOrder) == LayoutOrder(
        camera=NAME, version=3, layout=drawn, count_only=True, confirmed_shift="x"
    )


def test_a_report_is_confirmed_and_published(system):
    system.insist([ChangeLayout(camera=NAME, layout=layout(["入口"]))], LayoutOrder)
    sent = report(passing(1, 99.9, line="入口"), camera=NAME, sent_s=100)
    assert system.insist([sent], Receipt).through == 3
    ended = system.observer.expect(Event, lambda event: event.end_s)
    assert (ended.label, ended.crossings[0].line) == ("car", "入口")
    assert ended.crossings[0].at_s == pytest.approx(time.time(), abs=60)
    counts = system.observer.expect(Counts, lambda counts: counts.totals)
    assert (counts.mark, counts.lines, counts.totals[0].count) == ("degraded", ("入口",), 1)


def test_each_change_is_logged_once_across_restarts(store):
    def hear(methods, at_s, policy, detector, shift=None):
        for message in (
            CameraStatus(
                camera=NAME, session="s", controls=Controls(policy=policy, classes=["car"])
            ),
            EdgeStatus(detector=detector, provider="CPU"),
            Scene(camera=NAME, session="s", view_shift=shift),
        ):
            methods.handlers()[type(message)](message, at_s)

    hear(Methods(store), 0, "ada", "detr")
    first = log(store)
    hear(methods := Methods(store), 0, "ada", "detr")
    assert log(store) == first
    assert len(first) == 3
    hear(methods, 10, "detect", "/models/yolo.onnx", "x")
    revise_order(store, NAME, layout=layout(["<b>"], []))
    revise_order(store, NAME, layout=layout([], []), confirmed_shift="x")
    assert [text.split(",")[0] for text in log(store)[3:]] == [
        "The policy is detect",
        "The detector is yolo.onnx.",
        "The view is shifted.",
        "The line “<b>” was drawn.",
        "The line “<b>” was removed.",
        "The shifted view was confirmed.",
    ]
