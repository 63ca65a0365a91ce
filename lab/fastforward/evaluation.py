"""Every method on the same labelled scenes."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec

import numpy as np
from numpy.typing import ArrayLike

from appliance.fastforward.agent import Agent
from common.boxes import Floats, Ints
from common.pacing import Coordination
from common.similarity import rescaled
from lab.fastforward import baselines
from lab.fastforward.coverage import Coverage, covered, measure
from lab.fastforward.editing import edit, frames_of
from lab.fastforward.group import Group, Setup
from lab.fastforward.scenes import Clip, Scene

NAMES = {
    Coordination.NONE: "FFNet",
    Coordination.DMVF: "DMVF",
    Coordination.MFFNET: "MFFNet",
    Coordination.MFFNET_DQN: "MFFNet-DQN",
}
LOSS = 0.1
CLOCK_ERROR_S = 2.0
RESTS_S = (0.75, 1.5, 2, 3, 4, 6, 8)  # tried for independent agents
PHASES = 8  # Uniform is averaged over this many starts, so that no figure rests on luck


@dataclass(frozen=True)
class Trial:
    """One method on one scene."""

    looked: Coverage
    summary: Coverage
    frames: int  # of all views
    processed: int
    summary_frames: int
    scene_frames: int
    scene_s: float
    sent_bytes: int = 0
    cpu_s: float = 0


@dataclass(frozen=True)
class Row:
    """One method, with the frames of all scenes pooled."""

    method: str
    view_aware: float
    any_view: float
    summary_coverage: float  # view-aware, of exactly the frames in the summary
    events: int
    events_missed: float  # by the processed frames
    events_unshown: float  # by the summary
    processing_rate: float
    summary_length: float  # as a share of the scene's
    bytes_per_s: float
    frames_per_s: float | None  # of CPU time, with decoding and embedding done beforehand
    staggered_uniform: float | None = None  # its view-aware coverage at this processing rate


def pool(method: str, trials: Sequence[Trial], repeats: int = 1) -> Row:
    def total(value: Callable[[Trial], float]) -> float:
        return sum(map(value, trials))

    important, frames = max(total(lambda t: t.looked.important), 1), total(lambda t: t.frames)
    cpu_s = total(lambda t: t.cpu_s)
    return Row(
        method=method,
        view_aware=total(lambda t: t.looked.view_aware) / important,
        any_view=total(lambda t: t.looked.any_view) / important,
        summary_coverage=total(lambda t: t.summary.view_aware) / important,
        events=round(total(lambda t: t.looked.events) / repeats),
        events_missed=total(lambda t: t.looked.events_missed) / repeats,
        events_unshown=total(lambda t: t.summary.events_missed) / repeats,
        processing_rate=total(lambda t: t.processed) / frames,
        summary_length=total(lambda t: t.summary_frames) / total(lambda t: t.scene_frames),
        bytes_per_s=total(lambda t: t.sent_bytes) / total(lambda t: t.scene_s),
        frames_per_s=frames / cpu_s if cpu_s else None,
    )


def _trial(scene: Scene, looked: Sequence[ArrayLike], shown: Sequence[Ints]) -> Trial:
    labels = [clip.important for clip in scene.values()]
    return Trial(
        looked=measure(labels, looked),
        summary=measure(labels, shown, reach=0),
        frames=sum(map(len, labels)),
        processed=sum(map(np.size, looked)),
        summary_frames=sum(map(len, shown)),
        scene_frames=max(map(len, labels)),
        scene_s=max(len(clip.order) / clip.fps for clip in scene.values()),
    )


def run_agents(name: str, scenes: Sequence[Scene], agent: Agent, setup: Setup) -> Row:
    trials = []
    for seed, scene in enumerate(scenes):
        started_s = time.process_time()
        group = Group(scene, agent, replace(setup, seed=seed))
        selections = group.run()
        takes = edit(scene, selections)
        cpu_s = time.process_time() - started_s
        looked = [selections[view].processed for view in scene]
        trial = _trial(scene, looked, [frames_of(view, takes) for view in scene])
        trials.append(replace(trial, sent_bytes=group.sent_bytes, cpu_s=cpu_s))
    row = pool(name, trials)
    rival = run_uniform(scenes, row.processing_rate, staggered=True)
    return replace(row, staggered_uniform=rival.view_aware)


def _picked(scene: Scene, picks: Sequence[Ints]) -> Trial:
    """A baseline's summary is all that it picked, with the frames that those stand for."""
    shown = [
        np.flatnonzero(covered(frames, len(clip.order))) + 1
        for frames, clip in zip(picks, scene.values(), strict=True)
    ]
    return _trial(scene, picks, shown)


