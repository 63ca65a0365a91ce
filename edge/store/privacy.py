"""What the operator has hidden, which is carried over a restore."""

from dataclasses import dataclass
from typing import Self

from sqlalchemy import Engine, select

from common.layout import Region
from edge.store.layouts import LayoutRow, read_layout, revise_order
from edge.store.preferences import change_preferences, read_preferences


@dataclass(frozen=True)
class Hidden:
    count_only: bool
    privacy_masks: dict[str, tuple[Region, ...]]  # of each camera that has any

    @classmethod
    def read(cls, store: Engine) -> Self:
        with store.connect() as connection:
            cameras = connection.scalars(select(LayoutRow.camera)).all()
        masks = {camera: read_layout(store, camera).privacy_masks for camera in cameras}
        return cls(
            read_preferences(store).count_only,
            {camera: regions for camera, regions in masks.items() if regions},
        )

    def impose(self, store: Engine) -> None:
        """Where this hides nothing, as on a new PC, what `store` hides stays hidden."""
        if self.count_only:
            change_preferences(store, {"count_only": True})
        for camera, regions in self.privacy_masks.items():
            layout = read_layout(store, camera).model_copy(update={"privacy_masks": regions})
            revise_order(store, camera, layout=layout)
