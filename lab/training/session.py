"""From videos to a policy file: detect, gather episodes, fit. Run again, it resumes."""

import hashlib
import shutil
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np

from appliance.policies.experience import Experience, Stretch
from appliance.policies.learned import INPUTS, SHIPPED_POLICY
from common.classes import class_ids
from common.controls import Controls
from common.files import replacing
from common.folders import cache_folder
from common.progress import progress
from lab.detection_cache import DetectionCache
from lab.training.episodes import run_episode
from lab.training.fitting import Recipe, fit
from lab.training.footage import Footage, load_footage
from models.qfile import export, weights_of

MAX_FRAMES = 6000  # from all videos together: at most 800 MB, and minutes of detection


def train_policy(
    videos: Sequence[Path],
    out: Path,
    controls: Controls,
    recipe: Recipe,
    *,
    detector: str = "detr",
    kind: str | None = None,
    fresh: bool = False,
) -> None:
    """Adapt the shipped policy to `videos`, or with `fresh` train one from nothing."""
    with replacing(out) as scratch:  # first, so that a bad path fails before the work
        library: list[Footage] = []
        key = hashlib.sha256(f"{INPUTS} {controls.classes} {recipe.seed}".encode())
        for video in videos:
            with closing(DetectionCache(video, detector, kind=kind)) as cache:
                share = max(MAX_FRAMES // len(videos), 100)
                library += load_footage(video, cache, class_ids(controls.classes), share)
                key.update(cache.key.encode())

        folder = cache_folder(f"training/{key.hexdigest()[:32]}")
        cv2.setNumThreads(1)  # the pictures are too small to share out
        stretches = [
            _episode(folder / f"{number}.npz", library, controls, [recipe.seed, number])
            for number in progress(range(recipe.episodes), "Gathering episodes")
        ]
        start = None if fresh else weights_of(SHIPPED_POLICY.read_bytes())
        rounds = fit(Experience.of(stretches), recipe, start)
        *_, weights = progress(rounds, "Learning", recipe.rounds)
        scratch.write_bytes(export(weights, INPUTS))
    shutil.rmtree(folder)


def _episode(file: Path, library: list[Footage], controls: Controls, seed: list[int]) -> Stretch:
    if not file.exists():
        stretch = run_episode(library, controls, np.random.default_rng(seed))
        with replacing(file) as scratch, scratch.open("wb") as stream:
            np.savez(stream, **asdict(stretch))
    with np.load(file) as arrays:
        return Stretch(**arrays)
