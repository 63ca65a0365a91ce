"""A detector's output for a recording, kept on disk so that no frame is detected twice."""

import hashlib
import sqlite3
from functools import cache
from pathlib import Path

import numpy as np

from common.boxes import Detections
from common.folders import cache_folder
from common.frames import Frame
from models.detectors import load_detector

_shared_detector = cache(load_detector)


class DetectionCache:
    """Call it with a frame of `video`. Each result is stored at once, and survives Ctrl-C."""

    def __init__(
        self,
        video: Path,
        detector: str = "detr",
        *,
        kind: str | None = None,
        threads: int | None = None,
    ) -> None:
        self._detector, self._kind, self._threads = detector, kind, threads
        model = fingerprint(Path(detector)) if Path(detector).is_file() else detector
        self.key = hashlib.sha256(f"{fingerprint(video)} {model} {kind}".encode()).hexdigest()[:32]
        path = cache_folder("detections") / f"{self.key}.sqlite"
        self._database = sqlite3.connect(path, timeout=60, isolation_level=None)
        self._database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            "CREATE TABLE IF NOT EXISTS frames (number INTEGER PRIMARY KEY, sure REAL, rows BLOB)"
        )

    def __call__(self, frame: Frame) -> Detections:
        if (found := self.stored(frame.number)) is None:
            detector = _shared_detector(self._detector, kind=self._kind, threads=self._threads)
            found = detector.detect(frame.colour())
            rows = np.column_stack([found.boxes, found.scores, found.classes]).astype("<f4")
            self._database.execute(
                "REPLACE INTO frames VALUES (?, ?, ?)",
                (frame.number, found.sure_score, rows.tobytes()),
            )
        return found

    def stored(self, number: int) -> Detections | None:
        query = "SELECT sure, rows FROM frames WHERE number = ?"
        for sure_score, packed in self._database.execute(query, (number,)):
            rows = np.frombuffer(packed, "<f4").reshape(-1, 6)
            return Detections(rows[:, :4], rows[:, 4], rows[:, 5].astype(np.int64), sure_score)
        return None

    def close(self) -> None:
        self._database.close()


def fingerprint(path: Path) -> str:
    """A digest of a file's content, or of the files in a folder."""
    digest = hashlib.sha256()
    for file in sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]:
        with file.open("rb") as content:
            digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()
