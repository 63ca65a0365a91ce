"""Turns what a camera went through into transitions for the learner.

Rewards are differences from the R that tracking alone would have earned. Learning R itself
fails: most of it is the scene's difficulty, which drowns the worth of one keyframe. So detecting
earns the accuracy that the answer restored, less alpha H + beta W, and ends the episode.
Tracking earns nothing, and keeps the choice open.

Alpha and beta change the reward but not what happens, so every stretch of frames teaches at
every price: each transition is drawn with a price of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from appliance.core import Outcome
from appliance.policies.learned import DETECT, PRICES, SIGNS, TRACK, network_inputs
from common.boxes import Floats, Ints, Mask
from models.learner import Transitions

_PRICE, _AGE = SIGNS.index("price"), SIGNS.index("since_keyframe_s")
# An answer also "restores" the detector's own flicker, which is worth nothing.
_FLICKER = 0.025
# Error builds up evenly, so over a gap the boxes lose half of what they have lost by its end.
_CREDIT = 0.5
# Patience: how soon the choice loses its value. The gap that pays grows as the price's square root.
_PATIENCE_S_AT_PRICE_ONE = 0.75
# Noise on the inputs. Most of it goes on those that tell scenes apart, which invite memorising.
_EVENTS = {
    "round_trip_s": 0.05,
    "price": 0,
    "since_keyframe_s": 0,
    "in_flight": 0.1,
    "movement": 0.15,
    "new_movement": 0.15,
    "lost": 0.15,
    "departed": 0.2,
    "stir_s": 0.15,
}
_BLUR = np.array([_EVENTS.get(name, 0.3) for name in SIGNS], np.float32)


def restored_by(outcome: Outcome) -> float:
    """`Stretch.restored` for a live camera, which sees the detector's output only at keyframes."""
    return 0.65 * (1 - outcome.agreement) - 0.095


@dataclass(frozen=True)
class Stretch:
    """Consecutive frames of one camera."""

    signs: Floats
    times_s: Floats
    sent: Mask
    restored: Floats  # the accuracy that a keyframe's answer added; NaN where there was none


@dataclass(frozen=True)
class Experience:
    """Many stretches laid end to end, ready to be drawn from."""

    signs: Floats
    times_s: Floats
    restored: Floats
    answered: Ints  # the keyframes whose worth is known
    tracked: Ints  # the other frames that have a next one
    stops: Ints  # for each of those, the next keyframe or the last frame of its stretch

    @classmethod
    def of(cls, stretches: Sequence[Stretch]) -> Self:
        steps_s = np.concatenate([np.diff(s.times_s, append=s.times_s[-1] + 1) for s in stretches])
        restored = np.concatenate([stretch.restored for stretch in stretches])
        is_stop = np.concatenate([np.append(stretch.sent[:-1], True) for stretch in stretches])
        stops, tracked = np.flatnonzero(is_stop), np.flatnonzero(~is_stop)
        return cls(
            signs=np.concatenate([stretch.signs for stretch in stretches]),
            times_s=np.cumsum(steps_s) - steps_s,
            restored=restored,
            answered=np.flatnonzero(np.isfinite(restored)),
            tracked=tracked,
            stops=stops[np.searchsorted(stops, tracked)],
        )

    def draw(
        self, count: int, rng: np.random.Generator, prices: tuple[float, float] = PRICES
    ) -> Transitions:
        """Both actions equally often, at prices spread evenly in their logarithm."""
        sent = rng.random(count) < 0.5
        picks = rng.integers(len(self.tracked), size=count)
        asked = np.asarray(rng.choice(self.answered, count), np.int64)
        starts = np.where(sent, asked, self.tracked[picks])
        price = np.exp(rng.uniform(np.log(prices[0]), np.log(prices[1]), count))
        patience_s = _PATIENCE_S_AT_PRICE_ONE * np.sqrt(price)
        # Waiting one frame changes too little to learn from, so a wait lasts a while.
        ends = np.searchsorted(self.times_s, self.times_s[starts] + patience_s)
        ends = np.where(sent, starts, np.minimum(ends, self.stops[picks]))

        before, after = self.signs[starts], self.signs[ends]
        before[:, _PRICE] = after[:, _PRICE] = price
        earned_s = (self.restored[starts] - _FLICKER) * _CREDIT * before[:, _AGE]
        discounts = np.exp((self.times_s[starts] - self.times_s[ends]) / patience_s)
        # Values are counted in a unit that suits their state. Both actions share it, so it
        # changes no choice, and a dear keyframe teaches no louder than a cheap one.
        unit, next_unit = (price + 0.1 * signs[:, _AGE] for signs in (before, after))
        blur = rng.standard_normal((count, len(SIGNS)), np.float32) * _BLUR
        return Transitions(
            states=network_inputs(before) + blur,
            actions=np.where(sent, DETECT, TRACK),
            rewards=np.where(sent, (earned_s - price) / unit, 0).astype(np.float32),
            next_states=network_inputs(after) + blur,
            discounts=np.where(sent, 0, discounts * next_unit / unit).astype(np.float32),
        )
