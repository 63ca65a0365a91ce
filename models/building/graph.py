"""An ONNX graph, written one operator at a time."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

Tensor = str  # a value in the graph, by name
Array = NDArray[Any]
Operand = Tensor | Array | np.generic
Weights = Mapping[str, Array]

_CONTRIB = "com.microsoft"
_CONTRIB_OPERATORS = {"DynamicQuantizeMatMul", "MultiHeadAttention", "QLinearAdd"}


class Graph:
    def __init__(self) -> None:
        self._inputs: list[ValueInfoProto] = []
        self._constants: list[TensorProto] = []
        self._nodes: list[NodeProto] = []

    def input(self, name: str, dtype: type[np.generic], shape: Sequence[int | str]) -> Tensor:
        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._inputs.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def __call__(self, operator: str, *operands: Operand, **attributes: Any) -> Tensor:
        """Apply an operator, and return its result. Arrays among the operands become constants."""
        result = f"{operator}_{len(self._nodes)}"
        inputs = [each if isinstance(each, str) else self._constant(each) for each in operands]
        domain = _CONTRIB if operator in _CONTRIB_OPERATORS else ""
        self._nodes.append(
            helper.make_node(operator, inputs, [result], name=result, domain=domain, **attributes)
        )
        return result

    def serialise(self, outputs: Mapping[str, Tensor]) -> bytes:
        """The model, with these results under these names."""
        naming = [helper.make_node("Identity", [each], [name]) for name, each in outputs.items()]
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(
            self._nodes + naming, "tandem", self._inputs, results, self._constants
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)]
        model: bytes = helper.make_model(
            graph, opset_imports=opsets, ir_version=8
        ).SerializeToString()
        return model

    def _constant(self, value: Array | np.generic) -> Tensor:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name
