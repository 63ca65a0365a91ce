"""Tandem's own Mosquitto, with TLS and its access rules."""

import socket
import ssl
import stat
import uuid
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import psutil
import pytest
from pydantic import SecretStr
from typer.testing import CliRunner

from common.errors import TandemError
from common.files import write_private
from common.link import KEEPALIVE_S, Link, new_client
from common.messages.summaries import Group
from common.pinning import trusting
from common.settings import BrokerSettings
from common.topics import Topic
from edge.store.groups import save_groups
from edge.store.members import remove_member
from edge.trust.broker import Broker
from edge.trust.certificates import LIFE, Authority, days_left, own_names
from edge.trust.mosquitto import MAX_PACKET_BYTES
from tandem.commands.site import app
from tandem.demo.children import as_toml
from tests.support.brokers import HOST, free_port, wait_until
from tests.support.systems import daemon_process

ODD_NAME = "a/# +:入口 %u"
ASKED_OF_CAMERAS = "inbox/{camera}/watch", "inbox/{camera}/source"


class Peer:
    """A client that asks for everything, and may publish anywhere."""

    def __init__(self, broker):
        self.heard, self.connections = [], 0
        self.client = new_client(broker, lambda: self.client.subscribe("#"))
        self.client.on_message = lambda _, __, raw: self.heard.append((raw.topic, raw.payload))
        self.client.on_subscribe = self._count
        self.client.connect_async(broker.host, broker.port, KEEPALIVE_S)
        self.client.loop_start()
        wait_until(lambda: self.connections)

    def _count(self, *_):
        self.connections += 1

    def send(self, paths):
        """Returns the payload, once the broker has dealt with every message."""
        payload = uuid.uuid4().bytes
        for sent in [self.client.publish(path, payload, qos=1) for path in paths]:
            sent.wait_for_publish(40)
        return payload

    def got(self, payload):
        """The topics on which it came. The broker keeps order, so a reply shows that all has."""
        before = self.connections
        self.client.subscribe("#")
        wait_until(lambda: self.connections > before)
        return {topic for topic, heard in self.heard if heard == payload}


@pytest.fixture
def peer():
    with ExitStack() as stack:

        def connect(broker):
            made = Peer(broker)
            stack.callback(made.client.disconnect)
            return made

        yield connect


def paths(name, *starts):
    return {t.path(name) for t in Topic if t.pattern.removeprefix("tandem/v1/").startswith(starts)}


def served(port, context):
    with socket.create_connection((HOST, port)) as plain, context.wrap_socket(plain) as connection:
        return connection.getpeercert(binary_form=True)


def test_each_role_has_only_its_own_topics(site, peer):
    logins = [site.join(ODD_NAME), site.join(ODD_NAME, "worker"), site.join("log", "listener")]
    camera, worker, listener = map(peer, logins)
    edge, dashboard = peer(site.service("edge")), peer(site.service("dashboard"))
    everything = paths(ODD_NAME, "") | paths("other", "") | {"elsewhere"}

    def both(*starts):
        return paths(ODD_NAME, *starts) | paths("other", *starts)

    assert edge.got(camera.send(everything)) == paths(ODD_NAME, "camera/")
    assert edge.got(worker.send(everything)) == paths(ODD_NAME, "worker/") != set()
    assert edge.got(listener.send(everything)) == set()

    from_edge = edge.send(everything)
    assert camera.got(from_edge) == paths(ODD_NAME, "inbox/", "edge/status")
    assert worker.got(from_edge) == paths(ODD_NAME, "job/")
    assert listener.got(from_edge) == both("edge/status", "edge/event/", "edge/counts/")
    assert dashboard.got(from_edge) == both("edge/", "camera/")

    from_dashboard = dashboard.send(everything)
    assert edge.got(from_dashboard) == both("operator/", *ASKED_OF_CAMERAS)
    assert camera.got(from_dashboard) == paths(ODD_NAME, *ASKED_OF_CAMERAS)


