"""A Q-network as an ONNX file, which is the one form in which agents are stored and run."""

from pathlib import Path

import numpy as np

from common.boxes import Floats
from common.errors import TandemError
from models.qnetwork import Weights
from models.runtime import open_session

SHIPPED = Path(__file__).parent / "policies"


def export(weights: Weights, inputs: str) -> bytes:
    """The network as ONNX. `inputs` names and versions the layout of its state."""
    # Imported here because cameras run these files but never write them.
    from onnx import TensorProto, helper, numpy_helper

    nodes, value = [], "state"
    last = len(weights) // 2 - 1
    for layer in range(last + 1):
        total = "q" if layer == last else f"sum{layer}"
        nodes.append(
            helper.make_node("Gemm", [value, f"w{2 * layer}", f"w{2 * layer + 1}"], [total])
        )
        if layer < last:
            value = f"relu{layer}"
            nodes.append(helper.make_node("Relu", [total], [value]))
    graph = helper.make_graph(
        nodes,
        inputs,
        [helper.make_tensor_value_info("state", TensorProto.FLOAT, ["batch", len(weights[0])])],
        [helper.make_tensor_value_info("q", TensorProto.FLOAT, ["batch", len(weights[-1])])],
        [numpy_helper.from_array(w.astype(np.float32), f"w{i}") for i, w in enumerate(weights)],
    )
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
    return bytes(model.SerializeToString())


def weights_of(model: bytes) -> Weights:
    """The weights of a file that `export` wrote."""
    from onnx import load_from_string, numpy_helper

    return [numpy_helper.to_array(tensor) for tensor in load_from_string(model).graph.initializer]


class QFunction:
    """Runs an exported network, provided that it was made for the state layout `inputs`."""

    def __init__(self, model: Path | bytes, inputs: str) -> None:
        self._session = open_session(model, threads=1)
        if (found := self._session.get_modelmeta().graph_name) != inputs:
            name = model if isinstance(model, Path) else "this policy"
            raise TandemError(f"{name} is a network for {found!r}, not for {inputs!r}")

    def __call__(self, state: Floats) -> Floats:
        """The value of each action in one state."""
        values: Floats = self._session.run(None, {"state": state[None]})[0][0]
        return values
