import numpy as np
import pytest

from appliance.fastforward.change import SETTLE_S, Background
from tests.support.scenes import BLUE, noisy, with_figure, yard

WIDE = yard(size=(160, 128))


def changes(pictures, step_s=1.5):
    background, rng = Background(), np.random.default_rng(0)
    return [background.compare(noisy(p, rng), n * step_s) for n, p in enumerate(pictures)]


def seen(pictures, step_s=1.5):
    return [change.share > 0 for change in changes(pictures, step_s)]


def shaken(n):
    x, y = np.random.default_rng(n).integers(10, 20, 2)
    return WIDE[y : y + 96, x : x + 128]


DISTURBANCES = {
    "noise": lambda n: noisy(yard(), np.random.default_rng(n), 8),
    "exposure": lambda n: yard() * (1 + 0.45 * np.sin(n)),
    "tint": lambda n: yard() * np.array([1 + 0.2 * np.sin(n), 1, 1 - 0.2 * np.sin(n)]),
    "light from one side": lambda n: yard() * (1 + np.sin(n) * np.linspace(0, 0.4, 128)[:, None]),
    "shaking": shaken,
    "a blackout": lambda n: yard() * (n != 4),
}


@pytest.mark.parametrize("name", DISTURBANCES)
def test_a_disturbance_is_no_change_and_hides_no_figure(name):
    pictures = [DISTURBANCES[name](n) for n in range(14)]
    pictures[10:12] = [with_figure(pictures[n], 10 * n) for n in (10, 11)]
    assert seen(pictures) == [n in (10, 11) for n in range(14)]


def test_what_parks_becomes_background_and_leaves_no_ghost():
    stay = round(SETTLE_S) + 4
    pictures = [yard()] * stay + [with_figure(yard(), 0)] * stay + [yard()] * 4
    found = seen(pictures, step_s=1)[stay - 1 :]
    assert all(found[1 : stay - 4])
    assert not found[stay]
    assert not any(found[stay + 2 :])


def test_a_figure_in_the_first_picture_leaves_no_ghost():
    assert seen([with_figure(yard(), 0), yard(), yard(), yard()])[2:] == [False, False]


def test_what_differs_from_the_first_picture_and_never_moves_soon_settles():
    assert seen([yard()] + [with_figure(yard(), 0)] * 4) == [False, True, False, False, False]


def test_a_camera_that_travels_keeps_changing_and_one_that_was_turned_settles():
    assert all(seen([yard(seed) for seed in range(6)])[1:])
    assert not any(seen([yard(0)] * 2 + [yard(1)] * 20)[-3:])


def test_another_size_starts_afresh():
    assert not any(seen([yard(), yard(size=(96, 160)), yard(size=(96, 160)), yard(size=(640, 8))]))


def test_colours_tell_figures_apart_whatever_is_behind_them():
    red, red_elsewhere, blue = (
        changes([yard(seed), with_figure(yard(seed), 9 * seed, *colour)])[1].colours
        for seed, colour in ((0, ()), (1, ()), (0, (BLUE,)))
    )
    assert red @ red_elsewhere > 0.9
    assert red @ blue < 0.1
