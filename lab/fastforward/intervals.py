"""Which frames matter, as a user lists them in a CSV file."""

import csv
import re
from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from common.boxes import Floats, Mask
from common.errors import TandemError

MAX_CSV_BYTES = 16 << 20

_COLUMNS = (("first_frame", "last_frame"), ("start_s", "end_s"))
_VIEW_COLUMNS = ("view", "camera", "video", "file")
# A comma before exactly three digits may part thousands, so it is not taken for a decimal one.
_CLOCK = re.compile(r"(\d+:){0,2}\d+((\.|,(?!\d{3}$))\d+)?([eE][+-]?\d{1,2})?", re.ASCII)


def read_intervals(path: Path, names: Sequence[str], times_s: Sequence[Floats]) -> list[Mask]:
    """Each view's important frames, from rows of `first_frame,last_frame` or `start_s,end_s`.

    Both ends count. A `view` column names a video; without one, a row holds for them all.
    """
    header, rows = _table(path)
    ends = next(pair for pair in _COLUMNS if set(pair) <= set(header))
    masks = [np.zeros(len(times), bool) for times in times_s]
    for line, cells in rows:
        place, row = f"{path}, line {line}", dict(zip(header, cells, strict=False))
        if any(cells[len(header) :]):
            raise TandemError(f"{place}: it has more cells than the header")
        first, last = (_number(row.get(column, ""), place) for column in ends)
        if first > last:
            raise TandemError(f"{place}: it ends before it starts")
        by_frame = ends == _COLUMNS[0]
        if by_frame and not (first >= 1 and first.is_integer() and last.is_integer()):
            raise TandemError(f"{place}: frames are whole numbers from 1")
        chosen = _views_named(row["view"], names, place) if row.get("view") else range(len(names))
        if by_frame:
            spans = {view: (int(first) - 1, int(last)) for view in chosen}
        else:
            spans = {
                view: (bisect_left(times_s[view], first), bisect_left(times_s[view], last + 1e-6))
                for view in chosen
            }
        if all(start >= len(masks[view]) for view, (start, _) in spans.items()):
            raise TandemError(f"{place}: it starts after the video has ended")
        for view, (start, stop) in spans.items():
            masks[view][start:stop] = True
    return masks


def _table(path: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header, and the rows below it with their line numbers."""
    if path.stat().st_size > MAX_CSV_BYTES:
        raise TandemError(f"{path} is larger than the limit of {MAX_CSV_BYTES >> 20} MiB")
    lines = path.read_text("utf-8-sig", "replace").splitlines()
    for delimiter in ",;\t":
        try:
            rows = [
                (number, [cell.strip() for cell in cells])
                for number, cells in enumerate(csv.reader(lines, delimiter=delimiter), 1)
                if any(map(str.strip, cells)) and not cells[0].startswith("#")
            ]
        except csv.Error as error:
            raise TandemError(f"{path} is not a CSV file: {error}") from None
        for index, (_, cells) in enumerate(rows):
            header = [re.sub(r"[ -]", "_", cell.lower()) for cell in cells]
            if any(set(pair) <= set(header) for pair in _COLUMNS):
                below = [row for row in rows[index + 1 :] if row[1] != cells]
                return ["view" if name in _VIEW_COLUMNS else name for name in header], below
    raise TandemError(
        f"{path} needs a header with first_frame,last_frame or start_s,end_s, in UTF-8 text"
    )


def _number(cell: str, place: str) -> float:
    if len(cell) > 40 or not _CLOCK.fullmatch(cell):
        raise TandemError(f"{place}: expected a number such as 75, 7.5 or 1:15, not {cell[:40]!r}")
    parts = reversed(cell.replace(",", ".").split(":"))
    return sum(float(part) * 60.0**power for power, part in enumerate(parts))


def _views_named(cell: str, names: Sequence[str], place: str) -> list[int]:
    spellings = {cell.casefold(), Path(cell).stem.casefold()}
    if views := [view for view, name in enumerate(names) if name.casefold() in spellings]:
        return views
    raise TandemError(f"{place}: {cell[:40]!r} is none of the videos: {', '.join(names)}")