def test_a_camera_hears_its_group_for_as_long_as_it_is_in_it(site, peer):
    left, right, outsider = map(peer, [site.join(name) for name in ("left", "right", "outsider")])
    own = paths("left", "camera/")
    assert right.got(left.send(own)) == set()
    save_groups(site.store, [Group(name="yard", cameras=("left", "right"))])
    assert wait_until(lambda: right.got(left.send(own))) == {Topic.CONSENSUS.path("left")}
    assert outsider.got(left.send(own)) == set()
    save_groups(site.store, [])
    wait_until(lambda: not right.got(left.send(own)))


def test_a_removed_or_replaced_camera_is_cut_off_and_the_others_notice_nothing(site, peer, caplog):
    removed, replaced, other = map(peer, [site.join(name) for name in ("gone", "old", "stays")])
    remove_member(site.store, "camera", "gone")
    peer(site.join("old"))
    wait_until(lambda: not removed.client.is_connected() and not replaced.client.is_connected())
    caplog.clear()
    wait_until(lambda: caplog.text.count("refused the connection") >= 2)
    assert (removed.connections, replaced.connections, other.connections) == (1, 1, 1)
    assert other.client.is_connected()


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"authority": Authority.create().public_pem}, "its certificate is not trusted"),
        ({"authority": None, "tls": True}, "its certificate is not trusted"),
        ({"authority": None}, "lost the broker"),
        ({"password": SecretStr("a guess")}, "refused the connection"),
        ({"username": None}, "refused the connection"),
    ],
    ids=["another authority", "public authorities", "no TLS", "wrong password", "anonymous"],
)
def test_a_connection_needs_the_sites_authority_and_a_password(site, caplog, change, complaint):
    with Link(site.service("edge").model_copy(update=change)) as link:
        wait_until(lambda: complaint in caplog.text)
        assert not link.connected


def test_the_largest_message_passes_and_a_larger_one_does_not(site, peer):
    edge, dashboard = peer(site.service("edge")), peer(site.service("dashboard"))
    largest = max(topic.max_bytes for topic in Topic)
    path = Topic.DETECTED.path("\U0001f600" * 64)
    edge.client.publish(path, bytes(largest))
    wait_until(lambda: dashboard.heard)
    edge.client.publish(path, bytes(MAX_PACKET_BYTES))
    wait_until(lambda: edge.connections == 2)
    assert dashboard.got(bytes(largest)) == {path}
    assert len(dashboard.heard) == 1


@pytest.mark.parametrize("days_left_then", [10, -100, 500], ids=["ending", "ended", "not begun"])
def test_certificates_renew_while_everyone_stays_connected(site, peer, days_left_then):
    edge = peer(site.service("edge"))
    ports = {"broker": site.settings.port, "dashboard": site.dashboard.port}
    strict = ssl.create_default_context(cafile=site.keys.authority)
    strict.check_hostname = False
    before = {service: served(port, strict) for service, port in ports.items()}
    then = datetime.now(UTC) - LIFE + timedelta(days=days_left_then)
    for service in ports:
        write_private(site.keys.server(service), site.authority.issue(service, own_names([]), then))
    wait_until(lambda: {round(days_left(site.keys.server(it))) for it in ports} == {LIFE.days})
    wait_until(lambda: all(served(ports[it], strict) != before[it] for it in ports))
    assert edge.client.is_connected()
    assert edge.connections == 1
    assert served(site.settings.port, trusting(site.authority.public_pem))


def test_only_the_owner_can_read_the_keys(site):
    modes = {
        (each.is_dir(), stat.S_IMODE(each.stat().st_mode)) for each in site.keys.folder.rglob("*")
    }
    assert modes == {(True, 0o700), (False, 0o600)}


def test_the_command_runs_mosquitto_and_ends_with_it(program, tmp_path):
    program("mosquitto")
    file = tmp_path / "broker.toml"
    table = {"data_folder": "data", "host": HOST, "port": free_port()}
    file.write_text(as_toml(table))
    CliRunner().invoke(app, ["site", "setup", str(file)], catch_exceptions=False)
    login = BrokerSettings(login=tmp_path / "data/keys/edge/login.json")
    with daemon_process("broker", file, table) as process, Link(login) as link:
        wait_until(lambda: link.connected)
        [child] = psutil.Process(process.pid).children()
        child.kill()
        assert process.wait() == 1


def test_a_port_in_use_is_named(site):
    with pytest.raises(TandemError, match="cannot listen on"), Broker(site.settings):
        pass