def _count(clip: Clip, rate: float) -> int:
    return max(round(rate * len(clip.order)), 1)


def run_uniform(scenes: Sequence[Scene], rate: float, *, staggered: bool) -> Row:
    trials = []
    for scene in scenes:
        for start in np.arange(PHASES) / PHASES:
            picks = [
                baselines.uniform(
                    len(clip.order), _count(clip, rate), (start + staggered * view / len(scene)) % 1
                )
                for view, clip in enumerate(scene.values())
            ]
            trials.append(_picked(scene, picks))
    return pool(f"Uniform, {'staggered' if staggered else 'synchronised'}", trials, PHASES)


def run_random(scenes: Sequence[Scene], rate: float) -> Row:
    pick = partial(baselines.random_strides, rng=np.random.default_rng(0))
    trials = [
        _picked(scene, [pick(len(clip.order), _count(clip, rate)) for clip in scene.values()])
        for scene in scenes
        for _ in range(PHASES)
    ]
    return pool("Random", trials, PHASES)


def _run_reader(name: str, pick: baselines.Picker, scenes: Sequence[Scene], rate: float) -> Row:
    """A method that reads every frame's embedding, and then picks its share of them."""
    trials = []
    for scene in scenes:
        started_s = time.process_time()
        picks = [pick(_features(clip), _count(clip, rate)) for clip in scene.values()]
        cpu_s = time.process_time() - started_s
        trial = _picked(scene, picks)
        trials.append(replace(trial, processed=trial.frames, cpu_s=cpu_s))
    return pool(name, trials)


def _features(clip: Clip) -> Floats:
    assert clip.embeddings is not None
    return np.array([rescaled(vector) for vector in clip.embeddings])[clip.order]


def has_scikit_learn() -> bool:
    return find_spec("sklearn") is not None


def evaluate(scenes: Sequence[Scene], agent: Agent, *, clustering: bool = True) -> Iterator[Row]:
    """The agents, the baselines at MFFNet's rate, and then the agents under faults."""
    rates = {}
    for coordination, name in NAMES.items():
        row = run_agents(name, scenes, agent, Setup(coordination))
        rates[coordination] = row.processing_rate
        yield row
    rate = rates[Coordination.MFFNET]
    yield run_random(scenes, rate)
    yield run_uniform(scenes, rate, staggered=False)
    yield run_uniform(scenes, rate, staggered=True)
    if clustering and has_scikit_learn():
        yield _run_reader("Online k-means", baselines.online_kmeans, scenes, rate)
        yield _run_reader("Spectral clustering", baselines.spectral_clustering, scenes, rate)
    if clustering:
        yield _run_reader("SMRS", baselines.smrs, scenes, rate)
    for coordination, name in list(NAMES.items())[1:]:
        lossy = Setup(coordination, loss=LOSS)
        yield run_agents(f"{name}, {LOSS:.0%} lost", scenes, agent, lossy)
        shifted = Setup(coordination, clock_error_s=CLOCK_ERROR_S)
        yield run_agents(f"{name}, clocks ±{CLOCK_ERROR_S:g} s", scenes, agent, shifted)


def independent_curve(scenes: Sequence[Scene], agent: Agent) -> list[Row]:
    """Uncoordinated agents, from short rests to long ones."""
    return [
        run_agents(f"FFNet, rests of {rest_s:g} s", scenes, agent, Setup(Coordination.NONE, rest_s))
        for rest_s in RESTS_S
    ]


def rate_for(coverage: float, curve: Sequence[Row]) -> float | None:
    """The least processing rate at which `curve`, or a mix of two of its rows, has `coverage`."""
    rates = [
        float(
            np.interp(
                coverage,
                (low.view_aware, high.view_aware),
                (low.processing_rate, high.processing_rate),
            )
        )
        for low in curve
        for high in curve
        if low.view_aware <= coverage <= high.view_aware
    ]
    return min(rates, default=None)
