"""Other people's trackers. They run in an environment of their own, made by `make peers`."""

import hashlib
import json
import pickle
import subprocess
from dataclasses import dataclass
from pathlib import Path

from common.boxes import Detections
from common.errors import TandemError
from common.files import replacing
from common.folders import cache_folder
from lab.bench.plans import Result
from lab.clips import Clip
from lab.labels import Labels

FOLDER = Path(__file__).parent
ENVIRONMENT = FOLDER.parents[2] / ".tools/peers"
_FAMILIES = {"kalman": ("kalman.py", "tuned.json"), "visual": ("visual.py",)}
_SHARED = ("requirements.txt", "../plans.py", "../../scoring.py", "../../../common/boxes.py")


@dataclass(frozen=True)
class Job:
    """A clip, as the other environment gets it."""

    video: Path
    frames: int
    fps: float
    size: tuple[int, int]
    detections: dict[int, Detections]
    labels: Labels

    @classmethod
    def of(cls, clip: Clip, video: Path) -> "Job":
        frames, size = len(clip.frames), clip.frames[0].size
        return cls(video.resolve(), frames, clip.fps, size, clip.detections, clip.labels)

    def found(self, index: int) -> Detections:
        return self.detections.get(index + 1, Detections())


def run_peers(job: Job, video_fingerprint: str) -> list[Result]:
    return [result for family in _FAMILIES for result in _run(family, job, video_fingerprint)]


def _run(family: str, job: Job, video_fingerprint: str) -> list[Result]:
    """The results are kept until the clip or the peers' files change."""
    order = pickle.dumps(job)
    files = [(FOLDER / name).read_bytes() for name in (*_FAMILIES[family], *_SHARED)]
    key = hashlib.sha256(b"".join([order, video_fingerprint.encode(), *files]))
    file = cache_folder("peers") / f"{key.hexdigest()[:32]}.json"
    if not file.exists():
        command = [str(ENVIRONMENT / "bin/python"), "-P", "-m", __name__, family]
        child = subprocess.run(command, input=order, capture_output=True, check=False)
        if child.returncode:
            cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise TandemError(f"the peers failed on {job.video}: {cause}")
        with replacing(file) as draft:
            draft.write_bytes(child.stdout)
    return [Result(*row) for row in json.loads(file.read_bytes())]
