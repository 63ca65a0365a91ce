"""Live pictures, on the channels `preview/<camera>` and `detected/<camera>`."""

from common.classes import CLASS_NAMES
from common.messages.status import HEARTBEAT_S
from common.messages.viewing import LEASE_S, Detected, Preview, Watch
from dashboard.feature import Feature
from dashboard.fleet import Fleet
from dashboard.site import Site

feature = Feature()

CHANNELS = {Preview: "preview/", Detected: "detected/"}


@feature.service
class Pictures:
    """Asks for a camera's pictures while a browser watches, and hands each on as it came."""

    def __init__(self, site: Site) -> None:
        self._site, self._fleet = site, site[Fleet]
        # Keyframes can be far apart, so a page that opens meanwhile is given the last.
        self._kept: dict[str, Detected] = {}
        site.listen(Preview, self._relay)
        site.listen(Detected, self._relay)
        site.every(LEASE_S / 5, self._renew_leases)
        site.viewers.on_subscribe.append(self._renew_leases)
        site.every(HEARTBEAT_S / 2, self._withdraw_outdated)

    def _renew_leases(self) -> None:
        viewers = self._site.viewers
        for name in self._fleet.heard_names():
            if any(viewers.watched(prefix + name) for prefix in CHANNELS.values()):
                self._site.send(Watch(camera=name))

    def _may_show(self, picture: Detected) -> bool:
        status = self._fleet.status(picture.camera)
        return status is not None and status.may_show(picture)

    def _withdraw_outdated(self) -> None:
        for name in [name for name, picture in self._kept.items() if not self._may_show(picture)]:
            del self._kept[name]
            self._site.viewers.withdraw(CHANNELS[Detected] + name)

    def _relay(self, picture: Preview | Detected) -> None:
        if isinstance(picture, Detected):
            if not self._may_show(picture):
                return
            self._kept[picture.camera] = picture
        message = picture.model_dump()
        message["jpeg"] = picture.tail
        for box in message["boxes"]:
            box["label"] = CLASS_NAMES.get(box["class_id"], "object")
        keep = isinstance(picture, Detected)
        self._site.viewers.publish(CHANNELS[type(picture)] + picture.camera, message, keep=keep)
