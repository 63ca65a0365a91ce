"""A picture as a vector, for judging how alike two frames are."""

from pathlib import Path
from typing import Any

import numpy as np

from common.boxes import Floats, Image
from common.errors import TandemError
from models.networks import RESNET18
from models.pictures import IMAGENET_DEVIATION, IMAGENET_MEAN, bgra, resize, rgb_planes
from models.runtime import Session, first_line, open_session

USUAL_SIDE = 224


class Embedding:
    """The first output of an ONNX model that takes one picture."""

    def __init__(self, name: str, session: Session) -> None:
        self.name = name
        self._session = session
        (self._input,) = session.get_inputs()
        self._output = session.get_outputs()[0].name
        _, *axes = self._input.shape
        self._channels_last = axes[-1] in (3, 4)
        sides = axes[:2] if self._channels_last else axes[1:]
        height, width = (side if isinstance(side, int) else USUAL_SIDE for side in sides)
        self._size = width, height

    def embed(self, image: Image) -> Floats:
        """The vector of a whole BGR picture: squeezed to fit, since a crop would hide its edges."""
        pixels = self._pixels(resize(image, self._size))
        (vector,) = self._session.run([self._output], {self._input.name: pixels[None]})
        return np.asarray(vector, np.float32).ravel()

    def _pixels(self, image: Image) -> Any:
        if self._input.type == "tensor(uint8)":  # such models normalise for themselves
            rgb = image[..., ::-1]
        else:
            rgb = (rgb_planes(image).transpose(1, 2, 0) - IMAGENET_MEAN) / IMAGENET_DEVIATION
        return rgb if self._channels_last else rgb.transpose(2, 0, 1)


class _BuiltInEmbedding(Embedding):
    def _pixels(self, image: Image) -> Image:
        return bgra(image)


def load_embedding(name: str = "resnet18", *, threads: int | None = None) -> Embedding:
    """Open `resnet18`, or the ONNX file of an image classifier or embedding."""
    if name == RESNET18.name:
        return _BuiltInEmbedding(name, RESNET18.open_fastest(threads=threads))
    if not (path := Path(name).expanduser()).is_file():
        raise TandemError(f"no embedding {name!r}: give resnet18 or an ONNX file")
    session = open_session(path, threads=threads)
    try:
        embedding = Embedding(path.name, session)
        embedding.embed(np.zeros((USUAL_SIDE, USUAL_SIDE, 3), np.uint8))
    except Exception as error:
        raise TandemError(f"cannot run {name} on one picture: {first_line(error)}") from error
    return embedding
