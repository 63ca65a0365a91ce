"""IDF1 and HOTA of the boxes on show, scored by motrics."""

from pathlib import Path
from typing import NamedTuple

import motrics
import numpy as np

from appliance.core import Camera
from appliance.sources import read_recording
from common.boxes import Floats, Tracks
from common.controls import Controls
from lab.clips import labels_in
from lab.detecting import from_file
from lab.labels import read_detections
from lab.replay import Handled
from lab.run import play
from lab.scoring import centred_in


class Identities(NamedTuple):
    idf1: float
    hota: float
    switches: int


def score_identities(folder: Path, delay_s: float) -> Identities:
    """Every label with `consider` set counts, however hidden or small its object is."""
    labels = labels_in(folder)
    truth = motrics.load_motchallenge(folder / "gt.txt", min_confidence=1)
    detect = from_file(read_detections(folder / "det.txt"), weigh=False)
    shown = {}
    for event in play(Camera(Controls()), read_recording(folder / "video.mp4"), detect, delay_s):
        if isinstance(event, Handled):
            rows = labels.frames.get(event.frame.number, np.empty((0, 6)))
            shown[event.frame.number] = _judged(event.tracks or Tracks(), rows, labels.ignored)
    true_ids, true_boxes, ids, boxes = motrics.align_frames(truth, shown)
    result = motrics.evaluate(motrics.Frames(true_ids, true_boxes), motrics.Frames(ids, boxes))
    return Identities(result.identity.idf1, result.hota.hota, result.clear.num_switches)


def _judged(
    tracks: Tracks, labelled: Floats, ignored: Floats
) -> tuple[list[int], list[tuple[float, float, float, float]]]:
    """Leave out boxes on a label that is not to be considered, or on no label in `ignored`."""
    keep = ~centred_in(tracks.boxes, ignored)
    for row, label in motrics.match_boxes(tracks.boxes.tolist(), labelled[:, :4].tolist()).matches:
        keep[row] = labelled[label, 4] == 1
    return tracks.ids[keep].tolist(), tracks.boxes[keep].tolist()
