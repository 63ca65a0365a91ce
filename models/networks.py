"""The networks that Tandem builds for itself, each in the precision that suits the machine."""

import json
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from models.hub import HubFile, cached_model
from models.runtime import CUDA, Session, has_cuda, open_session

if TYPE_CHECKING:
    from models.building.graph import Tensor
    from models.building.layers import FloatLayers

_BUILDING = Path(__file__).with_name("building")


@dataclass(frozen=True)
class Network:
    name: str
    weights: HubFile
    architecture: str  # "module:function" in models.building, which only a first start imports

    @property
    def ranges_file(self) -> Path:
        return _BUILDING / f"{self.name}.ranges.json"

    def open_fastest(self, *, threads: int | None = None, gpu: bool = False) -> Session:
        """In float32 on a GPU, and in INT8 on a processor."""
        if gpu and has_cuda():
            session = open_session(self.file(None), threads=threads, gpu=True)
            if session.get_providers()[0] == CUDA:
                return session
        return open_session(self.file(127 if self.ranges_file.exists() else None), threads=threads)

    def file(self, largest_weight: int | None) -> Path:
        def build() -> bytes:
            from models.building.layers import FloatLayers, Int8Layers

            layers = FloatLayers()
            if largest_weight:
                layers = Int8Layers(json.loads(self.ranges_file.read_text()), largest_weight)
            return layers.graph.serialise(self.lay_out(layers))

        recipe = sorted(_BUILDING.glob("*.*"))
        return cached_model(f"{self.name}-{largest_weight or 'float32'}", build, recipe)

    def lay_out(self, layers: "FloatLayers") -> dict[str, "Tensor"]:
        """Write the network into the graph of `layers`, and return its results."""
        from safetensors.numpy import load_file

        module, function = self.architecture.split(":")
        architecture = getattr(import_module(f"models.building.{module}"), function)
        return dict(architecture(layers, load_file(self.weights.fetch())))


DETR = Network(
    "detr",
    HubFile(
        "facebook/detr-resnet-50",
        "model.safetensors",
        sha256="830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
        revision="1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    ),
    "detr:detr",
)
RESNET18 = Network(
    "resnet18",
    HubFile(
        "timm/resnet18.a1_in1k",
        "model.safetensors",
        sha256="80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
        revision="491b427b45c94c7fb0e78b5474cc919aff584bbf",
    ),
    "resnet:resnet_embedding",
)
