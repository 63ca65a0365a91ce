"""Tiny ONNX detectors that find one bright red object, each with a real model's signature.

Each sees red only in pixels prepared as its real model needs them, so the wrong colour order,
scale or padding gives a wrong box or none.
"""

import numpy as np
import onnx
from onnx import TensorProto, helper

from models.building.graph import Graph
from models.detectors.faster_rcnn import ZOO_MEAN_BGR

SCORE = 0.95
BLOB_SIDE = 320


def floats(*values):
    return np.array(values, np.float32)


def red_box(graph, planes, red, tolerance):
    """The box around the pixels of `planes` (3, height, width) near `red`, and its score."""
    distance = graph("Abs", graph("Sub", planes, red[:, None, None]))
    near = graph("Less", graph("ReduceMax", distance, axes=[0], keepdims=0), floats(tolerance))
    mask = graph("Cast", near, to=TensorProto.FLOAT)
    lines = [graph("ReduceMax", mask, axes=[axis], keepdims=0) for axis in (0, 1)]
    edges = [graph("ArgMax", line, select_last_index=last) for last in (0, 1) for line in lines]
    box = graph("Cast", graph("Concat", *edges, axis=0), to=TensorProto.FLOAT)
    score = graph("Mul", graph("ReduceMax", lines[0]), floats(SCORE))
    return graph("Add", box, floats(0, 0, 1, 1)), score


def save(path, graph, outputs, metadata=None):
    model = onnx.load_from_string(graph.serialise(outputs))
    helper.set_model_props(model, metadata or {})
    onnx.save(model, path)
    return path


def write_blob_detector(path):
    """A YOLO file that calls the one bright red object in a picture a person."""
    return write_yolo(path)


def write_yolo(
    path, layout="v8", index=0, names=None, sides=(BLOB_SIDE, BLOB_SIDE), dtype=np.float32
):
    graph = Graph()
    image = graph("Cast", graph.input("images", dtype, [1, 3, *sides]), to=TensorProto.FLOAT)
    planes = graph("Squeeze", image, np.array([0]))
    box, score = red_box(graph, planes, floats(1, 0, 0), tolerance=0.4)
    to_centre = floats([0.5, 0, -1, 0], [0, 0.5, 0, -1], [0.5, 0, 1, 0], [0, 0.5, 0, 1])
    centred = graph("MatMul", box, to_centre)
    chances = np.eye(len(names) if names else 80, dtype=np.float32)[index]
    parts, shape, unused_after = {
        "v8": ([centred, graph("Mul", score, chances)], [1, -1, 1], [0, 0, 2099]),
        "v5": ([centred, score, chances], [1, 1, -1], [0, 6299, 0]),
        "end-to-end": ([box, score, floats(index)], [1, 1, -1], [0, 299, 0]),
    }[layout]
    answer = graph("Reshape", graph("Concat", *parts, axis=0), np.array(shape))
    answer = graph("Pad", answer, np.array([0, 0, 0, *unused_after]))
    metadata = {"names": repr(dict(enumerate(names)))} if names else None
    return save(path, graph, {"output0": answer}, metadata)


def write_zoo_faster_rcnn(path, label=1):
    """Also finds nothing unless both sides are multiples of 32 and the last pixel is padding."""
    graph = Graph()
    planes = graph.input("image", np.float32, [3, "height", "width"])
    box, score = red_box(graph, planes, floats(0, 0, 255) - ZOO_MEAN_BGR, tolerance=40)
    excess = graph("Mod", graph("Shape", planes, start=1), np.array(32))
    corner = graph("Gather", graph("Reshape", planes, np.array([-1])), np.array([-1]))
    faults = graph("Concat", graph("Cast", excess, to=TensorProto.FLOAT), corner, axis=0)
    score = graph("Sub", score, graph("ReduceL1", faults))
    return save(path, graph, _faster_rcnn_outputs(graph, box, label, score))


def write_torchvision_faster_rcnn(path, label=1, shape=(3, "height", "width"), metadata=None):
    graph = Graph()
    planes = graph.input("image", np.float32, shape)
    if len(shape) == 4:
        planes = graph("Squeeze", planes, np.array([0]))
    box, score = red_box(graph, planes, floats(1, 0, 0), tolerance=0.2)
    return save(path, graph, _faster_rcnn_outputs(graph, box, label, score), metadata)


def _faster_rcnn_outputs(graph, box, label, score):
    return {
        "boxes": graph("Unsqueeze", box, np.array([0])),
        "labels": graph("Identity", np.array([label])),
        "scores": score,
    }
