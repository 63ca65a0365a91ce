"""Box files in MOTChallenge's layout: labels, detections and tracks."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from common.boxes import Detections, Floats, Tracks
from common.classes import CLASS_IDS, CLASS_NAMES
from common.errors import TandemError

MAX_FILE_BYTES = 1 << 30
MAX_BOXES_IN_A_FRAME = 2000

_SEPARATOR = re.compile(r"\s*[,;]\s*|\s+")
# Headings, Excel's hint, and comments, but not a spreadsheet's errors such as #N/A.
_PASSED_OVER = re.compile(r"frame|left|sep=|#(?!n/a|[a-z/0]+[!?])", re.IGNORECASE)
_QUOTED_COMMA = re.compile(r'"-?\d+,\d+(\.\d*)?"')
_OTHER_SEPARATOR = re.compile(r"[;\t]|\d +-?\d")


@dataclass(frozen=True)
class Labels:
    """A data set's true boxes. Each frame has rows of a box, `consider` and visibility."""

    frames: dict[int, Floats]
    ignored: Floats = field(default_factory=lambda: np.empty((0, 4)))  # regions left unlabelled


def read_labels(path: Path, ignore: Path | None = None) -> Labels:
    """Read `frame,id,left,top,width,height,consider,class,visibility`."""
    frames = {
        number: np.column_stack([_corners(rows[:, 2:6]), rows[:, 6], rows[:, 8]])
        for number, rows in _by_frame(path, defaults=(1, -1, -1)).items()
    }
    regions = [row[:4] for _, row in _rows(ignore, least=4)] if ignore else []
    return Labels(frames, _corners(np.array(regions).reshape(-1, 4)))


def read_detections(path: Path) -> dict[int, Detections]:
    """Read `frame,id,left,top,width,height,score,COCO id`. A frame with no rows is left out."""
    frames = {}
    for number, rows in _by_frame(path, defaults=(1, -1)).items():
        # MOTChallenge's own files hold only people, and put -1 there.
        classes = np.where(rows[:, 7] == -1, CLASS_IDS["person"], rows[:, 7])
        if unknown := set(classes.tolist()) - CLASS_NAMES.keys():
            raise TandemError(f"{path}, frame {number}: {min(unknown):g} is not a COCO id")
        frames[number] = Detections(_corners(rows[:, 2:6]), rows[:, 6], classes.astype(np.int64))
    return frames


def read_boxes(path: Path) -> dict[int, Floats]:
    """Read just the boxes of each frame, whatever follows them."""
    return {n: _corners(rows[:, 2:6]) for n, rows in _by_frame(path, defaults=()).items()}


def track_lines(frame: int, tracks: Tracks) -> Iterator[str]:
    """One line of `frame,id,left,top,width,height,score,COCO id,-1,-1` for each track."""
    columns = (tracks.ids, tracks.boxes, tracks.scores, tracks.classes)
    for identity, box, score, kind in zip(*(column.tolist() for column in columns), strict=True):
        left, top, right, bottom = box
        place = f"{left:.2f},{top:.2f},{right - left:.2f},{bottom - top:.2f}"
        yield f"{frame},{identity},{place},{score:.3f},{kind},-1,-1\n"


def _corners(sized: Floats) -> Floats:
    return np.column_stack([sized[:, :2], sized[:, :2] + sized[:, 2:]]).astype(np.float32)


def _by_frame(path: Path, defaults: tuple[float, ...]) -> dict[int, Floats]:
    """The rows of each frame: six columns, then one for each default."""
    frames: defaultdict[int, list[list[float]]] = defaultdict(list)
    for place, row in _rows(path, least=6):
        if row[0] < 1 or not row[0].is_integer():
            raise TandemError(f"{place}: frames are whole numbers from 1, not {row[0]:g}")
        if row[4] < 0 or row[5] < 0:
            raise TandemError(f"{place}: a box's width and height cannot be negative")
        rows = frames[int(row[0])]
        rows.append([*row, *defaults[len(row) - 6 :]][: 6 + len(defaults)])
        if len(rows) > MAX_BOXES_IN_A_FRAME:
            raise TandemError(f"{place}: a frame may have {MAX_BOXES_IN_A_FRAME} boxes at most")
    return {number: np.array(rows) for number, rows in frames.items()}


def _rows(path: Path, least: int) -> Iterator[tuple[str, list[float]]]:
    """Each row of numbers, with its place for messages. A header and comments are passed over."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise TandemError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, typed in enumerate(lines, 1):
            line = typed.replace('"', "").strip(" ,;\t\n")
            if not line or _PASSED_OVER.match(line):
                continue
            place = f"{path}, line {number}"
            if _QUOTED_COMMA.search(typed) or ("," in line and _OTHER_SEPARATOR.search(line)):
                raise TandemError(
                    f"{place}: write decimals with a point and thousands with no comma, "
                    "and use one separator"
                )
            try:
                row = [float(cell) for cell in _SEPARATOR.split(line)]
            except ValueError:
                row = []
            if len(row) < least or not all(math.fabs(cell) < 1e9 for cell in row):
                raise TandemError(
                    f"{place}: expected at least {least} numbers in UTF-8 text, found {line[:60]!r}"
                )
            yield place, row
