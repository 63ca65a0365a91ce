"""The time that a summary takes, beside that of decoding and embedding every frame."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from appliance.fastforward.agent import Agent
from appliance.sources import read_recording
from lab.fastforward.group import Setup
from lab.fastforward.summarize import summarize
from models.embedding import Embedding


@dataclass(frozen=True)
class Timing:
    wall_s: float
    cpu_s: float  # of all threads, which other work on the machine changes least


def timed(work: Callable[[], object]) -> Timing:
    wall_s, cpu_s = time.perf_counter(), time.process_time()
    work()
    return Timing(time.perf_counter() - wall_s, time.process_time() - cpu_s)


def compare(videos: Sequence[Path], agent: Agent, embedding: Embedding) -> tuple[Timing, Timing]:
    """A whole summary with default settings, and one embedding of each frame. Both start loaded."""

    def embed_all() -> None:
        for video in videos:
            for frame in read_recording(video):
                embedding.embed(frame.colour())

    with TemporaryDirectory() as out:
        return timed(lambda: summarize(videos, Path(out), agent, Setup())), timed(embed_all)
