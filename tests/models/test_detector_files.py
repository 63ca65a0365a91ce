"""Each signature, on generated graphs that see an object only in rightly prepared pixels."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.classes import CLASS_IDS
from common.errors import TandemError
from models import detectors
from models.building.graph import Graph
from models.detectors import KIND_KEY, load_detector
from tests.support import graphs

DOG = CLASS_IDS["dog"]  # id 18, but the 17th class: past the gaps in COCO's ids
RED, BLUE = (0, 0, 255), (255, 0, 0)

FILES = {
    "zoo": ("zoo", lambda path: graphs.write_zoo_faster_rcnn(path, label=17)),
    "torchvision": ("torchvision", lambda path: graphs.write_torchvision_faster_rcnn(path, DOG)),
    "torchvision, marked": (
        None,
        lambda path: graphs.write_torchvision_faster_rcnn(
            path, DOG, metadata={KIND_KEY: "torchvision"}
        ),
    ),
    "torchvision, one size": (
        None,
        lambda path: graphs.write_torchvision_faster_rcnn(path, DOG, shape=(1, 3, 300, 400)),
    ),
    "yolo v8": (None, lambda path: graphs.write_yolo(path, "v8", index=16)),
    "yolo v5": (None, lambda path: graphs.write_yolo(path, "v5", index=16)),
    "yolo end to end": (None, lambda path: graphs.write_yolo(path, "end-to-end", index=16)),
    "yolo, float16": (None, lambda path: graphs.write_yolo(path, index=16, dtype=np.float16)),
    "yolo, oblong": (None, lambda path: graphs.write_yolo(path, index=16, sides=(384, 640))),
    "yolo, any size": (None, lambda path: graphs.write_yolo(path, index=16, sides=("h", "w"))),
    "yolo, own classes": (None, lambda path: graphs.write_yolo(path, index=1, names=["x", "Dog"])),
    "yolo v5, one class": (None, lambda path: graphs.write_yolo(path, "v5", names=["dog"])),
}


def scene(width, height, colour=RED):
    image = np.full((height, width, 3), 90, np.uint8)
    left, top, right, bottom = box = width // 2, height // 8, width * 3 // 4, height // 2
    image[top:bottom, left:right] = colour
    return image, box


@pytest.mark.parametrize("file", FILES)
def test_each_signature_finds_the_object_in_the_pictures_own_pixels(tmp_path, file):
    kind, write = FILES[file]
    detector = load_detector(str(write(tmp_path / "model.onnx")), kind=kind, threads=1)
    assert (detector.name, detector.provider) == ("model.onnx", "CPUExecutionProvider")
    for size in (640, 360), (301, 533):
        image, box = scene(*size)
        found = detector.detect(image).sure()
        assert found.classes.tolist() == [DOG]
        assert found.boxes[0] == pytest.approx(box, abs=2.5)
    assert len(detector.detect(scene(640, 360, BLUE)[0])) == 0


def test_the_zoo_graph_is_blind_to_torchvisions_pixels_and_the_reverse(tmp_path):
    for file, wrong_kind in ("zoo", "torchvision"), ("torchvision", "zoo"):
        detector = load_detector(str(FILES[file][1](tmp_path / "model.onnx")), kind=wrong_kind)
        assert len(detector.detect(scene(640, 360)[0])) == 0


def test_the_name_faster_rcnn_means_the_zoos_file(tmp_path, monkeypatch):
    file = graphs.write_zoo_faster_rcnn(tmp_path / "zoo.onnx")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(type(detectors.ZOO_FILE), "fetch", lambda _: file)
    assert load_detector("faster-rcnn").detect(scene(640, 360)[0]).classes.tolist() == [1]


@pytest.fixture(scope="module")
def blob_detector(tmp_path_factory):
    return load_detector(str(graphs.write_blob_detector(tmp_path_factory.mktemp("m") / "b.onnx")))


@given(st.integers(1, 1500), st.integers(1, 1500))
def test_boxes_stay_inside_a_picture_of_any_size(blob_detector, width, height):
    found = blob_detector.detect(np.full((height, width, 3), RED, np.uint8))
    assert found.boxes.tolist() == [pytest.approx([0, 0, width, height], abs=0.01)]


def test_bad_boxes_unknown_classes_and_doubles_are_dropped(tmp_path):
    car, truck, person = (CLASS_IDS[name] for name in ("car", "truck", "person"))
    rows = [
        ([10, 10, 50, 50], car, 0.9),
        ([11, 10, 50, 50], truck, 0.95),
        ([10, 10, 50, 50], person, 0.5),
        ([90, -5, 120, 30], person, 0.8),
        ([60, 60, 70, 70], person, 0.1),
        ([60, 60, 60, 70], person, 0.9),
        ([200, 0, 300, 9], person, 0.9),
        ([60, 60, 70, 70], 12, 0.9),
    ]
    found = detect_fixed(tmp_path, rows)
    assert found.classes.tolist() == [truck, person, person]
    assert found.boxes[1] == pytest.approx([90, 0, 100, 30])
    assert len(found.sure()) == 2


@pytest.mark.parametrize(("edge", "score"), [(np.nan, 0.9), (np.inf, 0.9), (9, np.nan)])
def test_nan_is_a_failure_and_not_an_empty_scene(tmp_path, edge, score):
    with pytest.raises(TandemError, match="NaN or infinity"):
        detect_fixed(tmp_path, [([0, 0, edge, 9], 1, score)])


def detect_fixed(tmp_path, rows):
    graph = Graph()
    graph.input("image", np.float32, [1, 3, "height", "width"])
    boxes, labels, scores = zip(*rows, strict=True)
    answers = {"b": graphs.floats(*boxes), "l": np.array(labels), "s": graphs.floats(*scores)}
    outputs = {name: graph("Identity", each) for name, each in answers.items()}
    detector = load_detector(str(graphs.save(tmp_path / "m.onnx", graph, outputs)))
    return detector.detect(np.zeros((100, 100, 3), np.uint8))


def write_identity(path, shape):
    graph = Graph()
    return graphs.save(path, graph, {"same": graph.input("x", np.float32, shape)})


def write_unknown_layout(path):
    graph = Graph()
    image = graph.input("x", np.float32, [1, 3, 32, 32])
    return graphs.save(path, graph, {"y": graph("Reshape", image, np.array([1, 96, 32]))})


@pytest.mark.parametrize(
    ("write", "kind", "cause"),
    [
        (graphs.write_zoo_faster_rcnn, None, "zoo or torchvision.*--detector-kind"),
        (graphs.write_yolo, "zoo", "is of kind yolo, not zoo"),
        (graphs.write_yolo, "ssd", "unknown detector kind 'ssd'"),
        (lambda path: graphs.write_yolo(path, names=["helmet"]), None, "COCO name: helmet"),
        (lambda path: write_identity(path, [1, 3, 8, 8]), None, "neither Faster R-CNN nor YOLO"),
        (write_unknown_layout, None, r"shape \(96, 32\)"),
        (lambda path: path.write_text("<html>\nNot found"), None, "cannot load .*model.onnx"),
        (lambda path: path.touch(), None, "cannot load .*model.onnx"),
        (lambda path: None, None, "give detr, faster-rcnn or an ONNX file"),
    ],
)
def test_a_file_that_cannot_be_used_gets_one_line_with_the_cause(tmp_path, write, kind, cause):
    write(tmp_path / "model.onnx")
    with pytest.raises(TandemError, match=cause) as raised:
        load_detector(str(tmp_path / "model.onnx"), kind=kind)
    assert "\n" not in str(raised.value)
