"""Logs what cameras and the edge count with, whenever their heartbeats show that it has changed."""

from pathlib import PurePath

from sqlalchemy import Engine

from common.messages.counting import Scene
from common.messages.status import CameraStatus, EdgeStatus
from common.parts import Handlers, Part
from common.topics import MAX_CAMERAS
from edge.store.changes import Kind, latest_change, record_change

# Two cameras with one name would otherwise take turns to fill the log.
APART_S = 5.0
MAX_SUBJECTS = 8 * MAX_CAMERAS

SHIFTED, IN_PLACE = "shifted", "in place"


class Methods(Part):
    """It goes by what is in force, so a change made in a settings file is logged too."""

    def __init__(self, store: Engine) -> None:
        self._store = store
        self._logged: dict[tuple[str | None, str], tuple[str, float]] = {}

    def handlers(self) -> Handlers:
        return {
            CameraStatus: self._hear_camera,
            EdgeStatus: self._hear_edge,
            Scene: self._hear_view,
        }

    def _hear_camera(self, status: CameraStatus, at_s: float) -> None:
        camera, controls = status.camera, status.controls
        policy = f"{controls.policy}, with alpha {controls.alpha:g} and beta {controls.beta:g}"
        if controls.max_keyframes_per_s:
            policy += f", at most {controls.max_keyframes_per_s:g} keyframes a second"
        if controls.max_uplink_kbit_per_s:
            policy += f", at most {controls.max_uplink_kbit_per_s:g} kbit/s"
        self._note(camera, "policy", "The policy is", policy, at_s)
        self._note(camera, "policy", "The classes are", ", ".join(controls.classes), at_s)
        if status.source:
            self._note(camera, "view", "The source is", status.source.name, at_s)

    def _hear_edge(self, status: EdgeStatus, at_s: float) -> None:
        self._note(None, "detector", "The detector is", PurePath(status.detector).name, at_s)

    def _hear_view(self, scene: Scene, at_s: float) -> None:
        state = SHIFTED if scene.view_shift else IN_PLACE
        self._note(scene.camera, "view", "The view is", state, at_s, usual=IN_PLACE)

    def _note(
        self, camera: str | None, kind: Kind, subject: str, value: str, at_s: float, usual: str = ""
    ) -> None:
        """A first value that is the `usual` one goes without saying."""
        known = self._logged.get((camera, subject))
        if known and (known[0] == value or at_s - known[1] < APART_S):
            return
        text = f"{subject} {value}."
        if text != (latest_change(self._store, camera, kind, subject) or f"{subject} {usual}."):
            record_change(self._store, camera, kind, text)
        if len(self._logged) >= MAX_SUBJECTS:
            self._logged.clear()
        self._logged[camera, subject] = value, at_s
