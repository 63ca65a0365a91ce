"""Making one summary, in a process of its own that gives way to detection.

A thread would not do: at low priority it could hold the interpreter's lock while the edge waits.
"""

import math
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from zoneinfo import ZoneInfo

import cv2
from pydantic import BaseModel, TypeAdapter

from common.errors import TandemError
from common.pictures import decode_picture
from common.settings import ServerSettings
from edge.fastforward.storyboard import PAGE, Card
from edge.fastforward.summary import Shot, write_summary
from edge.store.database import open_store
from edge.store.moments import Stored, read_moments
from edge.summaries.archive import picture_file, summary_folder
from edge.summaries.editing import edit

FPS = 6
LONGEST_SHARE = 1 / 3  # of the range
MOST_CARDS = 48
NICENESS = 8
TIME_LIMIT_S = 1800


class Script(BaseModel):
    data_folder: Path
    database: str | None
    token: str
    cameras: list[str]
    from_s: float
    until_s: float
    longest_s: float
    time_zone: str


class Film(BaseModel):
    first_s: float
    last_s: float
    length_s: float
    size_bytes: int
    cards: list[Card]


_OUTCOME: TypeAdapter[Film | str | None] = TypeAdapter(Film | str | None)  # a string is a failure


class Filming:
    def __init__(self, script: Script) -> None:
        self.token = script.token
        self._deadline_s = time.monotonic() + TIME_LIMIT_S
        # Files, since a pipe could fill, and the database's address may hold a password.
        self._output = TemporaryFile()  # noqa: SIM115
        with TemporaryFile() as given:
            given.write(script.model_dump_json().encode())
            given.seek(0)
            command = [sys.executable, "-P", "-m", __name__]
            self._process = subprocess.Popen(
                command, stdin=given, stdout=self._output, start_new_session=True
            )
        os.setpriority(
            os.PRIO_PROCESS, self._process.pid, os.getpriority(os.PRIO_PROCESS, 0) + NICENESS
        )

    @property
    def ended(self) -> bool:
        return self._process.poll() is not None or time.monotonic() > self._deadline_s

    def result(self) -> Film | None:
        """Once it has `ended`. None means that there was no picture to show."""
        status = self._process.poll()
        self._output.seek(0)
        output = self._output.read()
        self.abandon()
        if status is None:
            raise TandemError(f"it took over {TIME_LIMIT_S // 60} minutes")
        if status:
            raise TandemError(f"its process ended with status {status}")
        outcome = _OUTCOME.validate_json(output)
        if isinstance(outcome, str):
            raise TandemError(outcome)
        return outcome

    def abandon(self) -> None:
        self._process.kill()
        self._process.wait()
        self._output.close()


def film(script: Script) -> Film | None:
    """Write the video and its stills. With no picture to show, write nothing."""
    length_s = min(script.longest_s, LONGEST_SHARE * (script.until_s - script.from_s))
    store = open_store(ServerSettings(data_folder=script.data_folder, database=script.database))
    found = read_moments(store, script.from_s, script.until_s, script.cameras)
    chosen = edit(found, max(math.floor(length_s * FPS), 1))
    store.dispose()

    shown_s: list[float] = []
    shots = _shots(script.data_folder, chosen, shown_s)
    if (first := next(shots, None)) is None:
        return None
    folder, zone = summary_folder(script.data_folder, script.token), ZoneInfo(script.time_zone)
    cards = write_summary(
        chain([first], shots),
        folder,
        fps=FPS,
        side=max(first.image.shape),
        clock=lambda time_s: f"{datetime.fromtimestamp(time_s, zone):%Y-%m-%d %H:%M:%S}",
    )
    spread = cards[:: math.ceil(len(cards) / MOST_CARDS)]
    for unused in {PAGE, *(card.still for card in cards)} - {card.still for card in spread}:
        (folder / unused).unlink()
    return Film(
        first_s=min(shown_s),
        last_s=max(shown_s),
        length_s=len(shown_s) / FPS,
        size_bytes=sum(file.stat().st_size for file in folder.rglob("*.*")),
        cards=spread,
    )


def _shots(data_folder: Path, chosen: Iterable[Stored], shown_s: list[float]) -> Iterator[Shot]:
    """A picture that is damaged, or has expired meanwhile, is left out."""
    for moment in chosen:
        with suppress(FileNotFoundError, TandemError):
            image = decode_picture(picture_file(data_folder, moment).read_bytes())
            shown_s.append(moment.time_s)
            yield Shot(moment.camera, moment.time_s, image)


def _main() -> None:
    cv2.setNumThreads(1)
    outcome: Film | str | None
    try:
        outcome = film(Script.model_validate_json(sys.stdin.buffer.read()))
    except (TandemError, OSError) as error:
        outcome = str(error)
    sys.stdout.buffer.write(_OUTCOME.dump_json(outcome))


if __name__ == "__main__":
    _main()
