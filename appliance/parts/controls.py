"""The operator's overrides, laid over the controls of the camera's own settings."""

import logging
from typing import Any

from pydantic import JsonValue

from appliance.parts import CameraPart, Rig
from common.errors import TandemError
from common.messages.controls import Overrides, overridden
from common.parts import Handlers

log = logging.getLogger(__name__)


class RemoteControls(CameraPart):
    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._overrides: dict[str, JsonValue] = {}
        self._problem: str | None = None

    def handlers(self) -> Handlers:
        return {Overrides: self._apply}

    def report(self, now_s: float) -> dict[str, Any]:
        return {"overrides": self._overrides, "controls_problem": self._problem}

    def _apply(self, overrides: Overrides, _: float) -> None:
        self._overrides, self._problem = overrides.values, None
        try:
            self._rig.camera.controls = overridden(self._rig.settings.controls, overrides.values)
        except TandemError as error:
            self._problem = str(error)
            log.error("the operator's controls are not in force: %s", error)
