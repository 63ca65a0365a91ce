"""Charts of each camera's recent past. They are kept in memory, so they cost the disk nothing."""

import math
import time
from typing import Literal

from common.messages.status import CameraStatus
from dashboard.feature import Addition, Feature
from dashboard.fleet import Fleet
from dashboard.routes import Model
from dashboard.site import Site
from dashboard.trends import Trend

feature = Feature(additions=[Addition("/camera", "history/panel.js")])

Span = Literal["minutes", "hour", "day"]
STEPS_S: dict[Span, float] = {"minutes": 1, "hour": 12, "day": 300}
BINS = {"minutes": 180, "hour": 300, "day": 288}

Means = list[float | None]


class History(Model):
    """Means of the camera's heartbeats, oldest first. A null is a gap."""

    times_s: list[float]
    accuracy: Means
    """Estimated from answers."""
    reward: Means
    handling_s: Means
    waiting_s: Means
    round_trip_s: Means
    keyframes_per_s: Means
    uplink_bytes_per_s: Means


MEASURES = [name for name in History.model_fields if name != "times_s"]


@feature.service
class Recorder:
    def __init__(self, site: Site) -> None:
        self._fleet = site[Fleet]
        self._trends: dict[str, dict[Span, Trend]] = {}
        site.listen(CameraStatus, self._record)
        self._fleet.on_forget.append(lambda name: self._trends.pop(name, None))

    def history(self, name: str, span: Span) -> History:
        now_s = time.monotonic()
        times_s, means = (self._trends.get(name) or _new_trends())[span].read(now_s)
        columns = {
            measure: [None if math.isnan(mean) else mean for mean in column]
            for measure, column in zip(MEASURES, means.T.round(4).tolist(), strict=True)
        }
        return History(times_s=(times_s + time.time() - now_s).round(1).tolist(), **columns)

    def _record(self, status: CameraStatus) -> None:
        if status.camera not in self._trends:
            if status.camera not in self._fleet.heard_names():  # one camera too many
                return
            self._trends[status.camera] = _new_trends()
        values = [getattr(status, measure) for measure in MEASURES]
        for trend in self._trends[status.camera].values():
            trend.add(time.monotonic(), values)


@feature.route("GET", "/api/camera/history")
def get_history(fleet: Fleet, recorder: Recorder, name: str, span: Span = "minutes") -> History:
    """A camera's last three minutes, hour or day, as far back as the dashboard has run."""
    return recorder.history(fleet.camera(name).name, span)


def _new_trends() -> dict[Span, Trend]:
    return {span: Trend(len(MEASURES), step_s, BINS[span] + 1) for span, step_s in STEPS_S.items()}
