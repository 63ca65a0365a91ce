"""The summary writer: pictures with their camera and time in, a video and a storyboard out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from common.boxes import Image
from common.video import VideoWriter
from edge.fastforward.storyboard import PAGE, STILLS, VIDEO, Card, storyboard_page

LONGEST_SIDE = 768  # with more, encoding a busy scene takes longer than looking through it
STILL_SIDE = 320  # also the least for the video, to leave room for the caption
CUT_S = 2.0  # a longer gap between a camera's pictures starts a new card
CARD_S = 10.0  # and so does a card of this length
STILL_AT_S = 1.0  # by now whatever was entering is in view


@dataclass(frozen=True)
class Shot:
    camera: str
    time_s: float
    image: Image  # BGR, of any size


def elapsed(time_s: float) -> str:
    minutes, seconds = divmod(int(time_s), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def write_summary(
    shots: Iterable[Shot],
    folder: Path,
    *,
    fps: float,
    side: int = LONGEST_SIDE,
    clock: Callable[[float], str] = elapsed,
) -> list[Card]:
    """Write the video, one frame for each shot, and the storyboard page with its stills.

    Pictures are scaled until their longer side is `side`, and the first sets the video's shape.
    Only one picture is held at a time. An earlier summary in `folder` is replaced once this one
    is whole. With no shots, the video says that nothing happened.
    """
    side = min(max(side, STILL_SIDE), LONGEST_SIDE)
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".partial-") as name:
        draft = Path(name)
        board = _Board(draft)
        with VideoWriter(draft / VIDEO, fps) as video:
            for index, shot in enumerate(shots):
                board.add(shot, index / fps)
                caption = f"{clock(shot.time_s)}  {shot.camera}"
                video.write(_captioned(_scaled(shot.image, side), caption))
            if not board.cards:
                blank = np.zeros((side * 9 // 16, side, 3), np.uint8)
                video.write(_captioned(blank, "Nothing happened"))
        board.save_still()
        (draft / PAGE).write_text(storyboard_page(board.cards, clock), "utf-8")
        (folder / STILLS).mkdir(exist_ok=True)
        for old in (folder / STILLS).glob("card-*.jpg"):
            old.unlink()
        for file in [*(card.still for card in board.cards), VIDEO, PAGE]:
            (draft / file).replace(folder / file)
    return board.cards


class _Board:
    """Cuts the stream of shots into cards, and saves a still for each."""

    def __init__(self, folder: Path) -> None:
        self.cards: list[Card] = []
        self._folder = folder
        self._still: Image | None = None
        (folder / STILLS).mkdir()

    def add(self, shot: Shot, position_s: float) -> None:
        card = self.cards[-1] if self.cards else None
        if (
            card is None
            or card.camera != shot.camera
            or not 0 <= shot.time_s - card.end_s <= CUT_S
            or shot.time_s - card.start_s >= CARD_S
        ):
            self.save_still()
            still = f"{STILLS}/card-{len(self.cards) + 1:05}.jpg"
            card = Card(shot.camera, shot.time_s, shot.time_s, round(position_s, 3), still)
            self.cards.append(card)
        card.end_s = shot.time_s
        if shot.time_s - card.start_s <= STILL_AT_S:
            self._still = shot.image

    def save_still(self) -> None:
        if self._still is not None:
            picture = _scaled(self._still, STILL_SIDE)
            jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
            (self._folder / self.cards[-1].still).write_bytes(jpeg.tobytes())


def _scaled(image: Image, side: int) -> Image:
    """Always a new array."""
    scale = side / max(image.shape[:2])
    size = [max(round(pixels * scale), 2) for pixels in image.shape[1::-1]]
    # Averaging areas is several times as slow, and needed only past a halving.
    way = cv2.INTER_AREA if scale < 0.5 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image, size, interpolation=way), np.uint8)


def _captioned(image: Image, text: str) -> Image:
    scale = max(image.shape[1] / 1200, 0.45)
    (width, height), below = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
    image[: height + below + 8, : width + 12] //= 4
    origin, white = (6, height + 5), (255, 255, 255)
    cv2.putText(image, text, origin, cv2.FONT_HERSHEY_SIMPLEX, scale, white, 1, cv2.LINE_AA)
    return image
