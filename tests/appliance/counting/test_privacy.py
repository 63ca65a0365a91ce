"""Privacy masks, a view that shifts from under them, and count-only mode."""

import cv2
import numpy as np
import pytest

from appliance.counting.privacy import blanked
from appliance.counting.quality import Trouble
from appliance.counting.view import ViewWatch
from common.frames import Frame
from common.layout import Layout, Line, Region
from common.messages.counting import Crossing, Minute, Snapshot
from common.messages.detection import Keyframe
from common.messages.viewing import Preview
from common.pictures import decode_picture
from tests.support.stage import scene, walker

PICTURES = Keyframe | Preview | Snapshot
WINDOW = Region(name="window", corners=((0, 0), (0.4, 0), (0.4, 0.25), (0, 0.25)))
LINE = Line(name="up", start=(0.5, 1), end=(0.5, 0))
PRIVATE = Layout(lines=[LINE], privacy_masks=[WINDOW])
WALK = scene(lambda t: {0: walker(-40, 60)(t)}, 60, fps=10)
GROUND = WALK[0][0].grey


def bumped(grey, _=None):
    return np.roll(grey, 16, axis=1)


def shows_window(message):
    return decode_picture(message.tail)[:56, :120].max() > 20


def test_masks_that_overlap_are_black_in_both_pictures_and_the_source_keeps_its_own():
    colour = np.full((100, 200, 3), 200, np.uint8)
    other = Region(name="other", corners=((0.2, 0.1), (1, 0.1), (1, 1), (0.2, 1)))
    frame = blanked(Frame(1, 0, colour[..., 0].copy(), lambda: colour), [WINDOW, other])
    for picture in frame.grey, frame.colour():
        assert not picture[:26, :81].any()
        assert not picture[10:, 40:].any()
        assert picture[30:, :36].all()
    assert colour.all()


def test_a_new_camera_sends_no_picture_until_it_has_its_layout_and_then_remembers_it(start):
    yard = start()
    yard.play(WALK)
    assert not yard.of(PICTURES)
    assert (yard.scene.withheld, yard.scene.quality) == (True, "missing")
    yard.order(PRIVATE)
    yard.play(WALK)
    restarted = start()
    restarted.play(WALK)
    for camera in yard, restarted:
        assert min(len(camera.of(kind)) for kind in (Keyframe, Preview)) > 5
        assert not any(map(shows_window, camera.of(Keyframe | Preview)))


def test_a_damaged_layout_file_withholds_pictures(start):
    yard = start(PRIVATE)
    yard.play(WALK)
    file = yard.rig.settings.own_folder() / "layout.json"
    file.write_bytes(file.read_bytes()[:-9])
    restarted = start()
    restarted.play(WALK)
    assert not restarted.of(PICTURES)


def test_a_snapshot_taken_before_a_mask_was_drawn_is_never_sent(start):
    yard = start(Layout())
    yard.confirms = False
    yard.play(WALK)
    yard.order(PRIVATE, version=2)
    yard.confirms = True
    yard.idle(10)
    assert yard.facts()
    assert not yard.of(Snapshot)


def test_count_only_mode_counts_and_sends_nothing_to_be_stored(start):
    yard = start()
    yard.order(PRIVATE, count_only=True)
    yard.play(WALK)
    yard.idle(10)
    assert len(yard.facts(Crossing)) == 1
    assert not yard.of(Snapshot)
    assert not yard.rig.privacy.may_store


def test_a_bumped_camera_withholds_pictures_until_its_view_is_confirmed(start):
    yard = start(PRIVATE)
    yard.play(WALK)
    yard.play((WALK[0][:3], WALK[1]), bumped)
    yard.sent.clear()
    yard.play(WALK, bumped)
    assert (yard.scene.withheld, yard.scene.view_shift) == (True, None)
    yard.play(WALK, bumped)
    shift = yard.scene.view_shift
    assert shift
    assert not yard.of(PICTURES)

    yard = start()
    yard.order(PRIVATE, version=2, confirmed_shift="an earlier one")
    yard.play(WALK, bumped)
    assert (yard.scene.view_shift, yard.scene.cause) == (shift, Trouble.WITHHELD.words)
    assert not yard.of(PICTURES)
    yard.order(PRIVATE, version=3, confirmed_shift=shift)
    for _ in range(2):
        yard.play(WALK, bumped)
    assert (yard.scene.withheld, yard.scene.view_shift) == (False, None)
    assert yard.of(Keyframe)


def test_without_privacy_masks_a_shift_degrades_the_counts_until_the_view_returns(start):
    yard = start(Layout(lines=[LINE]))
    yard.play(WALK)
    for _ in range(2):
        yard.play(WALK, bumped)
    assert yard.scene.view_shift
    assert not yard.scene.withheld
    yard.play(WALK)
    assert yard.scene.view_shift is None
    yard.stop()
    minute = yard.facts(Minute)[-1]
    assert (minute.quality, minute.cause) == ("degraded", Trouble.SHIFTED.words)


def test_another_source_is_a_shift_before_its_first_frame(start):
    yard = start(PRIVATE)
    yard.play(WALK)
    yard.sent.clear()
    yard.source.first_frame = 61
    yard.play(WALK, lambda grey, _: grey[::-1].copy())
    assert yard.scene.view_shift
    assert not yard.of(PICTURES)


def dusk(time_s, rng):
    noise = rng.normal(0, 2, GROUND.shape).astype(np.float32)
    return (GROUND * np.float32(max(1 - time_s / 20, 0.02)) + noise).clip(0, 255).astype(np.uint8)


def shaking(_, rng):
    return np.roll(GROUND, rng.normal(0, 4, 2).astype(int), (0, 1))


def lorry(time_s, _):
    return cv2.flip(GROUND, -1) if time_s % 15 > 9 else GROUND


def sliding(time_s, _):
    return np.roll(GROUND, int(time_s), 1)


def turned(time_s, _):
    return cv2.flip(GROUND, -1) if time_s > 5 else GROUND


@pytest.mark.parametrize(
    ("picture", "shifts"),
    [(dusk, False), (shaking, False), (lorry, False), (sliding, True), (turned, True)],
)
def test_only_a_lasting_change_of_the_view_is_a_shift(picture, shifts):
    watch, rng, shifted = ViewWatch(), np.random.default_rng(0), False
    watch.look(GROUND, -1)
    for time_s in np.arange(0, 35, 0.5):
        watch.look(picture(time_s, rng), time_s)
        shifted |= bool(watch.shift)
    assert shifted == shifts


def test_one_odd_picture_before_dark_does_not_withhold_the_night():
    watch = ViewWatch()
    for time_s, picture in enumerate([GROUND, bumped(GROUND)]):
        watch.look(picture, time_s)
    assert watch.suspicious
    for time_s in range(2, 5):
        watch.look(GROUND // 50, time_s)
    assert not watch.suspicious
