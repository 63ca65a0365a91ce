"""A picture as a vector, for judging how alike two frames are."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from common.boxes import Floats, Image
from common.errors import TandemError
from common.pictures import resize
from models.networks import RESNET18
from models.pictures import IMAGENET_DEVIATION, IMAGENET_MEAN, bgra
from models.runtime import Session, first_line, open_session

USUAL_SIDE = 224

Feeder = Callable[[Image], dict[str, Any]]  # from a BGR picture to a model's inputs


@dataclass(frozen=True)
class Embedding:
    name: str
    session: Session
    inputs: Feeder

    def embed(self, image: Image) -> Floats:
        """The vector of a whole BGR picture: squeezed to fit, since a crop would hide its edges."""
        return np.asarray(self.session.run(None, self.inputs(image))[0], np.float32).ravel()


def load_embedding(name: str = "resnet18", *, threads: int | None = None) -> Embedding:
    """Open `resnet18`, or the ONNX file of an image classifier or embedding."""
    if name == RESNET18.name:
        return Embedding(name, RESNET18.open_fastest(threads=threads), resnet18_inputs)
    if not (path := Path(name).expanduser()).is_file():
        raise TandemError(f"no embedding {name!r}: give resnet18 or an ONNX file")
    session = open_session(path, threads=threads)
    try:
        embedding = Embedding(path.name, session, _imagenet_feeder(session))
        embedding.embed(np.zeros((USUAL_SIDE, USUAL_SIDE, 3), np.uint8))
    except Exception as error:
        raise TandemError(f"cannot run {name} on one picture: {first_line(error)}") from error
    return embedding


def resnet18_inputs(image: Image) -> dict[str, Any]:
    return {"image": bgra(resize(image, (USUAL_SIDE, USUAL_SIDE)))[None]}


def _imagenet_feeder(session: Session) -> Feeder:
    """RGB in the model's own size and layout, normalised as for ImageNet unless it takes bytes."""
    (picture,) = session.get_inputs()
    _, *axes = picture.shape
    channels_last = axes[-1] == 3
    sides = axes[:2] if channels_last else axes[1:]
    height, width = (side if isinstance(side, int) else USUAL_SIDE for side in sides)

    def inputs(image: Image) -> dict[str, Any]:
        rgb: Any = resize(image, (width, height))[..., ::-1]
        if picture.type != "tensor(uint8)":
            rgb = (rgb / np.float32(255) - IMAGENET_MEAN) / IMAGENET_DEVIATION
        return {picture.name: (rgb if channels_last else rgb.transpose(2, 0, 1))[None]}

    return inputs
