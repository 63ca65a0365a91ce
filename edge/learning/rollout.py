"""Keeps each camera on the version that the store assigns to it."""

from sqlalchemy import Engine

from common.link import Link
from common.messages.learning import Assignment, LearnerStatus, Orders
from common.messages.status import SILENCE_S
from edge.store.changes import record_change
from edge.store.layouts import cameras_that_count
from edge.store.learning import Standing, assign, model_of, note_running, standing


class Rollout:
    """Each status says which orders the camera has. When they differ, they are sent again."""

    def __init__(self, link: Link, store: Engine) -> None:
        self._link, self._store = link, store
        self._heard: dict[str, tuple[LearnerStatus, float]] = {}
        self._running: dict[str, int] = {}
        self.refresh()

    def refresh(self) -> None:
        """Follow the store, in which cameras join, leave and start to count."""
        found = standing(self._store)
        assert found, "the shipped version is installed first"
        self.standing: Standing = found
        counting = self._counting = cameras_that_count(self._store)
        self._orders = {
            camera: Orders(
                version=version,
                digest=digest,
                paused=found.paused,
                # Counts and a pinned version are meant to stay exactly as they are.
                explores=not (found.paused or found.pinned or camera in counting),
            )
            for camera, (version, digest) in assign(self._store, counting).items()
        }
        for camera in self._heard.keys() - self._orders.keys():
            del self._heard[camera]
            self._running.pop(camera, None)

    def present(self, now_s: float) -> dict[str, LearnerStatus]:
        heard = self._heard.items()
        return {camera: status for camera, (status, at_s) in heard if now_s - at_s < SILENCE_S}

    def knows(self, camera: str) -> bool:
        return camera in self._orders

    def hear(self, status: LearnerStatus, at_s: float) -> None:
        if not (orders := self._orders.get(status.camera)):
            return
        self._heard[status.camera] = status, at_s
        if status.orders != orders:
            model = model_of(self._store, orders.version)
            self._link.publish(Assignment(camera=status.camera, orders=orders, tail=model))
        if status.mode == "federated" and status.version is not None:
            self._note_running(status.camera, status.version)

    def _note_running(self, camera: str, version: int) -> None:
        if self._running.get(camera) != version:
            if note_running(self._store, camera, version) and camera in self._counting:
                text = f"The policy changed to version {version}."
                record_change(self._store, camera, kind="policy", text=text)
            self._running[camera] = version
