"""From any number of pictures to the few that a summary has room for, in their order."""

from collections.abc import Iterable

from edge.fastforward.summary import CARD_S
from edge.store.moments import Stored

FINEST_S = 0.05
SLACK = 4  # times the room is held while reading, so that the last step can be a small one
TAKE_PICTURES = 16  # about how many one camera shows before the next has its turn


def edit(moments: Iterable[Stored], room: int) -> list[Stored]:
    """At most `room` of `moments`, which come oldest first, in one pass and bounded memory.

    Time is cut into slots, and each camera keeps its most changed picture of each. The slots
    widen until the pictures fit. So quiet hours take no room, and a brief event keeps a picture
    however long the others last.
    """
    kept: list[Stored] = []
    slot_s = FINEST_S
    for moment in moments:
        kept.append(moment)
        if len(kept) > 2 * SLACK * room:
            kept, slot_s = _fitted(kept, SLACK * room, slot_s, growth=2)
    kept, slot_s = _fitted(kept, room, slot_s, growth=1.05)
    # Cutting between cameras at every picture would only flicker.
    take_s = max(TAKE_PICTURES * slot_s, CARD_S)
    start_s = min((each.time_s for each in kept), default=0)
    return sorted(kept, key=lambda m: ((m.time_s - start_s) // take_s, m.camera, m.time_s))


def _fitted(
    moments: list[Stored], room: int, slot_s: float, growth: float
) -> tuple[list[Stored], float]:
    """The best of each slot, at the narrowest width from `slot_s` up at which they fit."""
    by_change = sorted(moments, key=lambda moment: moment.change, reverse=True)
    latest_s = max((moment.time_s for moment in moments), default=0)
    while True:
        best = {(m.camera, m.time_s // slot_s): m for m in reversed(by_change)}
        if len(best) <= room or slot_s > latest_s:  # with one slot left, cameras outnumber room
            return sorted(best.values(), key=lambda m: m.change, reverse=True)[:room], slot_s
        slot_s *= growth
