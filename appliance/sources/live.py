"""A live source: a capture thread that fills the local queue and outlasts every fault."""

import math
import re
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from appliance.sources.devices import PiCameraFeed, UsbFeed
from appliance.sources.feeds import Feed, Pulse, RecordingFeed, StoppedError, StreamFeed
from appliance.sources.health import ChangeLog, FreezeWatch
from appliance.sources.local_queue import LocalQueue
from appliance.sources.pictures import Crop, Picture
from appliance.sources.recording import check_fps
from common.allowance import Allowance
from common.errors import TandemError
from common.frames import Frame

SILENT_S = 6.0
FROZEN_RECONNECT_S = 20.0
FIRST_RETRY_S = 0.25
LONGEST_RETRY_S = 5.0
STOP_WAIT_S = 1.0

FROZEN = "it repeats one picture"
SILENT = "no pictures are arriving"


@dataclass(frozen=True)
class Choice:
    address: str = field(repr=False)
    fps: float | None = None


@dataclass
class Trial:
    """An attempt to change the source. The capture thread fills in how it went."""

    choice: Choice
    keep: Callable[[Choice], None]
    over: bool = False
    refusal: str | None = None


class LiveSource:
    """Frames as they happen, while inside `with`. A dead source is a `problem`, not an error."""

    def __init__(self, address: str, *, fps: float | None = None, crop: Crop | None = None) -> None:
        check_fps(fps)
        if crop and not (0 <= crop[0] < crop[2] <= 1 and 0 <= crop[1] < crop[3] <= 1):
            raise TandemError(f"a crop is left, top, right, bottom, from 0 to 1, not {crop}")
        choice = Choice(address.strip(), fps)
        self._feed: Feed | None = _feed_for(choice)
        self._use(choice, self._feed.name)
        self.first_frame = 0  # frames below this number came from a source since replaced
        self._trial: Trial | None = None
        self._crop = crop
        self._queue = LocalQueue()
        self._pulse = Pulse()
        self._log_lock = threading.Lock()
        self._fault: str | None = None
        self._number = 0
        self._arrived_s = time.monotonic()
        # A daemon, so that a capture call that never returns cannot keep the process alive.
        self._thread = threading.Thread(target=self._capture, name="capture", daemon=True)

    def __enter__(self) -> Self:
        self._arrived_s = self._pulse.beat_s = time.monotonic()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._pulse.stopping.set()
        self._queue.close()
        self._thread.join(STOP_WAIT_S)

    def next(self, timeout_s: float) -> Frame | None:
        """The oldest frame that is still fresh, or None if none comes in time."""
        frame = self._queue.get(timeout_s)
        if frame is None:
            self._report()  # a hung capture thread cannot report its own silence
        return frame

    def start_with(self, choice: Choice) -> None:
        """Before entering: use `choice`, which has worked before, even if it is dead just now."""
        try:
            self._feed = _feed_for(choice)
            self._use(choice, self._feed.name)
        except TandemError:  # such as a missing program; it becomes the `problem`
            self._feed = None
            self._use(choice, "the chosen source")

    def try_out(self, choice: Choice, keep: Callable[[Choice], None]) -> Trial:
        """Change to `choice` if it gives a picture and `keep`, called off the loop, can save it.

        The present source rests meanwhile, since both may need one device. One trial at a time.
        """
        self._trial = trial = Trial(choice, keep)
        return trial

    @property
    def queued(self) -> int:
        return len(self._queue)

    @property
    def dropped(self) -> int:
        """Frames lost because the consumer was slow. Those over the `fps` cap do not count."""
        return self._queue.dropped

    @property
    def problem(self) -> str | None:
        """What is wrong, in words for the operator, or None."""
        silent = time.monotonic() - self._arrived_s > SILENT_S
        return self._fault or (SILENT if silent else None)

    @property
    def stuck_s(self) -> float:
        """How long the capture thread has shown no life. Retrying a dead source is life."""
        return time.monotonic() - self._pulse.beat_s

    def _use(self, choice: Choice, name: str) -> None:
        self.choice, self.name = choice, name
        # A burst of two lets a source at the cap, but with jitter, keep all its frames.
        self._rate_cap = Allowance(choice.fps, burst=2) if choice.fps else None
        self._freeze_watch = FreezeWatch()
        self._log = ChangeLog(name)

    def _capture(self) -> None:
        retry_s = FIRST_RETRY_S
        with suppress(StoppedError):
            while True:
                started_s = time.monotonic()
                if trial := self._trial:
                    self._trial = None
                fault = self._run_connection(trial)
                self._pulse.beat()
                if trial and not trial.over:
                    trial.refusal, trial.over = fault, True
                elif fault:
                    self._fault = fault
                    self._report()
                    if self._arrived_s - started_s > LONGEST_RETRY_S:
                        retry_s = FIRST_RETRY_S
                    self._rest(retry_s)
                    retry_s = min(2 * retry_s, LONGEST_RETRY_S)

    def _rest(self, seconds: float) -> None:
        until_s = time.monotonic() + seconds
        while not self._trial and (left_s := until_s - time.monotonic()) > 0:
            self._pulse.sleep(min(left_s, FIRST_RETRY_S))

    def _run_connection(self, trial: Trial | None) -> str | None:
        """Take pictures from one connection, and say why it ended: None is for a new trial."""
        started_s = time.monotonic()
        try:
            if trial:
                feed = _feed_for(trial.choice)
            else:
                feed = self._feed = self._feed or _feed_for(self.choice)
                self.name = feed.name
            with closing(feed.pictures(self._pulse)) as pictures:
                for picture in pictures:
                    self._pulse.beat()
                    if trial and not trial.over:
                        self._adopt(trial, feed)
                    frozen_s = self._take(picture, feed.can_freeze)
                    if min(frozen_s, self._arrived_s - started_s) > FROZEN_RECONNECT_S:
                        return FROZEN
                    if self._trial:
                        return None
        except StoppedError:
            raise
        except TandemError as error:
            return str(error)
        except OSError as error:
            return str(error.strerror).lower()
        except Exception as error:  # its text might quote the address
            return f"capture failed with {type(error).__name__}"
        return "the stream ended"

    def _adopt(self, trial: Trial, feed: Feed) -> None:
        trial.keep(trial.choice)
        if trial.choice.address != self.choice.address:
            self.first_frame = self._number + 1
        self._feed = feed
        self._use(trial.choice, feed.name)
        trial.over = True

    def _take(self, picture: Picture, can_freeze: bool) -> float:
        """Queue `picture`, and return for how long the source has counted as frozen."""
        now_s = max(time.monotonic(), math.nextafter(self._arrived_s, math.inf))
        self._arrived_s = now_s
        frozen_s = self._freeze_watch.frozen_s(picture.grey, now_s) if can_freeze else 0.0
        # Repeats are still handed on: if the scene is merely very still, nothing is lost.
        self._fault = FROZEN if frozen_s else None
        self._report()
        if self._rate_cap is None or self._rate_cap.take(now_s):
            picture = picture.cropped(self._crop) if self._crop else picture
            self._number += 1
            self._queue.put(Frame(self._number, now_s, picture.grey, picture.colour))
        return frozen_s

    def _report(self) -> None:
        with self._log_lock:
            self._log.note(self.problem, time.monotonic())


def _feed_for(choice: Choice) -> Feed:
    address, fps = choice.address, choice.fps
    if "://" in address:
        return StreamFeed(address)
    if re.match(r"usb:|/dev/video\d|/dev/v4l/", address, re.IGNORECASE):
        return UsbFeed(address)
    if address.partition("?")[0].lower() == "picamera":
        return PiCameraFeed(address, fps)
    if not address:
        raise TandemError("the source's address is empty")
    path = Path(address).expanduser()
    if re.search(r":.*@|(pass|pwd)\w*=", address, re.IGNORECASE) and not path.exists():
        # A mistyped URL: "no such file" would quote its password.
        raise TandemError("cannot read a source: a stream's address starts with rtsp:// or http://")
    return RecordingFeed(path, fps)
