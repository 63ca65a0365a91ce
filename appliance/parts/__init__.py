"""The parts of the camera's daemon, one feature to a module."""

import secrets
from dataclasses import dataclass, field

from appliance.core import Camera, Outcome, Step
from appliance.sources import LiveSource
from common.frames import Frame
from common.link import Link
from common.parts import Part
from common.settings import CameraSettings

SHARE_OF_CAP = 0.25  # of the keyframes' cap, for snapshots and again for summaries' pictures


@dataclass
class Privacy:
    """What may become of pictures. Read it just before sending or storing one."""

    withheld: bool = False  # none may leave the camera, nor be kept to send later
    count_only: bool = False  # none may be stored, here or on the edge
    epoch: int = 0  # when it rises, forget every picture held: it may show what is now private

    @property
    def may_store(self) -> bool:
        return not (self.withheld or self.count_only)


@dataclass(frozen=True)
class Rig:
    """What the parts of one camera share."""

    settings: CameraSettings
    source: LiveSource
    camera: Camera
    link: Link
    session: str = field(default_factory=lambda: secrets.token_hex(8))
    privacy: Privacy = field(default_factory=Privacy)

    @property
    def name(self) -> str:
        return self.settings.name

    def pause_after_s(self, jpeg: bytes) -> float:
        """How long the next picture of its kind must wait, where the uplink has a cap."""
        cap = self.camera.controls.max_uplink_kbit_per_s
        return len(jpeg) * 8e-3 / (SHARE_OF_CAP * cap) if cap else 0


class CameraPart(Part):
    def admit(self, frame: Frame) -> Frame | None:
        """See a frame before the core does: pass it on, change it, or skip it with None.

        If this raises, the daemon stops: a frame never goes on without a change it was due.
        """
        return frame

    def on_step(self, frame: Frame, step: Step) -> None:
        """The core has tracked `frame`."""

    def on_outcome(self, outcome: Outcome) -> None:
        """The core has taken in an answer."""

    def on_new_view(self) -> None:
        """The source was replaced: forget whatever described the old picture.

        It is called before the new source's first frame. If this raises, the daemon stops.
        """
