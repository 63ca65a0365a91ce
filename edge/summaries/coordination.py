"""One group's controller, run as its cameras report."""

import math
from collections import OrderedDict

from common.messages.summaries import Group
from common.pacing import Buffer, Coordination, Look, Pace
from edge.fastforward.learned import make_controller

PATIENCE_S = 0.3  # for the rest of a period's buffers, after the first
REMEMBERED_REPEATS = 4096


class Coordinator:
    """Sets paces under MFFNet. Under DMVF too, it finds the looks that repeat another view."""

    def __init__(self, group: Group) -> None:
        self.group = group
        self._controller = make_controller(group.method)
        self._reported: set[str] = set()
        self._deadline_s = math.inf
        self._undecided: set[tuple[str, int]] = set()
        self._repeats: OrderedDict[tuple[str, int], None] = OrderedDict()

    def receive(self, camera: str, buffer: Buffer, offset_s: float, now_s: float) -> None:
        """`offset_s`, added to the camera's times, gives the edge's."""

        def placed(look: Look) -> Look:
            return look.model_copy(update={"time_s": look.time_s + offset_s})

        looks = tuple(map(placed, buffer.looks))
        earlier = buffer.earlier and placed(buffer.earlier)
        self._controller.receive(
            Buffer(camera=camera, pace=buffer.pace, looks=looks, earlier=earlier), now_s
        )
        self._undecided |= {(camera, look.frame) for look in looks if look.worth_keeping}
        self._reported.add(camera)
        self._deadline_s = min(self._deadline_s, now_s + PATIENCE_S)

    def decide(self, now_s: float) -> dict[str, Pace]:
        """The paces to send, once every camera has reported or the silent have had their time."""
        if len(self._reported) < len(self.group.cameras) and now_s < self._deadline_s:
            return {}
        decision = self._controller.decide(now_s)
        kept = {(name, look.frame) for name, looks in decision.kept.items() for look in looks}
        self._repeats |= dict.fromkeys(self._undecided - kept)
        while len(self._repeats) > REMEMBERED_REPEATS:
            self._repeats.popitem(last=False)
        self._reported, self._undecided, self._deadline_s = set(), set(), math.inf
        return {} if self.group.method == Coordination.DMVF else decision.paces

    def repeats(self, camera: str, frame: int) -> bool:
        """A look that was never judged, as when its buffer was lost, is no repeat."""
        return (camera, frame) in self._repeats

    def restarted(self, camera: str) -> None:
        """Its frames are numbered afresh."""
        self._repeats = OrderedDict.fromkeys(key for key in self._repeats if key[0] != camera)
