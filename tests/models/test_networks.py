"""The real DETR and ResNet-18, from the hub, on the sample clip."""

import os
import subprocess
import sys
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from appliance.sources import read_recording
from common.boxes import iou
from common.classes import CLASS_IDS
from common.sample import sample_clip
from models import networks
from models.detectors import load_detector
from models.detectors.detr import BUDGET_CELLS, CELL, Detr, budget_size
from models.embedding import Embedding, load_embedding, resnet18_inputs
from models.networks import DETR, FLOAT_BITS, RESNET18
from models.runtime import open_session

# The three people in the first frame, as the float32 network boxes them.
PEOPLE = np.array([[252, 218, 283, 310], [501, 157, 531, 232], [642, 240, 686, 322]], np.float32)


@pytest.fixture(scope="module")
def pictures():
    return [frame.colour() for frame in islice(read_recording(sample_clip()), 2)]


def people(detector, image):
    return detector.detect(image).sure().of_classes([CLASS_IDS["person"]]).boxes


def cosine(first, second):
    return first @ second / np.linalg.norm(first) / np.linalg.norm(second)


def test_detr_finds_the_people_in_landscape_and_portrait(pictures):
    detector = load_detector(threads=1)
    found = people(detector, pictures[0])
    assert len(found) == 3
    assert iou(PEOPLE, found).max(axis=1).min() > 0.7
    found = people(detector, pictures[0][:, :400])
    assert len(found) == 1
    assert iou(PEOPLE[:1], found).item() > 0.7
    assert len(people(detector, np.zeros((1, 1, 3), np.uint8))) == 0


def test_detr_finds_them_in_a_hurry_too_though_not_in_the_same_pixels(pictures):
    detector = load_detector(threads=1)
    hurried = detector.detect(pictures[0], hurried=True).sure().boxes
    assert iou(PEOPLE, hurried).max(axis=1).min() > 0.6
    assert iou(people(detector, pictures[0]), hurried).max() < 1


@pytest.mark.parametrize("weight_bits", [FLOAT_BITS, 7])
def test_detr_finds_them_in_the_precisions_of_other_machines(pictures, weight_bits):
    detector = Detr("detr", open_session(DETR.file(weight_bits), threads=1))
    assert iou(PEOPLE, people(detector, pictures[0])).max(axis=1).min() > 0.7


@given(st.integers(1, 8000), st.integers(1, 8000))
def test_every_shape_costs_about_the_same(width, height):
    columns, rows = np.array(budget_size((width, height))) / CELL
    assert columns.is_integer()
    assert rows.is_integer()
    assert 0.6 < columns * rows / BUDGET_CELLS < 1.4


@pytest.mark.parametrize(("overflowing", "chosen"), [((8,), 7), ((8, 7), FLOAT_BITS)])
def test_a_processor_whose_sums_overflow_gets_other_weights(monkeypatch, overflowing, chosen):
    probe = networks._run_probe
    monkeypatch.setattr(
        networks, "_run_probe", lambda bits: np.array(probe(bits)) / (1 + (bits in overflowing))
    )
    assert networks.safe_weight_bits.__wrapped__() == chosen


def test_the_embedding_agrees_with_float32_and_tells_scenes_apart(pictures):
    embedding = load_embedding(threads=1)
    exact = Embedding("float32", open_session(RESNET18.file(FLOAT_BITS)), resnet18_inputs)
    first, second = map(embedding.embed, pictures)
    assert (first.shape, first.dtype) == ((512,), np.float32)
    assert cosine(first, exact.embed(pictures[0])) > 0.98
    assert cosine(first, second) > 0.9 > cosine(first, embedding.embed(pictures[0][400:, :200]))


def test_a_warm_start_loads_neither_the_hubs_client_nor_onnx():
    load_embedding()
    script = "import sys, models.embedding as m; m.load_embedding(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "onnxruntime" in loaded
    assert not {"huggingface_hub", "onnx"} & set(loaded)
    assert os.environ["ORT_DISABLE_TELEMETRY"] == os.environ["HF_HUB_DISABLE_TELEMETRY"] == "1"
