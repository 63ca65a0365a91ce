"""Training FFNet: a Q-network for each pace, saved side by side in one file."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
from scipy.linalg import block_diag

from appliance.fastforward.agent import DEFAULT, PAPER, PRESETS, Agent
from appliance.fastforward.pacer import LONE_REST_S, SIGNS, Pacer, Turn
from common.boxes import Floats, Image
from common.classes import DEFAULT_CLASSES
from common.errors import TandemError
from common.files import replacing
from common.pacing import Pace
from lab.fastforward.qlearning import BATCH, Explorer, Step, replay_learning
from lab.fastforward.rewards import default_reward, paper_reward
from lab.fastforward.scenes import Clip, construct_sparse, load_scene, stored_embedding
from lab.fastforward.summarize import Progress
from models.embedding import load_embedding
from models.learner import Learner, LearnerSettings, Transitions
from models.qfile import SHIPPED, export, weights_of
from models.qnetwork import Weights, initial_weights

HIDDEN = (16, 16)
GAMMA = 0.2  # a stride has little effect on the strides after it
EPISODE_S = 30
SCRATCH_JITTER, SITE_JITTER = 0.3, 0.03
USUAL_FPS = 25  # in slower footage the short strides would all be the same
PAPER_HIDDEN = (400, 200, 100)
PAPER_GAMMA = 0.8


@dataclass(frozen=True)
class Trained:
    path: Path
    frames: int
    important_share: float

    def __str__(self) -> str:
        return (
            f"wrote {self.path}, from {self.frames} frames of which {self.important_share:.0%} "
            f"are important; use it with tandem summarize --agent {self.path}"
        )


def train_pace_agent(
    videos: Sequence[Path],
    out: Path,
    *,
    intervals: Path | None = None,
    classes: Sequence[str] = DEFAULT_CLASSES,
    preset: str = DEFAULT.name,
    detector: str = "detr",
    detector_kind: str | None = None,
    embedding: str | None = None,
    from_scratch: bool = False,
    looks: int | None = None,
    seed: int = 0,
    progress: Progress = lambda *_: None,
) -> Trained:
    """Train an agent on `videos`, with `looks` for each pace, and write it to `out`.

    What matters is listed in `intervals`, or else is any moving object of `classes`. The default
    preset starts from the shipped agent, unless an `embedding` joins its state.
    """
    if preset not in PRESETS:
        raise TandemError(f"unknown preset {preset!r}; choose from {', '.join(PRESETS)}")
    check_out(out, videos)
    paper = PRESETS[preset].paper
    model = load_embedding(embedding or "resnet18") if embedding or paper else None
    scene = load_scene(
        videos,
        intervals=intervals,
        classes=classes,
        detector=detector,
        detector_kind=detector_kind,
        embedding=model,
        progress=progress,
    )
    clips = list(scene.values())
    labels = np.concatenate([clip.important for clip in clips])
    if not labels.any():
        raise TandemError("nothing important happens in these videos, so there is nothing to learn")
    if any(clip.times_s[-1] < 3 or len(clip.order) < 40 for clip in clips):
        raise TandemError("training needs videos of at least 3 s and 40 frames")
    rng = np.random.default_rng(seed)
    networks = []
    for pace in Pace:
        report = partial(progress, f"Training the {pace} pace")
        if paper:
            networks.append(learn_as_paper(clips, pace, looks or 200_000, rng, report))
        else:
            start = None if model or from_scratch else shipped_network(pace)
            networks.append(learn(clips, pace, looks or 6000, rng, start, report))
    layout = PRESETS[preset].layout(model.name if model else None)
    with replacing(out) as draft:
        draft.write_bytes(export(side_by_side(networks), layout))
    return Trained(out, len(labels), float(labels.mean()))


def check_out(out: Path, videos: Sequence[Path]) -> None:
    """Fail now, not after the training."""
    if out.is_dir() or not out.parent.is_dir() or out.resolve() in map(Path.resolve, videos):
        raise TandemError(f"cannot write {out}: name a new file, in a folder that exists")


def learn(
    clips: Sequence[Clip],
    pace: Pace,
    looks: int,
    rng: np.random.Generator,
    start: Weights | None = None,
    report: Callable[[float], None] = lambda _: None,
) -> Weights:
    """One pace of the default preset, learnt by driving a pacer through the clips."""
    embeddings = clips[0].embeddings
    inputs = SIGNS + (0 if embeddings is None else embeddings.shape[1])
    strides = DEFAULT.strides[pace]
    weights = start or initial_weights([inputs, *HIDDEN, len(strides)], rng)
    learner = Learner(weights, LearnerSettings())
    explorer = Explorer(learner, rng)
    agent = Agent(
        replace(DEFAULT, strides={Pace.NORMAL: strides}),
        explorer,
        None if embeddings is None else stored_embedding,
    )
    episodes = (_episode(clip, rng, vary=start is None) for clip in cycle(clips))
    steps = (step for clip in episodes for step in _play(clip, agent, explorer, pace))
    jitter = np.zeros(inputs)
    jitter[1:SIGNS] = SITE_JITTER if start else SCRATCH_JITTER
    return replay_learning(learner, explorer, steps, looks, rng, report, jitter)


def _episode(clip: Clip, rng: np.random.Generator, *, vary: bool) -> Clip:
    """A stretch of the clip, or a quiet scene made from it. `vary` also shrinks and dims it."""
    # Starting empty where it can, since a camera that has run for long knows its background.
    starts = np.flatnonzero(~clip.important[: -round(clip.fps)])
    first = rng.choice(starts) if len(starts) else rng.integers(len(clip.order) // 2)
    played = replace(clip, order=clip.order[first : first + round(EPISODE_S * clip.fps)])
    if rng.random() < 0.7 and (sparse := construct_sparse({"": clip}, 1, rng, least_s=1)):
        played = sparse[""]
    if not vary:
        return played
    retimed = np.arange(0, len(played.order) - 0.5, clip.fps / USUAL_FPS).astype(int)
    played = replace(played, fps=USUAL_FPS, order=played.order[retimed])
    height, width = clip.pictures.shape[1:3]
    scale = rng.choice((-1, 1), 2) * rng.choice((1, 0.7, 0.45))
    centre = np.array([width, height]) / 2
    shift = centre * (1 - scale + (1 - abs(scale)) * rng.uniform(-1, 1, 2))
    matrix = np.column_stack([np.diag(scale), shift])
    return replace(played, retouch=partial(_retouched, matrix, rng.choice((1, 1, 0.5))))


def _retouched(matrix: Floats, light: float, picture: Image) -> Image:
    size = picture.shape[1], picture.shape[0]
    warped = cv2.warpAffine(picture, matrix, size, borderValue=(110, 110, 110))
    return np.asarray(cv2.convertScaleAbs(warped, alpha=light), np.uint8)


def _play(clip: Clip, agent: Agent, explorer: Explorer, pace: Pace) -> Iterator[Step]:
    pacer = Pacer("", agent, clip.fps)
    important, at = clip.important, 0
    pacer.look(clip.frame(1))
    while (landing := max(math.ceil(pacer.due_s * clip.fps), at + 1)) < len(important):
        state, action = pacer.state, explorer.action
        # Whole rests, whenever they start: the agent cannot know when its turn comes.
        pacer.turn = Turn(LONE_REST_S, landing / clip.fps / LONE_REST_S)
        pacer.look(clip.frame(landing + 1))
        if at:  # the first stride is not the agent's choice
            reward = default_reward(important, at, landing, clip.fps, pace)
            yield state, action, reward, pacer.state, GAMMA
        at = landing


def learn_as_paper(
    clips: Sequence[Clip],
    pace: Pace,
    looks: int,
    rng: np.random.Generator,
    report: Callable[[float], None] = lambda _: None,
) -> Weights:
    """Batches of consecutive steps, with no replay or target network, as FFNet's code has it."""
    actions = len(PAPER.strides[pace])
    views = [(c.embeddings[c.order], c.important) for c in clips if c.embeddings is not None]
    weights = initial_weights([views[0][0].shape[1], *PAPER_HIDDEN, actions], rng)
    learner = Learner(weights, LearnerSettings(2e-4, "rmsprop", target_every=1, double=False))
    explorer = Explorer(learner, rng)

    def steps() -> Iterator[Step]:
        for states, important in cycle(views):
            at = 0
            while (landing := at + 1 + int(explorer(states[at]).argmax())) < len(states):
                reward = paper_reward(important, at, landing, actions, pace)
                yield states[at], explorer.action, reward, states[landing], PAPER_GAMMA
                at = landing

    stream, batches = steps(), math.ceil(looks / BATCH)
    for done in range(1, batches + 1):
        columns = [np.array(column) for column in zip(*islice(stream, BATCH), strict=True)]
        learner.learn(Transitions._make(columns))
        explorer.epsilon = max(1 - 1.5 * done / batches, 0.1)
        report(done / batches)
    return learner.weights


def side_by_side(networks: Sequence[Weights]) -> Weights:
    """One network that gives the outputs of them all: they share the input and nothing else."""
    return [
        block_diag(*arrays) if depth and depth % 2 == 0 else np.concatenate(arrays, axis=-1)
        for depth, arrays in enumerate(zip(*networks, strict=True))
    ]


def shipped_network(pace: Pace) -> Weights:
    """One pace's own network, cut back out of the shipped file."""
    place = list(Pace).index(pace)
    first = sum(len(DEFAULT.strides[other]) for other in list(Pace)[:place])
    units = [
        slice(None),
        *(slice(place * width, (place + 1) * width) for width in HIDDEN),
        slice(first, first + len(DEFAULT.strides[pace])),
    ]
    joined = weights_of((SHIPPED / "ffnet.onnx").read_bytes())
    return [
        array[units[depth // 2 + 1]]
        if depth % 2
        else array[units[depth // 2], units[depth // 2 + 1]]
        for depth, array in enumerate(joined)
    ]
