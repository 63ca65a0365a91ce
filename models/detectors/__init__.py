"""Detectors: ONNX files behind one interface, with one set of class names."""

from pathlib import Path

import numpy as np

from common.errors import TandemError
from models.detectors.base import Detector
from models.detectors.detr import load_detr
from models.detectors.faster_rcnn import ZOO_FILE, TorchvisionFasterRcnn, ZooFasterRcnn
from models.detectors.yolo import Yolo
from models.hub import cached_model
from models.runtime import Session, first_line, open_session

__all__ = ["KINDS", "KIND_KEY", "Detector", "load_detector"]

KINDS: dict[str, type[Detector]] = {
    "zoo": ZooFasterRcnn,
    "torchvision": TorchvisionFasterRcnn,
    "yolo": Yolo,
}
KIND_KEY = "tandem.detector_kind"  # in a file's metadata


def load_detector(
    name: str = "detr", *, kind: str | None = None, threads: int | None = None
) -> Detector:
    """Open `detr`, `faster-rcnn` or an ONNX file. `kind` settles what an ambiguous file is."""
    if kind is not None and kind not in KINDS:
        raise TandemError(f"unknown detector kind {kind!r}; choose from {', '.join(KINDS)}")
    if name == "detr":
        return load_detr(threads)
    if name == "faster-rcnn":
        path, kind = cached_model(name, lambda: ZOO_FILE.fetch().read_bytes()), "zoo"
    elif not (path := Path(name).expanduser()).is_file():
        raise TandemError(f"no detector {name!r}: give detr, faster-rcnn or an ONNX file")
    session = open_session(path, threads=threads, gpu=True)
    try:
        detector = KINDS[_settle_kind(name, session, kind)](Path(name).name, session)
        # A file that cannot be run should fail now, not on every keyframe.
        detector.detect(np.zeros((360, 640, 3), np.uint8))
    except TandemError:
        raise
    except Exception as error:
        raise TandemError(f"cannot run {name} as a detector: {first_line(error)}") from error
    return detector


def _settle_kind(name: str, session: Session, asked: str | None) -> str:
    fitting = _fitting_kinds(session)
    if not fitting:
        inputs, outputs = (
            ", ".join(f"{each.name} {each.shape}" for each in side)
            for side in (session.get_inputs(), session.get_outputs())
        )
        raise TandemError(
            f"{name} is neither Faster R-CNN nor YOLO: it takes {inputs} and gives {outputs}"
        )
    if asked and asked not in fitting:
        raise TandemError(f"{name} is of kind {' or '.join(fitting)}, not {asked}")
    if not asked and len(fitting) > 1:
        raise TandemError(
            f"{name} could be of kind {' or '.join(fitting)}, which need different pixels; "
            "say which with --detector-kind, or detector_kind in the settings"
        )
    return asked or fitting[0]


def _fitting_kinds(session: Session) -> list[str]:
    """The kinds that the file's inputs, outputs and metadata allow."""
    inputs = [len(each.shape) for each in session.get_inputs()]
    outputs = session.get_outputs()
    if inputs == [4] and [len(each.shape) for each in outputs] == [3]:
        return ["yolo"]
    if inputs in ([3], [4]) and ["int" in each.type for each in outputs] == [False, True, False]:
        stated = session.get_modelmeta().custom_metadata_map.get(KIND_KEY)
        # The zoo's files have no batch axis.
        return (
            ["torchvision"] if stated == "torchvision" or inputs == [4] else ["zoo", "torchvision"]
        )
    return []
