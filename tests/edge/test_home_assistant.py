"""The bridge between two real brokers, read the way Home Assistant reads it."""

import json
import re
from contextlib import ExitStack, contextmanager

import pytest
from jinja2 import StrictUndefined, Template

from common.controls import Controls
from common.layout import Layout, Line, Region
from common.link import Link, new_client
from common.messages.boxes import Box
from common.messages.controls import ChangeControls
from common.messages.counting import Scene, Snapshot
from common.messages.published import Counts, Coverage, Total
from common.messages.status import CameraStatus, EdgeStatus
from common.settings import EdgeSettings
from common.settings.home_assistant import HomeAssistantSettings
from edge.daemon import EdgeDaemon
from edge.home_assistant import bridge
from edge.store.cameras import forget_camera, save_camera
from edge.store.database import migrate, open_store
from edge.store.layouts import revise_order
from edge.store.preferences import change_preferences
from tandem.wiring import integrations
from tests.support.brokers import Mosquitto, Relay, wait_until
from tests.support.systems import Observer, turning

NAME, LINE, ZONE = "a/#", "{{ 1 + 1 }}", "入口"
FORWARD, BACKWARD = f"Line {LINE} forward today", f"Line {LINE} backward today"
LAYOUT = Layout(
    lines=[Line(name=LINE, start=(0, 0), end=(1, 1))],
    zones=[Region(name=ZONE, corners=[(0, 0), (1, 0), (1, 1)])],
)
STATUS = CameraStatus(camera=NAME, session="s", controls=Controls(alpha=2))
SCENE = Scene(camera=NAME, session="s", objects={"car": 2}, zones={ZONE: {}}, quality="good")
COUNTS = Counts(
    camera=NAME,
    since_s=86400,
    mark="degraded",
    coverage=Coverage(good=9, missing=1),
    lines=[LINE],
    totals=[Total(line=LINE, label=kind, direction="forward", count=3) for kind in ("bus", "car")],
)


class Reader:
    """A new subscriber to all of the user's broker."""

    def __init__(self, broker):
        self.payloads = {}
        self.client = new_client(broker, lambda: self.client.subscribe("#"))
        self.client.on_message = lambda _, __, got: self.payloads.update({got.topic: got.payload})
        self.client.connect(broker.host, broker.port)
        self.client.loop_start()

    def entities(self):
        found = [
            json.loads(payload)
            for topic, payload in dict(self.payloads).items()
            if payload and re.fullmatch(r"homeassistant/\w+/\w+/\w+/config", topic, re.ASCII)
        ]
        return {config["name"]: config for config in found}

    def state(self, name):
        if (config := self.entities().get(name)) is None:
            return None
        if any(self.payloads.get(need["topic"]) != b"online" for need in config["availability"]):
            return "unavailable"
        if "image_topic" in config:
            return self.payloads.get(config["image_topic"])
        value = self.render(name, "value_template")
        return "unknown" if value == "None" else value

    def attributes(self, name):
        return json.loads(self.render(name, "json_attributes_template"))

    def render(self, name, template):
        config = self.entities()[name]
        if payload := self.payloads.get(config["json_attributes_topic"]):
            return Template(config[template], undefined=StrictUndefined).render(
                value_json=json.loads(payload)
            )
        return None


class Home:
    def __init__(self, stack, program, folder):
        (folder / "theirs").mkdir()
        self._stack = stack
        self._ours = stack.enter_context(Mosquitto(program, folder)).settings
        self.broker = stack.enter_context(Mosquitto(program, folder / "theirs"))
        self.site = stack.enter_context(Observer(self._ours, ChangeControls))
        self.store = open_store(EdgeSettings(data_folder=folder))
        stack.callback(self.store.dispose)
        migrate(self.store)
        save_camera(self.store, NAME, {})
        revise_order(self.store, NAME, layout=LAYOUT)
        self.saying = {CameraStatus: STATUS, Scene: SCENE, Counts: COUNTS}
        self.read_anew()

    def read_anew(self):
        self.reader = Reader(self.broker.settings)
        self._stack.callback(self.reader.client.disconnect)

    @contextmanager
    def edge(self, port=None, **options):
        theirs = HomeAssistantSettings(
            host=self.broker.settings.host, port=port or self.broker.settings.port, **options
        )
        link = Link(self._ours)
        parts = integrations.parts(EdgeSettings(home_assistant=theirs), link, self.store)
        daemon = EdgeDaemon(link, parts)
        daemon.status = lambda fields: EdgeStatus(detector="", provider="", **fields)
        with turning(daemon):
            yield

    def say(self, message, **changes):
        self.saying[type(message)] = message.model_copy(update=changes)

    def until(self, condition):
        def holds():
            for message in self.saying.values():
                self.site.publish(message)
            return condition()

        return wait_until(holds)

    def expect(self, states):
        self.until(lambda: {name: self.reader.state(name) for name in states} == states)


@pytest.fixture
def home(program, tmp_path, monkeypatch):
    monkeypatch.setattr(bridge, "READ_STORE_EVERY_S", 0.1)
    with ExitStack() as stack:
        yield Home(stack, program, tmp_path)


