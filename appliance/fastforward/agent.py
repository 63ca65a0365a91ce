"""FFNet: from what a look showed, how far to skip at each pace."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from common.boxes import Floats
from common.errors import TandemError
from common.frames import Frame
from common.pacing import Pace
from models.embedding import load_embedding
from models.qfile import SHIPPED, QFunction
from models.runtime import open_session

FOLLOW = 0.0  # the stride to the first frame that the last look does not stand for
REST = math.inf  # the stride to the camera's next turn

Embed = Callable[[Frame], Floats]


@dataclass(frozen=True)
class Preset:
    name: str
    strides: Mapping[Pace, tuple[float, ...]]
    # The paper's strides are in frames, its state is the embedding alone, and a jump stands.
    paper: bool = False

    def layout(self, embedding: str | None) -> str:
        """The name that an agent's file carries, which says what its state is made of."""
        return f"ffnet/1/{self.name}/{embedding or ''}"


DEFAULT = Preset(
    "default",
    {Pace.SLOW: (FOLLOW, 0.75), Pace.NORMAL: (FOLLOW, 0.75, REST), Pace.FAST: (FOLLOW, REST)},
)
PAPER = Preset(
    "paper",
    {pace: tuple(range(1, most + 1)) for pace, most in zip(Pace, (15, 25, 35), strict=True)},
    paper=True,
)
PRESETS = {preset.name: preset for preset in (DEFAULT, PAPER)}


@dataclass(frozen=True)
class Agent:
    """Three Q-networks side by side: `values` gives slow's strides, then normal's, then fast's."""

    preset: Preset
    values: Callable[[Floats], Floats]
    embed: Embed | None = None
    # Trained for the site, so a change that it rests on is known not to matter there.
    selective: bool = False

    def strides(self, state: Floats) -> dict[Pace, float]:
        values, chosen = self.values(state), {}
        for pace, strides in self.preset.strides.items():
            chosen[pace] = strides[int(np.argmax(values[: len(strides)]))]
            values = values[len(strides) :]
        return chosen


def load_agent(path: Path | None = None, embedding: str = "resnet18") -> Agent:
    """The shipped agent, or a trained one. `embedding` is opened only if the agent needs one."""
    selective, path = path is not None, path or SHIPPED / "ffnet.onnx"
    layout = open_session(path, threads=1).get_modelmeta().graph_name
    needed = layout.rpartition("/")[2]
    preset = next((each for each in PRESETS.values() if each.layout(needed) == layout), None)
    if preset is None:
        raise TandemError(f"{path} is a network for {layout!r}, not a fast-forwarding agent")
    if not needed:
        return Agent(preset, QFunction(path, layout), selective=selective)
    if needed != Path(embedding).name:
        raise TandemError(f"{path} was trained on the embedding {needed}: name that file")
    model = load_embedding(embedding)
    return Agent(preset, QFunction(path, layout), lambda f: model.embed(f.colour()), selective)
