import socket

import pytest
from paho.mqtt import publish

from common import link as link_module
from common.link import Link
from common.messages.controls import Overrides
from common.messages.detection import Keyframe
from common.messages.viewing import Watch
from common.topics import Topic
from tandem.demo.broker import start_broker
from tests.support.brokers import Mosquitto, Relay, wait_until
from tests.support.systems import Observer


@pytest.fixture
def mosquitto(program, tmp_path):
    with Mosquitto(program, tmp_path) as running:
        yield running


@pytest.fixture(params=["mosquitto", "embedded"])
def broker(request):
    if request.param == "embedded":
        return start_broker()
    return request.getfixturevalue("mosquitto").settings


def keyframe(frame, size_bytes=60_000):
    return Keyframe(camera="a/#", session="s", frame=frame, class_ids=(1,), tail=b"x" * size_bytes)


def wait_for_echo(link, camera="yard"):
    """The link has subscribed once it hears itself."""
    wait_until(lambda: link.publish(Watch(camera=camera)) and link.receive(0.1))


def test_a_keyframe_arrives_whole_and_without_nagle(broker):
    with Observer(broker, Keyframe, Watch) as link:
        wait_for_echo(link)
        assert link.publish(keyframe(1))
        assert link.expect(Keyframe) == keyframe(1)
        assert link._client.socket().getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_a_camera_hears_only_its_own_inbox_and_what_was_retained_there(broker):
    with Observer(broker, Overrides, Watch) as edge:
        wait_for_echo(edge)
        for name in "other", "+":
            edge.publish(Overrides(camera=name, values={"alpha": 2}))
            edge.expect(Overrides)
        with Link(broker, [Overrides], camera="+") as camera:
            heard = wait_until(lambda: camera.receive(0.1))
    assert {message.camera for message, _ in heard} == {"+"}


def test_the_embedded_broker_refuses_whoever_lacks_its_password(caplog):
    broker = start_broker()
    for stranger in {"username": None}, {"password": type(broker.password)("guess")}:
        caplog.clear()
        with Link(broker.model_copy(update=stranger)) as link:
            wait_until(lambda: "refused the connection" in caplog.text)
            assert not link.connected


def test_bad_messages_are_counted_and_the_next_good_one_arrives(mosquitto):
    payloads = [b"", b"\xff\xfe", b"[]", b'{"camera": "other"}', b" " * 2000]
    with Observer(mosquitto.settings, Watch, Keyframe) as link:
        wait_for_echo(link)
        bad = [{"topic": Topic.WATCH.path("yard"), "payload": each} for each in payloads]
        publish.multiple(bad, mosquitto.settings.host, mosquitto.settings.port)
        wait_until(lambda: link.heard(Watch) is not None and link.dropped["bad"] == len(bad))
        assert not link.publish(keyframe(1, Topic.KEYFRAME.max_bytes))
        link.publish(keyframe(2))
        assert link.expect(Keyframe).frame == 2


def test_a_full_inbox_drops_its_oldest(mosquitto, monkeypatch):
    monkeypatch.setattr(link_module, "INBOX_BYTES", 150_000)
    with Link(mosquitto.settings, [Watch, Keyframe]) as link:
        wait_for_echo(link)
        for frame in range(5):
            wait_until(lambda frame=frame: link.publish(keyframe(frame)))
        wait_until(lambda: link._inbox and b'"frame":4' in link._inbox[-1][2])
        assert [message.frame for message, _ in link.receive()] == [3, 4]
        assert link.dropped["inbox full"] >= 3


def test_a_stalled_uplink_holds_only_a_window_of_keyframes(mosquitto):
    with Relay(mosquitto.settings) as relay, Observer(relay.settings) as link:
        relay.uplink_bytes_per_s = 0
        assert sum(link.publish(keyframe(frame)) for frame in range(100)) == Topic.KEYFRAME.window
        assert link.dropped["unsent"] == 100 - Topic.KEYFRAME.window
        relay.uplink_bytes_per_s = None
        wait_until(lambda: link.in_transit(keyframe(0).path) == 0)


def test_a_link_outlasts_a_broker_that_is_down_at_start_and_then_restarts(mosquitto, caplog):
    mosquitto.stop()
    with Link(mosquitto.settings, [Watch]) as link:
        wait_until(lambda: "cannot reach the broker" in caplog.text)
        assert not link.publish(Watch(camera="yard"))
        mosquitto.start()
        wait_for_echo(link)
        mosquitto.stop()
        wait_until(lambda: not link.connected)
        link.receive()
        mosquitto.start()
        wait_for_echo(link)


def test_what_a_camera_had_under_way_at_a_cut_is_not_delivered_stale(mosquitto):
    with (
        Relay(mosquitto.settings) as relay,
        Observer(mosquitto.settings, Keyframe, Watch) as edge,
        Link(relay.settings, camera="a/#") as camera,
    ):
        wait_for_echo(edge)
        wait_until(lambda: camera.connected)
        relay.uplink_bytes_per_s = 0
        assert all(camera.publish(keyframe(1)) for _ in range(Topic.KEYFRAME.window))
        relay.cut()
        wait_until(lambda: not camera.connected)
        relay.mend()
        wait_until(lambda: camera.publish(keyframe(2)))
        assert edge.expect(Keyframe).frame == 2
