"""Groups of cameras, and the pace that each camera is at."""

import math
import time
from collections.abc import Iterator

from prometheus_client import Metric
from werkzeug.exceptions import NotFound

from appliance.fastforward.dmvf import Graph
from common.messages.status import SILENCE_S
from common.messages.summaries import ArchiveStatus, ChangeGroup, Group, Membership, PacerStatus
from common.pacing import PERIOD_S, Coordination, Pace
from dashboard.feature import Feature
from dashboard.features.metrics import family
from dashboard.fleet import Fleet
from dashboard.latest import Latest
from dashboard.routes import Model
from dashboard.site import Site
from edge.store.cameras import known_cameras
from edge.store.groups import read_groups
from edge.store.summaries import summaries_revision
from edge.summaries.grouping import group_of, regrouped

feature = Feature()

# For each field of a status: its metric, and what that means.
CAMERA_FIELDS = {
    "looked_share": ("looked_share", "The share of frames that the pace agent looks at."),
    "pictures": ("pictures_total", "Pictures sent for summaries."),
    "picture_bytes": ("picture_bytes_total", "Bytes of pictures sent for summaries."),
    "dropped": ("dropped_pictures_total", "Pictures that a full outbox lost."),
    "timeouts": ("consensus_timeouts_total", "Steps of DMVF that missed a neighbour."),
}
ARCHIVE_FIELDS = {
    "used_bytes": ("bytes", "The room that summaries and their pictures take."),
    "stored": ("pictures_total", "Pictures stored."),
    "pruned": ("pruned_pictures_total", "Pictures left out as repeats of another view."),
    "dropped": ("dropped_pictures_total", "Pictures lost for want of room or time."),
}


class Member(Model):
    name: str
    group: str | None
    joined: bool
    """Whether the camera reports that it follows `group` as it is now."""
    main_view: bool
    """Whether it is following something on behalf of its group."""
    status: PacerStatus | None
    """It is null while the camera is silent."""


class Pacing(Model):
    groups: list[Group]
    cameras: list[Member]
    archive: ArchiveStatus | None
    """It is null while the edge is silent."""
    revision: str
    """It changes whenever the list of summaries does."""


@feature.service
class Paces:
    """Publishes `Pacing` on the channel `pacing`."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._statuses = Latest(site, PacerStatus).by_camera
        self._archive: tuple[ArchiveStatus | None, float] = None, -math.inf
        site.listen(ArchiveStatus, self._hear_archive)
        site.every(PERIOD_S / 2, self._publish)
        site.measure(self._measure)

    def now(self) -> Pacing:
        store = self._site.store
        groups, statuses = read_groups(store), self._statuses()
        names = sorted(known_cameras(store), key=lambda name: (name.casefold(), name))
        archive, heard_s = self._archive
        return Pacing(
            groups=groups,
            cameras=[self._member(name, groups, statuses.get(name)) for name in names],
            archive=archive if time.monotonic() - heard_s < SILENCE_S else None,
            revision=summaries_revision(store),
        )

    def _member(self, name: str, groups: list[Group], status: PacerStatus | None) -> Member:
        group = group_of(name, groups)
        versions = {Membership(camera=name, group=group, pictures=p).version for p in (True, False)}
        coordinated = group.method != Coordination.NONE
        return Member(
            name=name,
            group=group.name if group in groups else None,
            joined=status is not None and status.version in versions,
            main_view=coordinated and status is not None and status.pace == Pace.SLOW,
            status=status,
        )

    def _hear_archive(self, status: ArchiveStatus) -> None:
        self._archive = status, time.monotonic()

    def _publish(self) -> None:
        self._site.viewers.publish("pacing", self.now().model_dump(mode="json"), keep=True)

    def _measure(self) -> Iterator[Metric]:
        pacing = self.now()
        for field, (metric, meaning) in CAMERA_FIELDS.items():
            values = {m.name: getattr(m.status, field) for m in pacing.cameras if m.status}
            yield family(f"camera_{metric}", meaning, values, "camera")
        for field, (metric, meaning) in ARCHIVE_FIELDS.items():
            yield family(f"summaries_{metric}", meaning, {"": getattr(pacing.archive, field, None)})


@feature.route("GET", "/api/pacing")
def get_pacing(paces: Paces) -> Pacing:
    """The groups, each camera's pace, and how the stored pictures stand."""
    return paces.now()


@feature.route("POST", "/api/groups")
def add_group(site: Site, fleet: Fleet, body: Group) -> Group:
    """Form a group. A camera can be in only one."""
    _regroup(site, fleet, ChangeGroup(group=body))
    return body


@feature.route("PUT", "/api/group")
def change_group(site: Site, fleet: Fleet, name: str, body: Group) -> Group:
    """Replace a group. The body may give it another name."""
    _regroup(site, fleet, ChangeGroup(former=_existing(site, name), group=body))
    return body


@feature.route("DELETE", "/api/group")
def remove_group(site: Site, fleet: Fleet, name: str) -> None:
    """Dissolve a group. Its cameras go on alone, and its summaries stay."""
    _regroup(site, fleet, ChangeGroup(former=_existing(site, name)))


def _existing(site: Site, name: str) -> str:
    if all(group.name != name for group in read_groups(site.store)):
        raise NotFound(f"there is no group named {name!r}")
    return name


def _regroup(site: Site, fleet: Fleet, change: ChangeGroup) -> None:
    """The edge checks the change again, but only a refusal made here can reach the caller."""
    before = read_groups(site.store)
    after = regrouped(before, change, known_cameras(site.store), Graph)
    gone, new = set(before) - set(after), set(after) - set(before)

    def done() -> bool:
        groups = set(read_groups(site.store))
        return new <= groups and not gone & groups

    fleet.ask_edge(change, done)
