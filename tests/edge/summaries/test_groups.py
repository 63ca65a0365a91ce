import time
from types import SimpleNamespace

import pytest

from appliance.fastforward.dmvf import Graph
from common.errors import TandemError
from common.link import Link
from common.messages.controls import ForgetCamera
from common.messages.summaries import ChangeGroup, Group, Looks, Moment
from common.pacing import Pace
from common.settings import EdgeSettings
from edge.store.cameras import forget_camera, save_camera
from edge.store.groups import read_groups
from edge.store.moments import read_moments
from edge.summaries.archivist import Archivist
from edge.summaries.coordination import PATIENCE_S, Coordinator
from edge.summaries.grouping import regrouped
from edge.summaries.groups import Groups
from tests.support.scenes import buffer

YARD = Group(name="yard", cameras=("a", "b", "c"), links=(("a", "b"), ("b", "c")))
SESSION = "0" * 16


@pytest.fixture
def edge(store, tmp_path):
    """The part, with `YARD` formed, and a link that is never connected."""
    settings = EdgeSettings(data_folder=tmp_path)
    link, archivist = Link(settings.broker), Archivist(settings, store)
    part = Groups(link, store, archivist, Graph)

    def hear(message, at_s=0):
        part.handlers()[type(message)](message, at_s)

    def stored():
        part.close()
        archivist.turn(time.time(), time.monotonic())
        return list(read_moments(store, 0, 2**33))

    for name in YARD.cameras:
        save_camera(store, name, {})
    hear(ChangeGroup(group=YARD))
    return SimpleNamespace(part=part, link=link, hear=hear, stored=stored)


def moment(camera, frame, time_s, sent_s, session=SESSION):
    fields = {"frame": frame, "time_s": time_s, "sent_s": sent_s, "change": 0.1, "tail": b"jpeg"}
    return Moment(camera=camera, session=session, **fields)


@pytest.mark.parametrize(
    ("former", "fields", "cause"),
    [
        (None, {"name": "yard", "cameras": ("d",)}, "already a group named 'yard'"),
        (None, {"name": "gate", "cameras": ("c", "d")}, "'c' is already in the group 'yard'"),
        (None, {"name": "gate", "cameras": ("z",)}, "no camera named 'z'"),
        ("gate", {"name": "gate", "cameras": ("d",)}, "no group named 'gate'"),
        ("yard", YARD.model_dump() | {"links": [("a", "b")]}, "no chain of neighbours"),
    ],
)
def test_a_change_that_cannot_be_made_is_told_why(former, fields, cause):
    with pytest.raises(TandemError, match=cause):
        regrouped([YARD], ChangeGroup(former=former, group=Group(**fields)), "abcd", Graph)


def test_a_bad_change_is_counted_and_a_forgotten_camera_leaves_a_whole_graph(edge, store):
    edge.hear(ChangeGroup(group=Group(name="gate", cameras=("a",))))
    edge.hear(ForgetCamera(camera="b"))  # which the edge has refused
    assert (read_groups(store), edge.link.dropped["bad"]) == ([YARD], 1)
    forget_camera(store, "b")
    edge.hear(ForgetCamera(camera="b"))
    assert [(g.cameras, g.links) for g in read_groups(store)] == [(("a", "c"), (("a", "c"),))]


def test_pictures_land_at_their_true_time_whatever_the_cameras_clocks_read(edge):
    now_s, unix_s = time.monotonic(), time.time()
    edge.hear(moment("a", 1, time_s=9_000_000 - 600, sent_s=9_000_000), now_s - 10)  # was held
    edge.hear(moment("b", 1, time_s=50, sent_s=50), now_s - 10)
    edge.hear(moment("b", 2, time_s=52, sent_s=52), now_s - 1)  # 7 s on a slow uplink
    edge.hear(moment("b", 1, time_s=3, sent_s=3, session="1" * 16), now_s)  # after a reboot
    ages_s = [unix_s - picture.time_s for picture in edge.stored()]
    assert ages_s == pytest.approx([610, 10, 8, 0], abs=0.5)


def test_a_view_that_repeats_the_main_one_is_not_stored_though_their_clocks_differ(edge):
    now_s = time.monotonic()
    views = [("a", 1.0, 100, Pace.SLOW), ("b", 1.0, 7000, Pace.FAST), ("c", 90.0, 5, Pace.FAST)]
    for camera, feature, clock_s, pace in views:
        seen = buffer(camera, feature, time_s=clock_s, pace=pace)
        edge.hear(moment(camera, seen.looks[0].frame, clock_s, clock_s), now_s)
        edge.hear(Looks(camera=camera, session=SESSION, sent_s=clock_s, buffer=seen), now_s)
    edge.hear(moment("b", 999_999, 7000, 7000), now_s)  # its buffer was lost
    edge.part.tick(now_s)
    assert sorted(picture.camera for picture in edge.stored()) == ["a", "b", "c"]


def test_a_silent_camera_delays_the_paces_but_does_not_block_them():
    coordinator = Coordinator(YARD)
    for camera in "ab":
        coordinator.receive(camera, buffer(camera, 1.0), offset_s=0, now_s=10)
    assert coordinator.decide(10) == {}
    assert coordinator.decide(10 + PATIENCE_S) == {"a": Pace.SLOW, "b": Pace.FAST}
