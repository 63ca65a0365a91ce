"""DETR (Carion et al., 2020), from weights named as the transformers library names them."""

import re

import numpy as np

from models.building.graph import Operand, Tensor, Weights
from models.building.layers import FloatLayers
from models.building.resnet import resnet

_BACKBONE = "model.backbone.conv_encoder.model."
_DEPTH, _HEADS, _WIDTH = 6, 8, 256
# Rounding moves the boxes if it touches what attention compares, or the heads that answer.
_TOLERATES_INT8 = re.compile(r"\.fc[12]|encoder\.layers.*(v|out)_proj")


def detr(layers: FloatLayers, weights: Weights) -> dict[str, Tensor]:
    """For each of 100 queries, the chance of each class, and a box as centre and size in 0 to 1.

    Beside `image` it takes `positions`, the code of each cell of the feature map.
    """
    graph = layers.graph

    def linear(name: str, x: Operand) -> Tensor:
        matrix, bias = weights[f"{name}.weight"].T, weights[f"{name}.bias"]
        return layers.multiply(x, matrix, bias, exact=not _TOLERATES_INT8.search(name))

    def normalise(name: str, x: Tensor) -> Tensor:
        return graph("LayerNormalization", x, weights[f"{name}.weight"], weights[f"{name}.bias"])

    def attend(name: str, x: Operand, queries: Tensor, keys: Tensor, values: Operand) -> Tensor:
        projected = [
            linear(f"{name}.{role}_proj", each)
            for role, each in {"q": queries, "k": keys, "v": values}.items()
        ]
        mixed = graph("MultiHeadAttention", *projected, num_heads=_HEADS)
        return normalise(f"{name}_layer_norm", graph("Add", x, linear(f"{name}.out_proj", mixed)))

    def attend_to_self(name: str, x: Operand, positions: Operand) -> Tensor:
        placed = graph("Add", x, positions)
        return attend(f"{name}.self_attn", x, placed, placed, x)

    def feed_forward(name: str, x: Tensor) -> Tensor:
        change = linear(f"{name}.fc2", graph("Relu", linear(f"{name}.fc1", x)))
        return normalise(f"{name}.final_layer_norm", graph("Add", x, change))

    features = resnet(layers, {key.removeprefix(_BACKBONE): w for key, w in weights.items()})
    projection = [weights[f"model.input_projection.{part}"] for part in ("weight", "bias")]
    cells = layers.leave(layers.convolve("cells", features, *projection, stride=1, relu=False))
    cells = graph("Transpose", cells, perm=[0, 2, 3, 1])
    cells = graph("Reshape", cells, np.array([1, -1, _WIDTH]))

    positions = graph.input("positions", np.float32, [1, "cells", _WIDTH])
    for name in (f"model.encoder.layers.{n}" for n in range(_DEPTH)):
        cells = feed_forward(name, attend_to_self(name, cells, positions))

    placed_cells = graph("Add", cells, positions)
    queries = weights["model.query_position_embeddings.weight"][None]
    x = graph("Identity", np.zeros_like(queries))
    for name in (f"model.decoder.layers.{n}" for n in range(_DEPTH)):
        x = attend_to_self(name, x, queries)
        x = attend(f"{name}.encoder_attn", x, graph("Add", x, queries), placed_cells, cells)
        x = feed_forward(name, x)
    x = normalise("model.decoder.layernorm", x)

    chances = graph("Softmax", linear("class_labels_classifier", x))
    for n in (0, 1):
        x = graph("Relu", linear(f"bbox_predictor.layers.{n}", x))
    return {"chances": chances, "boxes": graph("Sigmoid", linear("bbox_predictor.layers.2", x))}
