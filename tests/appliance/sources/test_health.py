import itertools
import logging

import numpy as np
import pytest

from appliance.sources import read_recording
from appliance.sources.health import ChangeLog, FreezeWatch
from common.allowance import Allowance


@pytest.mark.parametrize(("source_fps", "kept_fps"), [(30, 10), (25, 10), (10, 10), (5, 5)])
def test_a_rate_cap_holds_through_jitter(source_fps, kept_fps):
    count = 100 * source_fps
    arrivals = (np.arange(count) + np.random.default_rng(0).uniform(0, 0.8, count)) / source_fps
    kept = sum(map(Allowance(10, burst=2).take, arrivals.tolist()))
    assert kept == pytest.approx(100 * kept_fps, abs=2)


def test_a_lasting_fault_is_logged_once(caplog):
    log = ChangeLog("yard")
    for second in range(86_400):
        log.note("connection refused", second)
    assert caplog.messages == ["yard: connection refused"]


def test_a_day_of_flapping_stays_in_budget_and_ends_with_the_truth(caplog):
    caplog.set_level(logging.INFO)
    log = ChangeLog("yard")
    for second in range(86_400):
        log.note("the stream ended" if second % 2 else None, second)
    assert len(caplog.messages) <= 10 + 144
    log.note("connection refused", 87_000)
    assert caplog.messages[-1].startswith("yard: connection refused (after ")


def alarms_s(greys):
    """The times at which pictures that come 15 a second count as frozen."""
    watch = FreezeWatch()
    return [index / 15 for index, grey in enumerate(greys) if watch.frozen_s(grey, index / 15)]


@pytest.mark.parametrize("quality", ["-crf 23", "-crf 35"])
@pytest.mark.parametrize(("noise", "frozen"), [("", True), (",noise=alls=2:allf=t", False)])
def test_a_faint_noise_tells_a_still_scene_from_a_frozen_one(convert, quality, noise, frozen):
    still = f"-vf loop=-1:1,scale=160:120{noise} -frames:v 300 -preset veryfast -g 30 -bf 0"
    frames = read_recording(convert("still.mp4", f"{still} {quality}"))
    assert bool(alarms_s(frame.grey for frame in frames)) == frozen


def test_a_frozen_picture_is_noticed_while_an_encoder_spends_its_bit_rate_on_it(convert):
    freeze = "-vf tpad=stop=-1:stop_mode=clone -frames:v 330 -threads 1 -preset veryfast -g 30"
    rate = "-bf 0 -b:v 500k -maxrate 500k -bufsize 1000k"
    alarms = alarms_s(frame.grey for frame in read_recording(convert("f.mp4", f"{freeze} {rate}")))
    assert 2 < alarms[0] < 2 + 10
    assert len(alarms) == 330 - round(15 * alarms[0])


def test_a_dark_scene_with_hardly_any_noise_is_not_frozen():
    assert not alarms_s(16 + (np.random.default_rng(0).random((300, 48, 64)) < 0.02).astype("B"))


def test_a_short_loop_is_not_frozen(walker):
    looped = itertools.islice(itertools.cycle(read_recording(walker[0])), 200)
    assert not alarms_s(frame.grey for frame in looped)


def test_a_still_scene_with_rare_i_frames_is_mistaken_only_once():
    noisy = np.random.default_rng(0).integers(100, 104, (6, 48, 64), np.uint8)
    alarms = alarms_s(np.repeat(noisy, 150, axis=0))
    assert 6 < alarms[0] < alarms[-1] < 10
