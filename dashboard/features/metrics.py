"""Prometheus metrics. What is not known is left out, so it never reads as zero."""

from collections.abc import Iterator, Mapping

from flask import Response
from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from dashboard.feature import Feature
from dashboard.fleet import Fleet
from dashboard.site import Site

feature = Feature()

# For each field of a heartbeat: its metric, and what that means. Counters end in `_total`.
CAMERA_FIELDS = {
    "frames": ("frames_total", "Frames handled."),
    "keyframes": ("keyframes_total", "Keyframes sent."),
    "dropped": ("dropped_frames_total", "Frames that the camera had no time for."),
    "unanswered": ("unanswered_keyframes_total", "Keyframes that were refused or lost."),
    "bad_messages": ("bad_messages_total", "Malformed messages that were dropped."),
    "uplink_bytes": ("uplink_bytes_total", "Bytes of keyframes sent."),
    "queue_length": ("queue_length", "Frames in the local queue."),
    "handling_s": ("handling_seconds", "Mean handling delay of a frame."),
    "waiting_s": ("waiting_seconds", "Mean waiting delay of a frame."),
    "round_trip_s": ("round_trip_seconds", "Mean time from a keyframe to its answer."),
    "accuracy": ("estimated_accuracy", "Accuracy, estimated from answers."),
    "reward": ("reward", "Mean reward of a frame."),
    "objects": ("objects", "Objects in view."),
}
EDGE_FIELDS = {
    "answered": ("answers_total", "Keyframes answered."),
    "bad_messages": ("bad_messages_total", "Malformed messages that were dropped."),
    "hurried": ("hurried_total", "Keyframes detected in a hurry, as others waited."),
    "reassigned": ("reassigned_total", "Keyframes taken back from a worker."),
    "bad_boxes": ("bad_boxes_total", "Unusable boxes from the detector."),
    "queue_length": ("queue_length", "Keyframes waiting for the detector."),
    "home_assistant_dropped": ("home_assistant_dropped_total", "Snapshots and commands dropped."),
    "load": ("load", "The share of time spent detecting."),
    "detection_s": ("detection_seconds", "Time to detect in one keyframe."),
}
WORKER_FIELDS = {
    "up": ("up", "Whether the worker is heard."),
    "answered": ("answers_total", "Keyframes answered."),
    "load": ("load", "The share of time spent on jobs."),
    "job_s": ("job_seconds", "Time for one keyframe, with the network."),
}


def family(name: str, meaning: str, values: Mapping[str, float | None], label: str = "") -> Metric:
    """`tandem_<name>`, with a sample for each key of `values`, which `label` names."""
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    metric = kind(f"tandem_{name}", meaning, labels=[label] if label else [])
    for key, value in values.items():
        if value is not None:
            metric.add_metric([key] if label else [], value)
    return metric


@feature.service
class Measures:
    def __init__(self, site: Site) -> None:
        self._site, self._fleet = site, site[Fleet]
        for collect in (self._cameras, self._edge, self._dashboard):
            site.measure(collect)

    def _cameras(self) -> Iterator[Metric]:
        statuses = {camera.name: camera.status for camera in self._fleet.cameras()}
        up = {name: status is not None for name, status in statuses.items()}
        yield family("camera_up", "Whether the camera is heard.", up, "camera")
        for field, (metric, meaning) in CAMERA_FIELDS.items():
            values = {name: getattr(status, field) for name, status in statuses.items() if status}
            yield family(f"camera_{metric}", meaning, values, "camera")

    def _edge(self) -> Iterator[Metric]:
        status = self._fleet.edge().status
        yield family("edge_up", "Whether the edge is heard.", {"": status is not None})
        if status:
            yield family("edge_dropped_total", "Keyframes dropped.", status.dropped, "cause")
            for field, (metric, meaning) in EDGE_FIELDS.items():
                yield family(f"edge_{metric}", meaning, {"": getattr(status, field)})
            for field, (metric, meaning) in WORKER_FIELDS.items():
                values = {each.name: getattr(each, field) for each in status.workers if each.name}
                yield family(f"worker_{metric}", meaning, values, "worker")

    def _dashboard(self) -> Iterator[Metric]:
        viewers = self._site.viewers
        dropped = {**self._site.link.dropped, "slow browser": viewers.dropped}
        yield family("dashboard_viewers", "Open live pages.", {"": len(viewers)})
        yield family("dashboard_dropped_total", "Messages dropped.", dropped, "cause")


@feature.route("GET", "/metrics", media_type="text/plain")
def get_metrics(site: Site) -> Response:
    """Metrics named `tandem_*`, in Prometheus's text format."""
    return Response(generate_latest(site.metrics))
