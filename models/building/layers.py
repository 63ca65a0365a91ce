"""The layers that do most of a network's work, in float32 and in INT8.

A network is described once, against these methods. Calibration runs it with `FloatLayers` and
notes the range of each named activation; `Int8Layers` then builds it again from those ranges.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from models.building.graph import Array, Graph, Operand, Tensor

Ranges = Mapping[str, Sequence[float]]  # an activation's name: its lowest and highest value


class FloatLayers:
    def __init__(self) -> None:
        self.graph = Graph()
        self.activations: dict[str, Tensor] = {}

    def enter(self, name: str, x: Tensor) -> Tensor:
        """Bring a float tensor into these layers' number format."""
        self.activations[name] = x
        return x

    def leave(self, x: Tensor) -> Tensor:
        """Turn the result of a layer back into floats."""
        return x

    def convolve(
        self, name: str, x: Tensor, weight: Array, bias: Array, *, stride: int, relu: bool
    ) -> Tensor:
        x = self.graph("Conv", x, weight, bias, **_geometry(weight, stride))
        return self.enter(name, self.graph("Relu", x) if relu else x)

    def add_relu(self, name: str, first: Tensor, second: Tensor) -> Tensor:
        return self.enter(name, self.graph("Relu", self.graph("Add", first, second)))

    def pool(self, x: Tensor) -> Tensor:
        return self.graph("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)


class Int8Layers(FloatLayers):
    """Unsigned activations with one scale each; signed weights with one scale a channel.

    There is no ReLU here: the range of a rectified activation starts at 0, so rounding clips it.
    """

    def __init__(self, ranges: Ranges, largest_weight: int) -> None:
        super().__init__()
        self._ranges = ranges
        self._largest_weight = largest_weight
        self._grids: dict[Tensor, tuple[np.float32, np.uint8]] = {}  # scale and zero point

    def enter(self, name: str, x: Tensor) -> Tensor:
        return self._rounded(name, "QuantizeLinear", [x])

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
        whole_weight = np.rint(weight / steps[:, None, None, None]).astype(np.int8)
        whole_bias = np.rint(bias / (scale * steps)).astype(np.int32)
        operands = [x, scale, zero, whole_weight, steps, np.zeros(len(steps), np.int8)]
        return self._rounded(name, "QLinearConv", operands, whole_bias, **_geometry(weight, stride))

    def add_relu(self, name: str, first: Tensor, second: Tensor) -> Tensor:
        operands = [first, *self._grids[first], second, *self._grids[second]]
        return self._rounded(name, "QLinearAdd", operands)

    def pool(self, x: Tensor) -> Tensor:
        pooled = super().pool(x)
        self._grids[pooled] = self._grids[x]
        return pooled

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
