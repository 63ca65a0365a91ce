"""The operator's layout in force: masks, privacy, and whether the view still fits it."""

import logging
import math
from contextlib import suppress
from typing import Annotated

import numpy as np
from pydantic import ConfigDict, Field, ValidationError

from appliance.counting.privacy import blanked
from appliance.counting.quality import Trouble, lighting
from appliance.counting.view import OUTLINE_BYTES, ViewWatch
from appliance.parts import CameraPart, Rig
from common.allowance import Allowance
from common.errors import TandemError
from common.files import private_file
from common.frames import Frame
from common.layout import Layout
from common.messages.codec import Record
from common.messages.counting import LayoutOrder, Shift
from common.parts import Handlers

log = logging.getLogger(__name__)

LOOK_EVERY_S, PRIVATE_LOOK_EVERY_S = 1.0, 0.2
SAVES_PER_S, SAVE_BURST = 1 / 600, 10  # besides one for each order

_Outline = Annotated[bytes, Field(min_length=OUTLINE_BYTES, max_length=OUTLINE_BYTES)]


class _Kept(Record):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    order: LayoutOrder
    outlines: tuple[_Outline, ...]
    shift: Shift | None


class LayoutGuard(CameraPart):
    """Pictures are withheld until the camera has an order, from the edge or its last run."""

    def __init__(self, rig: Rig) -> None:
        self.order = LayoutOrder(camera=rig.name)
        self.view = ViewWatch()
        self._rig = rig
        self._file = rig.settings.own_folder() / "layout.json"
        self._saves = Allowance(SAVES_PER_S, SAVE_BURST)
        self._saved: tuple[LayoutOrder, list[bytes], str | None] | None = None
        self._ordered = False
        self._lighting: Trouble | None = None
        self._looked_s = -math.inf
        self._restore()
        self._decide_privacy()

    @property
    def troubles(self) -> list[Trouble | None]:
        return [
            Trouble.NO_PICTURE if self._rig.source.problem else None,
            (Trouble.WITHHELD if self._ordered else Trouble.NO_ANSWERS)
            if self._rig.privacy.withheld
            else None,
            Trouble.SHIFTED if self.view.shift else None,
            self._lighting,
        ]

    def handlers(self) -> Handlers:
        return {LayoutOrder: self._obey}

    def admit(self, frame: Frame) -> Frame:
        layout = self.order.layout
        every_s = PRIVATE_LOOK_EVERY_S if layout.privacy_masks else LOOK_EVERY_S
        if frame.time_s - self._looked_s >= every_s:
            self._look(frame)
        return blanked(frame, layout.privacy_masks)

    def on_new_view(self) -> None:
        if self.order.layout != Layout():
            self.view.declare_shift()
            self._decide_privacy()
            self._save()

    def tick(self, now_s: float) -> None:
        if self._ordered and self._saved != self._state() and self._saves.take(now_s):
            self._save()

    def _look(self, frame: Frame) -> None:
        self._lighting, self._looked_s = lighting(frame.grey), frame.time_s
        if self.order.layout != Layout():
            former = self.view.shift
            self.view.look(frame.grey, frame.time_s)
            if self.view.shift and not former:
                log.warning("the view has shifted; check the layout on the dashboard, and confirm")
            self._decide_privacy()

    def _obey(self, order: LayoutOrder, _: float) -> None:
        if self._ordered and order == self.order:
            return
        confirmed = self.view.shift and order.confirmed_shift == self.view.shift
        if confirmed or order.layout == Layout():
            self.view = ViewWatch()
        self._apply(order)
        self._decide_privacy()
        self._save()

    def _apply(self, order: LayoutOrder) -> None:
        before, after = self.order, order
        if (before.layout.privacy_masks, before.count_only) != (
            after.layout.privacy_masks,
            after.count_only,
        ):
            self._rig.privacy.epoch += 1
        self.order, self._ordered = order, True
        self._rig.camera.mask([np.array(mask.corners) for mask in order.layout.masks])

    def _decide_privacy(self) -> None:
        privacy, view = self._rig.privacy, self.view
        askew = bool(self.order.layout.privacy_masks) and (view.suspicious or bool(view.shift))
        if askew and not privacy.withheld:
            privacy.epoch += 1  # the pictures since the last check may be askew too
        privacy.withheld, privacy.count_only = askew or not self._ordered, self.order.count_only

    def _state(self) -> tuple[LayoutOrder, list[bytes], str | None]:
        return self.order, self.view.outlines, self.view.shift

    def _save(self) -> None:
        kept = _Kept(order=self.order, outlines=tuple(self.view.outlines), shift=self.view.shift)
        try:
            with private_file(self._file) as stream:
                stream.write(kept.model_dump_json())
            self._saved = self._state()
        except (OSError, TandemError) as error:
            log.error("the layout is not saved, so a restart will wait for the edge: %s", error)
            with suppress(OSError):
                self._file.unlink()  # it may lack a privacy mask

    def _restore(self) -> None:
        try:
            kept = _Kept.model_validate_json(self._file.read_bytes())
        except FileNotFoundError:
            return
        except (OSError, ValidationError):
            log.error("%s cannot be read, so pictures wait for the edge's layout", self._file)
            return
        self.view = ViewWatch(kept.outlines, kept.shift)
        self._apply(kept.order)
        self._saved = self._state()
