"""Building a network by name, in float32 or INT8, and measuring the ranges that INT8 needs."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from models.building.detr import detr
from models.building.graph import Array
from models.building.layers import FloatLayers, Int8Layers, Ranges
from models.building.resnet import resnet_embedding
from models.runtime import open_session

_ARCHITECTURES = {"detr": detr, "resnet18": resnet_embedding}


def build(name: str, weights: Path, weight_bits: int) -> bytes:
    layers = _layers(json.loads(_ranges_file(name).read_text()), weight_bits)
    return layers.graph.serialise(_ARCHITECTURES[name](layers, load_file(weights)))


def build_probe(weight_bits: int) -> bytes:
    """Layers whose weights are all the largest there is. White pixels give their largest sums."""
    layers = _layers({"sums": [0, 127 * 16 * 9]}, weight_bits)
    graph, ones, zeros = layers.graph, np.ones((16, 16, 3, 3), np.float32), np.zeros(16, np.float32)
    x = layers.enter(graph.input("white", np.uint8, [1, 16, 16, 16]))
    sums = layers.leave(layers.convolve("sums", x, ones, zeros, stride=1, relu=True))
    products = layers.multiply(layers.leave(x), ones[..., 0, 0], zeros, exact=False)
    return graph.serialise({"sums": sums, "products": products})


def calibrate(name: str, weights: Path, samples: Iterable[Mapping[str, Array]]) -> Path:
    """Replace the network's ranges with the extremes that `samples` reach.

    Nothing is clipped: these networks lose more to a clipped peak than to coarser steps.
    """
    layers = FloatLayers()
    _ARCHITECTURES[name](layers, load_file(weights))
    session = open_session(layers.graph.serialise(layers.activations))
    seen = np.array([[(x.min(), x.max()) for x in session.run(None, each)] for each in samples])
    lows, highs = seen[..., 0].min(axis=0, initial=0), seen[..., 1].max(axis=0, initial=0)
    lines = (
        f'  "{activation}": [{low:.4g}, {high:.4g}]'
        for activation, low, high in zip(layers.activations, lows, highs, strict=True)
    )
    path = _ranges_file(name)
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    return path


def _layers(ranges: Ranges, weight_bits: int) -> FloatLayers:
    return FloatLayers() if weight_bits == 32 else Int8Layers(ranges, 2 ** (weight_bits - 1) - 1)


def _ranges_file(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.ranges.json")
