"""ResNet (He et al., 2016) of any depth, from weights named as timm and torchvision name them."""

from itertools import count, takewhile

import numpy as np

from models.building.graph import Array, Tensor, Weights
from models.building.layers import MID_GREY, FloatLayers
from models.pictures import IMAGENET_DEVIATION, IMAGENET_MEAN


def resnet(layers: FloatLayers, weights: Weights) -> Tensor:
    """The last feature map of the input `image`, which is BGRA bytes of any size."""
    graph = layers.graph

    def convolve(x: Tensor, conv: str, norm: str, stride: int = 1, relu: bool = True) -> Tensor:
        return layers.convolve(conv, x, *_folded(weights, conv, norm), stride=stride, relu=relu)

    def block(x: Tensor, name: str, stride: int) -> Tensor:
        shortcut = x
        if f"{name}.downsample.0.weight" in weights:
            shortcut = convolve(x, f"{name}.downsample.0", f"{name}.downsample.1", stride, False)
        strides = [1, stride, 1] if f"{name}.conv3.weight" in weights else [stride, 1]
        for n, each in enumerate(strides, 1):
            x = convolve(x, f"{name}.conv{n}", f"{name}.bn{n}", each, relu=n < len(strides))
        return layers.add_relu(name, x, shortcut)

    image = graph.input("image", np.uint8, [1, "height", "width", 4])
    x = layers.enter(graph("Transpose", image, perm=[0, 3, 1, 2]))
    weight, bias = _folded(weights, "conv1", "bn1")
    x = layers.pool(layers.convolve("conv1", x, _for_bgra(weight), bias, stride=2, relu=True))
    for stage in (1, 2, 3, 4):
        names = (f"layer{stage}.{n}" for n in count())
        for n, name in enumerate(takewhile(lambda each: f"{each}.conv1.weight" in weights, names)):
            x = block(x, name, stride=2 if stage > 1 and n == 0 else 1)
    return x


def resnet_embedding(layers: FloatLayers, weights: Weights) -> dict[str, Tensor]:
    features = layers.leave(resnet(layers, weights))
    return {"embedding": layers.graph("GlobalAveragePool", features)}


def _folded(weights: Weights, conv: str, norm: str) -> tuple[Array, Array]:
    """The weight and bias of one convolution that does the batch norm after it too."""
    gain = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + 1e-5)
    bias = weights[f"{norm}.bias"] - gain * weights[f"{norm}.running_mean"]
    return weights[f"{conv}.weight"] * gain[:, None, None, None], bias


def _for_bgra(weight: Array) -> Array:
    """First-layer weights that take raw BGRA bytes instead of normalised RGB.

    Alpha is constant inside the picture and 0 in the padding, so its weights subtract the mean
    exactly where they should. Four channels also suit INT8 kernels, which take bytes in fours.
    """
    rgb = weight / (IMAGENET_DEVIATION * 255)[:, None, None]
    offsets = (MID_GREY - IMAGENET_MEAN * 255) / (255 - MID_GREY)
    alpha = (rgb * offsets[:, None, None]).sum(axis=1, keepdims=True)
    return np.concatenate([rgb[:, ::-1], alpha], axis=1)
