import numpy as np
import pytest

from common.errors import TandemError
from models.building.graph import Graph
from models.embedding import load_embedding
from tests.support import graphs

NORMALISED_RED = [2.249, -2.036, -1.804]


def write_mean_colour(path, dtype, shape, axes):
    graph = Graph()
    pixels = graph("Cast", graph.input("x", dtype, shape), to=1)
    return str(graphs.save(path, graph, {"mean": graph("ReduceMean", pixels, axes=axes)}))


@pytest.mark.parametrize(
    ("dtype", "shape", "axes", "expected"),
    [
        (np.float32, [1, 3, 20, 30], [2, 3], NORMALISED_RED),
        (np.float32, ["n", 3, "h", "w"], [2, 3], NORMALISED_RED),
        (np.float32, [1, 20, 30, 3], [1, 2], NORMALISED_RED),
        (np.uint8, [1, 20, 30, 3], [1, 2], [255, 0, 0]),
    ],
)
def test_a_file_gets_rgb_in_its_own_size_and_layout(tmp_path, dtype, shape, axes, expected):
    embedding = load_embedding(write_mean_colour(tmp_path / "m.onnx", dtype, shape, axes))
    red = np.full((90, 160, 3), (0, 0, 255), np.uint8)
    assert embedding.embed(red) == pytest.approx(expected, abs=0.01)


def test_what_is_no_picture_model_is_refused(tmp_path):
    with pytest.raises(TandemError, match="on one picture"):
        load_embedding(write_mean_colour(tmp_path / "m.onnx", np.float32, [1, 8], [1]))
    with pytest.raises(TandemError, match="give resnet18 or an ONNX file"):
        load_embedding("resnet19")
