"""Which frames matter, when nobody has listed them: those in which a detector finds movers."""

from collections.abc import Collection, Sequence

import numpy as np

from appliance.sources.skipping import SkippingReader
from common.boxes import Detections, Floats, iou
from lab.detection_cache import DetectionCache

SAMPLE_S = 0.5  # between the frames that the detector sees
PARKED_S = 30.0  # an object that keeps its place for this long is not moving
LEAST_SIDE = 16  # pixels: detectors mistake smaller things, such as far posts, for objects
FAR_SIDE = 48  # pixels: the boxes of smaller objects flicker and jitter, and passers-by hide them


def moving_objects(
    reader: SkippingReader, class_ids: Collection[int], detector: str, kind: str | None = None
) -> tuple[int, list[Floats]]:
    """A step in frames, and the boxes of the moving objects at every such step."""
    step = max(round(SAMPLE_S * reader.fps), 1)
    cache = DetectionCache(reader.recording.path, detector, kind=kind)
    samples = []
    for number in range(1, len(reader) + 1, step):
        if (found := cache.stored(number)) is None:
            found = cache(frame) if (frame := reader.frame(number)) else Detections()
        samples.append(found.of_classes(class_ids))
    cache.close()
    reader.rewind()
    return step, drop_parked(samples, round(PARKED_S * reader.fps / step))


def drop_parked(samples: Sequence[Detections], span: int) -> list[Floats]:
    """The sure boxes of each sample, less those that stay put for `span` samples either way."""
    moving = []
    for index, found in enumerate(samples):
        boxes = found.sure().boxes
        boxes = boxes[(boxes[:, 2:] - boxes[:, :2]).max(1) >= LEAST_SIDE]
        far = (boxes[:, 2:] - boxes[:, :2]).max(1) < FAR_SIDE
        overlap, share = np.where(far, 0.6, 0.7)[:, None], np.where(far, 0.5, 0.8)
        parked = np.zeros(len(boxes), bool)
        for others in (
            samples[max(index - span, 0) : index],
            samples[index + 1 : index + 1 + span],
        ):
            if len(boxes) and len(others) > span / 2:
                there = [(iou(boxes, other.boxes) > overlap).any(1) for other in others]
                parked |= np.mean(there, axis=0) > share
        moving.append(boxes[~parked])
    return moving
