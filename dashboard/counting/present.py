"""What each camera sees now, and its totals for today."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily

from common.messages.counting import Scene
from common.messages.published import Counts
from common.messages.status import HEARTBEAT_S
from dashboard.latest import Latest
from dashboard.routes import Model
from dashboard.site import Site
from edge.counting.ledger import COUNTS_EVERY_S

SCENE_GAUGES: dict[str, tuple[str, Callable[[Scene], float]]] = {
    "good": ("Whether the camera sees well enough to count.", lambda it: it.quality == "good"),
    "view_shifted": ("Whether a shifted view awaits the operator.", lambda it: bool(it.view_shift)),
    "unconfirmed_entries": ("Entries that the edge has yet to store.", lambda it: it.unconfirmed),
    "lost_entries": ("Entries that the camera had no room for.", lambda it: it.lost),
}


class Now(Model):
    scene: Scene | None
    """It is null while the camera is silent."""
    today: Counts | None
    """It is null until the edge is next heard."""


class Present:
    """Publishes itself on the channel `counting`, as a `Now` for each camera."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self.scenes = Latest(site, Scene).by_camera
        self._counts = Latest(site, Counts, 2 * COUNTS_EVERY_S).by_camera
        site.every(HEARTBEAT_S, self._publish)
        site.measure(self._measure)

    def now(self) -> dict[str, Now]:
        scenes, counts = self.scenes(), self._counts()
        return {
            name: Now(scene=scenes.get(name), today=counts.get(name))
            for name in sorted({*scenes, *counts})
        }

    def _publish(self) -> None:
        if self._site.viewers.watched("counting"):
            message = {name: now.model_dump(mode="json") for name, now in self.now().items()}
            self._site.viewers.publish("counting", message)

    def _measure(self) -> Iterator[Metric]:
        scenes, counts = self.scenes().values(), self._counts().values()
        yield _gauge(
            "crossings_today",
            "Crossings since the site's midnight. Read them with minutes_today.",
            ["line", "class", "direction"],
            ((c.camera, t.line, t.label, t.direction, t.count) for c in counts for t in c.totals),
        )
        yield _gauge(
            "minutes_today",
            "Today's minutes by their mark: good, degraded or missing.",
            ["mark"],
            ((one.camera, mark, minutes) for one in counts for mark, minutes in one.coverage),
        )
        yield _gauge(
            "zone_objects",
            "Objects in a zone, if that is known.",
            ["zone"],
            (
                (scene.camera, zone, sum(classes.values()))
                for scene in scenes
                for zone, classes in scene.zones.items()
                if classes is not None
            ),
        )
        for name, (meaning, read) in SCENE_GAUGES.items():
            yield _gauge(name, meaning, [], ((scene.camera, read(scene)) for scene in scenes))


def _gauge(name: str, meaning: str, labels: Sequence[str], rows: Iterable[Sequence[Any]]) -> Metric:
    """A row is the camera, the other labels and the value."""
    metric = GaugeMetricFamily(f"tandem_counting_{name}", meaning, labels=["camera", *labels])
    for *keys, value in rows:
        metric.add_metric(keys, value)
    return metric