def test_every_state_has_its_mark_and_what_is_not_known_is_never_zero(home):
    with home.edge():
        zone = f"Zone {ZONE} objects"
        home.expect(
            {FORWARD: "6", BACKWARD: "0", "In view objects": "2", zone: "0", "Mark": "good"}
        )
        home.expect({"In view occupied": "ON", f"Zone {ZONE} occupied": "OFF", "Connected": "ON"})
        reader = home.reader
        assert {reader.attributes(name)["mark"] for name in reader.entities()} == {"good"}
        details = reader.attributes(FORWARD)
        assert (details["mark_today"], details["classes"]) == ("degraded", {"bus": 3, "car": 3})
        assert reader.render(FORWARD, "last_reset_value_template") == "1970-01-02T00:00:00+00:00"

        home.say(SCENE, quality="missing", cause="It is too dark")
        home.say(COUNTS, mark="missing", totals=())
        home.expect(dict.fromkeys([FORWARD, BACKWARD, zone, "In view occupied"], "unknown"))
        assert reader.attributes(zone)["cause"] == "It is too dark"

        home.saying.clear()
        home.expect({"Connected": "OFF", "Mark": "missing", zone: "unavailable"})
    home.expect({"Connected": "unavailable", FORWARD: "unavailable"})


def test_entities_come_back_after_either_restart_and_go_with_a_cut_edge(home):
    home.broker.stop()
    with home.edge():
        for _ in range(2):  # down at the start, and then restarted with nothing stored
            home.broker.start()
            home.read_anew()
            home.expect({FORWARD: "6", "Alpha": "2.0"})
            home.broker.stop()
        home.broker.start()
        home.read_anew()
        home.expect({FORWARD: "6"})
        home.reader.payloads.clear()
        home.reader.client.publish("homeassistant/status", "online")
        home.expect({FORWARD: "6", "Alpha": "2.0"})
    home.expect({FORWARD: "unavailable"})
    with ExitStack() as running:
        with Relay(home.broker.settings) as relay:
            running.enter_context(home.edge(relay.settings.port))
            home.expect({FORWARD: "6"})
        home.expect({FORWARD: "unavailable"})


def test_entities_go_with_their_line_or_camera_even_while_the_edge_is_off(home):
    with home.edge():
        home.expect({FORWARD: "6"})
        before = dict(home.reader.payloads)
        order = revise_order(home.store, NAME, layout=Layout(zones=LAYOUT.zones))
        home.say(SCENE, layout_version=order.version)
        home.expect({FORWARD: None, "Connected": "ON"})
        home.reader.payloads.update(before)  # as if it had been away
        home.reader.client.publish("homeassistant/status", "online")
        home.expect({FORWARD: None, "Connected": "ON"})
    forget_camera(home.store, NAME)
    with home.edge():
        home.until(lambda: set(dict(home.reader.payloads).values()) == {b"", b"online"})
        assert not home.reader.entities()


def test_only_fresh_and_valid_prices_are_obeyed(home):
    with home.edge():
        home.expect({"Alpha": "2.0", "Beta": "4.0"})
    alpha, beta = (home.reader.entities()[name]["command_topic"] for name in ("Alpha", "Beta"))
    home.reader.client.publish(alpha, "30", qos=1, retain=True).wait_for_publish(40)
    home.say(STATUS, controls=Controls(alpha=3))
    with home.edge():
        home.expect({"Alpha": "3.0"})
        for topic, text in (alpha, "nan"), (alpha.replace("alpha", "policy"), "track"), (beta, "7"):
            home.reader.client.publish(topic, text)
        assert home.site.expect(ChangeControls) == ChangeControls(camera=NAME, changes={"beta": 7})


def test_snapshots_are_opt_in_never_retained_and_withdrawn(home):
    box = Box(edges=(0, 0, 1, 1), score=1, class_id=3)
    snapshot = Snapshot(camera=NAME, session="s", number=1, event=1, box=box, tail=b"picture")
    home.say(snapshot)
    with home.edge():
        home.expect({FORWARD: "6", "Snapshot": None})
    assert b"picture" not in home.reader.payloads.values()
    with home.edge(snapshots=True):
        home.expect({"Snapshot": b"picture"})
        home.say(STATUS, pictures_from=9)
        home.expect({"Snapshot": "unavailable"})
        home.say(snapshot, number=2, tail=b"masked")
        home.expect({"Snapshot": b"masked"})

        change_preferences(home.store, {"count_only": True})
        home.say(snapshot, number=3)
        home.say(SCENE, objects={"car": 5})
        home.read_anew()
        home.expect({"Snapshot": "unavailable", "In view objects": "5"})
        assert not {b"picture", b"masked"} & set(home.reader.payloads.values())


def test_each_snapshot_is_passed_on_once_in_whatever_order_it_comes(home):
    box = Box(edges=(0, 0, 1, 1), score=1, class_id=3)
    first, second, third = (
        Snapshot(camera=NAME, session="s", number=number, event=event, box=box, tail=b"%d" % event)
        for event, number in [(1, 7), (2, 4), (3, 5)]
    )
    pictures = []
    home.reader.client.message_callback_add(
        "tandem/home-assistant/+/snapshot/+", lambda _, __, got: pictures.append(got.payload)
    )
    with home.edge(snapshots=True):
        for snapshot in first, second:
            home.say(snapshot)
            home.until(lambda tail=snapshot.tail: tail in pictures)
        home.site.publish(first)  # its receipt was lost
        home.say(third)
        home.until(lambda: third.tail in pictures)
    assert pictures == [b"1", b"2", b"3"]
