"""A running camera's source, changed over Mosquitto."""

import itertools
from contextlib import contextmanager

import pytest
from pydantic import ValidationError

from common.messages.counting import LayoutOrder
from common.messages.source import ChangeSource
from common.messages.status import CameraStatus
from common.settings import CameraSettings
from tandem.camera import open_camera
from tests.support.brokers import Mosquitto, wait_until
from tests.support.clips import write_walker_clip
from tests.support.streams import MjpegCamera, http_server, send_whole
from tests.support.systems import Observer, turning

REQUESTS = map(str, itertools.count())


@pytest.fixture(scope="module")
def broker(program, tmp_path_factory):
    with Mosquitto(program, tmp_path_factory.mktemp("broker")) as broker:
        yield broker.settings


class Running:
    def __init__(self, observer, rig):
        self._observer, self.rig = observer, rig

    def status(self, condition=lambda status: status.frames):
        return self._observer.expect(
            CameraStatus, lambda status: status.session == self.rig.session and condition(status)
        )

    def change(self, **fields):
        change = ChangeSource(camera="yard", request=next(REQUESTS), **fields)
        self.status()
        wait_until(lambda: self._observer.publish(change))
        return self.status(
            lambda status: (
                status.source.request == change.request and status.source.state != "pending"
            )
        )


@contextmanager
def running(broker, source):
    settings = CameraSettings(broker=broker, name="yard", source=source)
    with Observer(broker) as observer, turning(open_camera(settings)) as daemon:
        observer.publish(LayoutOrder(camera="yard"))  # until it has one, no picture may be shown
        wait_until(lambda: not daemon.rig.privacy.withheld)
        observer.next(CameraStatus, lambda status: status.session == daemon.rig.session)
        yield Running(observer, daemon.rig)


@pytest.mark.parametrize(
    "address",
    [
        "clip.mp4",
        "/srv/clip.mp4",
        "file:///srv/clip.mp4",
        "concat:http://cam/a|/srv/clip.mp4",
        "/dev/video0/../../srv/clip.mp4",
        "/dev/v4l/by-id/../../../srv/clip.mp4",
        "picamera?output=/srv/clip.mp4",
        "http://cam/a\nb",
        "rtps://ada:s3cret@cam/",
    ],
)
def test_only_streams_and_devices_can_be_asked_for(address):
    with pytest.raises(ValidationError, match="give a stream"):
        ChangeSource(camera="yard", request="1", address=address)


def test_a_change_outlasts_a_restart_until_it_is_reset_or_the_settings_change(broker):
    with MjpegCamera() as own, MjpegCamera(size=(200, 100)) as new, MjpegCamera() as later:
        with running(broker, own.url) as camera:
            assert camera.change(address=new.url, fps=5).source.state == "applied"
            status = camera.status(lambda status: status.size == (200, 100))
            assert 0 < status.pictures_from <= status.source.first_frame
            assert (camera.rig.settings.own_folder() / "source.json").stat().st_mode & 0o77 == 0
        connections = own.connections
        with running(broker, own.url) as camera:
            source = camera.status().source
            assert (source.name, source.fps, own.connections) == (new.url, 5, connections)
        with running(broker, later.url) as camera:
            source = camera.status().source
            assert (source.name, source.fps) == (later.url, 5)
            source = camera.change(reset=True).source
            assert (source.fps, source.edited, source.first_frame) == (None, False, 0)


def test_a_playlist_cannot_lead_to_a_file_and_the_old_source_goes_on(broker, tmp_path):
    write_walker_clip(clip := tmp_path / "private.mp4")
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{clip.as_uri()}\n#EXT-X-ENDLIST\n"
    with (
        MjpegCamera() as own,
        http_server(lambda request: send_whole(request, playlist.encode())) as host,
        running(broker, own.url) as camera,
    ):
        refused = camera.change(address=f"http://{host}/list.m3u8")
        assert (refused.source.state, refused.source.name) == ("refused", own.url)
        assert camera.status(lambda status: status.frames > refused.frames).size == (160, 120)


def test_a_new_privacy_mask_outdates_the_pictures_so_far(broker):
    with MjpegCamera() as own, running(broker, own.url) as camera:
        before = camera.status(lambda status: status.frames > status.pictures_from)
        camera.rig.privacy.epoch += 1
        camera.status(lambda status: status.pictures_from > before.frames)
