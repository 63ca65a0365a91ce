"""The networks that Tandem builds for itself, each in the precision that suits the machine.

Only a first start imports `models.building`, and onnx with it: later ones read the cache.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from models.hub import HubFile, cached_model
from models.runtime import CUDA, Session, has_cuda, open_session

FLOAT_BITS = 32

_FOLDER = Path(__file__).parent
_RECIPE = [_FOLDER / "pictures.py", *sorted(_FOLDER.glob("building/*.*"))]


@dataclass(frozen=True)
class Network:
    name: str
    weights: HubFile

    def open_fastest(self, *, threads: int | None = None, gpu: bool = False) -> Session:
        """In float32 on a GPU, and in INT8 on a processor."""
        if gpu and has_cuda():
            session = open_session(self.file(FLOAT_BITS), threads=threads, gpu=True)
            if session.get_providers()[0] == CUDA:
                return session
        return open_session(self.file(safe_weight_bits()), threads=threads)

    def file(self, weight_bits: int) -> Path:
        def build() -> bytes:
            from models.building.networks import build

            return build(self.name, self.weights.fetch(), weight_bits)

        return cached_model(f"{self.name}-{weight_bits}bit", build, _RECIPE)


@cache
def safe_weight_bits() -> int:
    """The widest INT8 weights with which this processor's sums agree with float32.

    Without VNNI, x86 adds pairs of products in 16 bits. Weights of 8 bits can overflow that,
    and weights of 7 cannot.
    """
    truth = _run_probe(FLOAT_BITS)
    agreeing = (bits for bits in (8, 7) if np.allclose(_run_probe(bits), truth, rtol=0.02))
    return next(agreeing, FLOAT_BITS)


def _run_probe(weight_bits: int) -> Any:
    def build() -> bytes:
        from models.building.networks import build_probe

        return build_probe(weight_bits)

    session = open_session(cached_model(f"probe-{weight_bits}bit", build, _RECIPE), threads=1)
    return session.run(None, {"white": np.full((1, 16, 16, 16), 255, np.uint8)})


DETR = Network(
    "detr",
    HubFile(
        "facebook/detr-resnet-50",
        "model.safetensors",
        sha256="830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
        revision="1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    ),
)
RESNET18 = Network(
    "resnet18",
    HubFile(
        "timm/resnet18.a1_in1k",
        "model.safetensors",
        sha256="80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
        revision="491b427b45c94c7fb0e78b5474cc919aff584bbf",
    ),
)
