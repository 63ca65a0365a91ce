"""The edge's end of the gate. Replaying is left to a process that yields to live detection."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict, TypeAdapter

from common.errors import TandemError
from common.folders import cache_folder
from common.sample import CLIP_NAME
from common.settings import EdgeSettings
from edge.store.learning import Scores

NICENESS = 19
# Detections are kept as they are made, so the next replay carries on from one that ran out of time.
TIME_LIMIT_S = 1800
SCORES: TypeAdapter[Scores] = TypeAdapter(Scores)
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}


class Job(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    live: bytes
    candidate: bytes
    footage: tuple[Path, ...]
    sample_clip: bool
    detector: str
    detector_kind: str | None


@dataclass
class Replayer:
    settings: EdgeSettings
    _is_first: bool = True

    def __call__(self, live: bytes, candidate: bytes) -> Scores:
        # One try at a download is enough: an edge without the internet must not keep knocking.
        may_fetch, self._is_first = self._is_first, False
        has_sample = may_fetch or (cache_folder("samples") / CLIP_NAME).is_file()
        learning = self.settings.learning
        job = Job(
            live=live,
            candidate=candidate,
            footage=learning.footage,
            sample_clip=learning.sample_clip and has_sample,
            detector=self.settings.detector,
            detector_kind=self.settings.detector_kind,
        )
        return _run(job)


def _run(job: Job) -> Scores:
    command = [sys.executable, "-P", "-m", "lab.learning.gate", str(os.getpid())]
    try:
        child = subprocess.run(
            ["nice", "-n", str(NICENESS), *command],
            input=job.model_dump_json(),
            capture_output=True,
            encoding="utf-8",
            env=os.environ | _ONE_THREAD,
            timeout=TIME_LIMIT_S,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise TandemError(f"the replay took over {TIME_LIMIT_S // 60} minutes") from None
    if child.returncode:
        last_words = child.stderr.strip().rpartition("\n")[2]
        raise TandemError(last_words or f"the replay stopped, with status {child.returncode}")
    return SCORES.validate_json(child.stdout)
