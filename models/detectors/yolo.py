"""YOLO models, as Ultralytics exports them."""

import ast

import cv2
import numpy as np

from common.boxes import Floats, Image, Ints
from common.classes import CLASS_IDS, CLASS_NAMES
from common.errors import TandemError
from common.pictures import resize
from models.detectors.base import Detector, as_fractions, from_centres
from models.pictures import rgb_planes, scaled_size, size_of
from models.runtime import Session

USUAL_SIDE = 640
BORDER_GREY = (114, 114, 114)


class Yolo(Detector):
    """Takes RGB from 0 to 1, centred between grey borders. Answers in one of three layouts."""

    weak_score = 0.2
    sure_score = 0.4
    overlap = 0.6

    def __init__(self, name: str, session: Session) -> None:
        super().__init__(name, session)
        (self._input,) = session.get_inputs()
        self._ids = _class_ids(name, session)

    def _propose(self, image: Image) -> tuple[Floats, Floats, Ints]:
        *_, height, width = self._input.shape
        fixed = isinstance(width, int) and isinstance(height, int)
        room = np.array((width, height) if fixed else (USUAL_SIDE, USUAL_SIDE))
        size = scaled_size(size_of(image), min(room / size_of(image)))
        spare = room - size if fixed else -np.array(size) % 32
        (left, top), (right, bottom) = (spare // 2).tolist(), (spare - spare // 2).tolist()
        framed = cv2.copyMakeBorder(
            resize(image, size), top, bottom, left, right, cv2.BORDER_CONSTANT, value=BORDER_GREY
        )
        planes = rgb_planes(np.asarray(framed))[None]
        if self._input.type == "tensor(float16)":
            planes = planes.astype(np.float16)
        ((answer,),) = self._session.run(None, {self._input.name: planes})
        boxes, scores, indices = self._read(answer.astype(np.float32, copy=False))
        boxes = boxes - np.array([left, top] * 2, np.float32)
        return as_fractions(boxes, size), scores, self._ids.take(indices, mode="clip")

    def _read(self, answer: Floats) -> tuple[Floats, Floats, Ints]:
        classes = len(self._ids)
        rows, columns = answer.shape
        if rows == 4 + classes and columns != 6:  # YOLOv8, YOLO11: a column for each anchor
            boxes, chances = answer[:4].T, answer[4:].T
        # With one class YOLOv5's rows are six long too, but there are thousands of them.
        elif columns == 6 and (classes > 1 or rows <= 1000):  # YOLOv10, YOLO26, or with NMS
            return answer[:, :4], answer[:, 4], np.nan_to_num(answer[:, 5]).astype(np.int64)
        elif columns == 5 + classes:  # YOLOv5: a row for each anchor, with its objectness
            boxes, chances = answer[:, :4], answer[:, 5:] * answer[:, 4:5]
        else:
            raise TandemError(
                f"{self.name} answers in shape {answer.shape}, "
                f"which is no YOLO detector's for {classes} classes"
            )
        scores = chances.max(axis=1)
        likely = ~(scores <= self.weak_score)  # keeps NaN, for `detect` to refuse
        return from_centres(boxes[likely]), scores[likely], chances[likely].argmax(axis=1)


def _class_ids(name: str, session: Session) -> Ints:
    """The COCO id of each of the model's classes, or 0. A file that names none has COCO's 80."""
    listed = session.get_modelmeta().custom_metadata_map.get("names")
    names = list(ast.literal_eval(listed).values() if listed else CLASS_NAMES.values())
    ids = np.array([CLASS_IDS.get(each.strip().lower(), 0) for each in names])
    if not ids.any():
        raise TandemError(f"none of the classes of {name} has a COCO name: {', '.join(names[:9])}")
    return ids
