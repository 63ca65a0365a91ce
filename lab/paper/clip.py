"""The labelled frames on which the experiments run."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from appliance.sources import read_recording
from common.boxes import Detections, Image, Tracks
from common.errors import TandemError
from lab.clips import labels_in
from lab.labels import Labels, read_detections
from lab.scoring import score_frame

FRAMES = 300
LEAST_FRAMES = 30
MAX_PIXELS = 3840 * 2160  # every picture is held in memory, at a byte a pixel
FILES = ("video.mp4", "gt.txt", "det.txt", "ignore.txt")  # the last is optional


@dataclass(frozen=True)
class Clip:
    name: str
    pictures: list[Image]  # grey
    labels: Labels
    detections: Mapping[int, Detections]  # for every frame

    def __len__(self) -> int:
        return len(self.pictures)

    @cached_property
    def detection_accuracy(self) -> dict[int, float]:
        """Equation 2, for each frame."""
        return {
            number: score_frame(found.sure().boxes, self.labels, number).miou
            for number, found in self.detections.items()
        }

    def tracking_accuracy(self, number: int, tracks: Tracks | None) -> float:
        """Equation 3. A camera that has had no answer yet shows no boxes."""
        return score_frame((tracks or Tracks()).boxes, self.labels, number).miou


def read_clip(folder: Path) -> Clip:
    """The first `FRAMES` frames of a folder that holds `FILES`."""
    if not folder.is_dir():
        raise TandemError(f"{folder} is not a folder")
    video, truth, detected, _ = (folder / name for name in FILES)
    if missing := [file.name for file in (video, truth, detected) if not file.is_file()]:
        raise TandemError(f"{folder} has no {' and no '.join(missing)}")
    labels = labels_in(folder)
    found = read_detections(detected)

    pictures = []
    for frame in islice(read_recording(video), FRAMES):
        if frame.grey.size > MAX_PIXELS:
            raise TandemError(f"{video} is larger than the limit of 3840 by 2160 pixels")
        pictures.append(frame.grey.copy())  # a view would keep the colour planes alive
    if len(pictures) < LEAST_FRAMES:
        raise TandemError(f"{video} has {len(pictures)} frames, and {LEAST_FRAMES} are needed")

    numbers = range(1, len(pictures) + 1)
    detections = {number: found.get(number, Detections()) for number in numbers}
    if not any(number in labels.frames for number in numbers):
        raise TandemError(f"{truth} has no labels in frames 1 to {len(pictures)}")
    if not any(len(boxes.sure()) for boxes in detections.values()):
        raise TandemError(
            f"{detected} has no score over {Detections().sure_score} in frames 1 to {len(pictures)}"
        )
    return Clip(folder.resolve().name, pictures, labels, detections)
