"""The layers that do most of a network's work, in float32 and in INT8.

A network is described once, against these methods. Calibration runs it with `FloatLayers` and
notes the range of each named activation; `Int8Layers` then builds it again from those ranges.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from onnx import TensorProto

from models.building.graph import Array, Graph, Operand, Tensor

Ranges = Mapping[str, Sequence[float]]  # an activation's name: its lowest and highest value

MID_GREY = 128


class FloatLayers:
    def __init__(self) -> None:
        self.graph = Graph()
        self.activations: dict[str, Tensor] = {}

    def enter(self, pixels: Tensor) -> Tensor:
        """Bytes less `MID_GREY`, in these layers' number format."""
        floats = self.graph("Cast", pixels, to=TensorProto.FLOAT)
        return self.graph("Sub", floats, np.float32(MID_GREY))

    def leave(self, x: Tensor) -> Tensor:
        """Turn the result of a layer back into floats."""
        return x

    def convolve(
        self, name: str, x: Tensor, weight: Array, bias: Array, *, stride: int, relu: bool
    ) -> Tensor:
        x = self.graph("Conv", x, weight, bias, **_geometry(weight, stride))
        return self._noted(name, self.graph("Relu", x) if relu else x)

    def add_relu(self, name: str, first: Tensor, second: Tensor) -> Tensor:
        return self._noted(name, self.graph("Relu", self.graph("Add", first, second)))

    def pool(self, x: Tensor) -> Tensor:
        return self.graph("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)

    def multiply(self, x: Operand, matrix: Array, bias: Array, *, exact: bool) -> Tensor:
        """Floats in and out. Unless `exact`, the product may be worked out in fewer bits."""
        return self.graph("Add", self.graph("MatMul", x, matrix), bias)

    def _noted(self, name: str, x: Tensor) -> Tensor:
        self.activations[name] = x
        return x


class Int8Layers(FloatLayers):
    """Unsigned activations with one scale each; signed weights with one scale a channel.

    There is no ReLU here: the range of a rectified activation starts at 0, so rounding clips it.
    """

    def __init__(self, ranges: Ranges, largest_weight: int) -> None:
        super().__init__()
        self._ranges = ranges
        self._largest_weight = largest_weight
        self._grids: dict[Tensor, tuple[np.float32, np.uint8]] = {}  # scale and zero point

    def enter(self, pixels: Tensor) -> Tensor:
        self._grids[pixels] = np.float32(1), np.uint8(MID_GREY)
        return pixels

    def leave(self, x: Tensor) -> Tensor:
        return self.graph("DequantizeLinear", x, *self._grids[x])

    def convolve(
        self, name: str, x: Tensor, weight: Array, bias: Array, *, stride: int, relu: bool
    ) -> Tensor:
        scale, zero = self._grids[x]
        # The floor keeps the bias of a channel whose weights have decayed within 32 bits.
        steps = np.maximum(
            np.abs(weight).max(axis=(1, 2, 3)) / self._largest_weight,
            (np.abs(bias) + 1e-6) / scale / 2**24,
        ).astype(np.float32)
        whole_weight = _round_kernels(weight / steps[:, None, None, None], self._largest_weight)
        whole_bias = np.rint(bias / (scale * steps)).astype(np.int32)
        geometry = _geometry(weight, stride)
        if weight.shape[1:] == (4, 7, 7) and stride == 2:
            x, whole_weight = _fold_stem(self.graph, x, whole_weight)
            geometry = {"kernel_shape": [4, 4], "pads": [2, 2, 1, 1]}
        operands = [x, scale, zero, whole_weight, steps, np.zeros(len(steps), np.int8)]
        return self._rounded(name, "QLinearConv", operands, whole_bias, **geometry)

    def add_relu(self, name: str, first: Tensor, second: Tensor) -> Tensor:
        operands = [first, *self._grids[first], second, *self._grids[second]]
        return self._rounded(name, "QLinearAdd", operands)

    def pool(self, x: Tensor) -> Tensor:
        pooled = super().pool(x)
        self._grids[pooled] = self._grids[x]
        return pooled

    def multiply(self, x: Operand, matrix: Array, bias: Array, *, exact: bool) -> Tensor:
        if exact:
            return super().multiply(x, matrix, bias, exact=True)
        steps = np.abs(matrix).max(axis=0) / self._largest_weight
        whole = np.rint(matrix / steps).astype(np.int8)
        return self.graph("DynamicQuantizeMatMul", x, whole, steps, "", bias)

    def _rounded(
        self, name: str, operator: str, operands: Sequence[Any], *last: Operand, **attributes: Any
    ) -> Tensor:
        """Apply an operator whose result is rounded to 256 steps across the range of `name`."""
        low, high = self._ranges[name]
        scale = (high - low) / 255
        grid = np.float32(scale), np.uint8(round(-low / scale))
        result = self.graph(operator, *operands, *grid, *last, **attributes)
        self._grids[result] = grid
        return result


def _geometry(weight: Array, stride: int) -> dict[str, list[int]]:
    side = weight.shape[-1]
    return {"kernel_shape": [side] * 2, "strides": [stride] * 2, "pads": [side // 2] * 4}


def _fold_stem(graph: Graph, image: Tensor, weight: Array) -> tuple[Tensor, Array]:
    """Make each 2x2 pixels one of 16 channels, and a ResNet's first kernels 4x4 to match.

    The sums are the same, in half the time: INT8 kernels are slow on few channels.
    The picture's sides must be even.
    """
    pixels = graph("Transpose", image, perm=[0, 2, 3, 1])
    pairs = graph("Reshape", pixels, np.array([0, 0, -1, 8]))
    rows = [graph("Slice", pairs, *np.array([[first], [2**31], [1], [2]])) for first in (0, 1)]
    folded = graph("Transpose", graph("Concat", *rows, axis=3), perm=[0, 3, 1, 2])
    padded = np.pad(weight, [(0, 0), (0, 0), (1, 0), (1, 0)]).reshape(-1, 4, 4, 2, 4, 2)
    return folded, padded.transpose(0, 3, 5, 1, 2, 4).reshape(-1, 16, 4, 4)


def _round_kernels(weight: Array, largest: int) -> Array:
    """Round each kernel so that its sum stays right too (after SQuant, Guo et al., 2022).

    Neighbouring pixels are alike, so errors that cancel within a kernel do little harm.
    """
    taps = weight.reshape(*weight.shape[:2], -1)
    floors = np.floor(taps)
    fractions = taps - floors
    ranks = (-fractions).argsort().argsort()
    rounded = floors + (ranks < np.rint(fractions.sum(axis=-1, keepdims=True)))
    return np.asarray(rounded.clip(-largest, largest), np.int8).reshape(weight.shape)
