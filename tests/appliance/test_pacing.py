"""The camera's part, given frames by hand, on a real broker."""

import itertools
import time
from contextlib import contextmanager

import cv2
import pytest

from appliance.core import Camera
from appliance.parts import Rig, moments
from appliance.parts.summaries import Pacing
from common.frames import Frame
from common.link import Link
from common.messages.status import EdgeStatus
from common.messages.summaries import Group, Looks, Membership, Mode, Moment, PacerStatus
from common.settings import CameraSettings
from tests.support.brokers import Mosquitto, wait_until
from tests.support.scenes import FPS, view
from tests.support.systems import Observer

CLIP = view(12, [(4, 8)])


@pytest.fixture(scope="module")
def broker(program, tmp_path_factory):
    with Mosquitto(program, tmp_path_factory.mktemp("broker")) as broker:
        yield broker.settings


@pytest.fixture
def observer(broker):
    with Observer(broker, Moment, PacerStatus, Looks) as observer:
        yield observer


class Stand:
    def __init__(self, rig):
        self.rig, self.part, self._now_s = rig, Pacing(rig), time.monotonic()
        self.examined = set()

    def join(self, mode=Mode.TRACK, pictures=True, group=None):
        group = group or Group(name="yard", cameras=("a", "b"), mode=mode)
        self.part.handlers()[Membership](Membership(camera="a", group=group, pictures=pictures), 0)

    def play(self):
        """The seconds of the frames that were passed on to be tracked."""
        frames = map(self._frame, itertools.count(), CLIP.pictures[CLIP.order])
        return [frame.time_s for frame in frames if self.part.admit(frame)]

    def _frame(self, index, picture):
        def colour():
            self.examined.add(index / FPS)
            return picture.copy()

        return Frame(index + 1, index / FPS, cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), colour)

    def status(self, observer):
        self._now_s += 2
        self.part.tick(self._now_s)
        return observer.expect(PacerStatus, lambda status: status.sent_s == self._now_s)


@contextmanager
def standing(broker):
    settings = CameraSettings(broker=broker, name="a", source="unused")
    with Link(broker, camera="a") as link:
        wait_until(lambda: link.connected)
        yield Stand(Rig(settings, None, Camera(settings.controls), link))


@pytest.fixture
def stand(broker):
    with standing(broker) as stand:
        yield stand


def test_every_frame_is_tracked_and_the_events_pictures_wait_for_the_edge(stand, observer):
    stand.join()
    assert len(stand.play()) == len(CLIP.order)
    status = stand.status(observer)
    assert status.pictures == 0 < status.held

    def hear_edge():
        stand.part.handlers()[EdgeStatus](None, time.monotonic())
        stand.part.tick(0)
        return len(observer.heard(Moment)) == status.held

    wait_until(hear_edge)
    assert all(4 <= moment.time_s < 8 for moment in observer.heard(Moment))


@pytest.mark.parametrize("alone", [True, False])
def test_with_no_picture_left_to_spend_only_a_camera_in_a_group_goes_on_looking(
    broker, observer, monkeypatch, alone
):
    monkeypatch.setattr(moments, "BURST", 2)
    monkeypatch.setattr(moments, "PICTURES_PER_S", 0.001)
    with standing(broker) as stand:
        stand.join(group=Group.of_one("a") if alone else None)
        stand.play()
        assert stand.status(observer).held == 2
    assert (max(stand.examined) < 8) == alone


def test_fast_forward_skips_most_of_the_quiet_and_is_remembered(stand, broker):
    stand.join(Mode.FAST_FORWARD, pictures=False)
    with standing(broker) as restarted:
        tracked = restarted.play()
    assert restarted.examined == set(tracked)
    during = sum(4 <= second < 8 for second in tracked)
    assert len(tracked) - during <= during < FPS


@pytest.mark.parametrize("mode", Mode)
@pytest.mark.parametrize("rule", ["withheld", "count_only", "epoch"])
def test_privacy_empties_the_outbox(stand, observer, rule, mode):
    stand.join(mode)
    stand.play()
    assert stand.status(observer).held
    setattr(stand.rig.privacy, rule, 1)
    assert not stand.status(observer).held


@pytest.mark.parametrize("rule", ["withheld", "count_only"])
def test_privacy_keeps_no_new_picture(stand, observer, rule):
    setattr(stand.rig.privacy, rule, True)
    stand.join(Mode.FAST_FORWARD)
    assert stand.play()
    assert not stand.status(observer).held
    # Its looks are sent before its status, and only if the group may rely on them.
    assert bool(observer.heard(Looks)) == (rule == "count_only")


def test_a_damaged_memory_of_the_group_leaves_the_camera_on_its_own(stand, broker):
    stand.join(Mode.FAST_FORWARD)
    (stand.rig.settings.own_folder() / "group.json").write_bytes(b"")
    with standing(broker) as restarted:
        assert len(restarted.play()) == len(CLIP.order)
