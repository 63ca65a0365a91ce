"""ResNet (He et al., 2016) of any depth, from weights named as timm and torchvision name them."""

from itertools import count, takewhile

import numpy as np
from onnx import TensorProto

from models.building.graph import Array, Tensor, Weights
from models.building.layers import FloatLayers
from models.pictures import IMAGENET_DEVIATION, IMAGENET_MEAN


def resnet(layers: FloatLayers, weights: Weights) -> Tensor:
    """The last feature map of the input `image`, which is BGR bytes of any size."""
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

    image = graph.input("image", np.uint8, [1, "height", "width", 3])
    x = graph("Sub", graph("Cast", image, to=TensorProto.FLOAT), IMAGENET_MEAN[::-1] * 255)
    x = layers.enter("image", graph("Transpose", x, perm=[0, 3, 1, 2]))
    weight, bias = _folded(weights, "conv1", "bn1")
    weight = (weight / (IMAGENET_DEVIATION * 255)[:, None, None])[:, ::-1]
    x = layers.pool(layers.convolve("conv1", x, weight, bias, stride=2, relu=True))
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
