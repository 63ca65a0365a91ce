"""Summarise recordings: one pass chooses the frames, and a second writes them."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

from appliance.fastforward.agent import Agent
from appliance.sources.skipping import SkippingReader
from common.errors import TandemError
from common.files import replacing
from common.pacing import MAX_CAMERAS
from edge.fastforward.mffnet import Controller
from edge.fastforward.storyboard import VIDEO
from edge.fastforward.summary import Shot, write_summary
from lab.fastforward.editing import Take, edit, summary_fps
from lab.fastforward.group import Group, Setup

REPORT = "summary.json"

Progress = Callable[[str, float], None]  # what is being done, and the share of it that is done


def camera_names(videos: Sequence[Path]) -> list[str]:
    """Each file's name; with its folder, and then its place, where that tells them apart."""
    if not 0 < len(videos) <= MAX_CAMERAS:
        raise TandemError(f"give from 1 to {MAX_CAMERAS} videos, not {len(videos)}")
    paths = [video.absolute() for video in videos]
    stems = Counter(path.stem for path in paths)
    names = [f"{p.parent.name}/{p.stem}" if stems[p.stem] > 1 else p.stem for p in paths]
    if len(set(names)) < len(names):
        names = [f"{place} {path.name}" for place, path in enumerate(paths, 1)]
    return [name.encode(errors="replace").decode() for name in names]


def summarize(
    videos: Sequence[Path],
    out: Path,
    agent: Agent,
    setup: Setup,
    *,
    controller: Controller | None = None,
    length_s: float | None = None,
    progress: Progress = lambda *_: None,
) -> dict[str, Any]:
    """Write the summary of recordings that start together. Returns what `REPORT` holds."""
    names = camera_names(videos)
    if (out / VIDEO).resolve() in (video.resolve() for video in videos):
        raise TandemError(f"the summary would replace {out / VIDEO}; choose another folder")
    if out.exists() and not out.is_dir():
        raise TandemError(f"{out} is a file; the summary needs a folder")
    with ExitStack() as stack:
        readers = {
            name: stack.enter_context(SkippingReader(video))
            for name, video in zip(names, videos, strict=True)
        }
        out.mkdir(parents=True, exist_ok=True)
        side = max(max(next(iter(each.recording)).size) for each in readers.values())
        duration_s = max(reader.times_s[-1] + 1 / reader.fps for reader in readers.values())
        selections = Group(readers, agent, setup, controller).run(
            lambda now_s: progress("Looking", min(now_s / duration_s, 1))
        )
        kept: dict[str, list[int]] = {name: [] for name in names}
        shots = _shots(readers, edit(readers, selections, length_s), kept, progress)
        fps = summary_fps(readers)
        cards = write_summary(shots, out, fps=fps, side=side)
    report = {
        "coordination": setup.coordination,
        "duration_s": round(duration_s, 3),
        "summary_s": round(sum(map(len, kept.values())) / fps, 3),
        "views": [
            {
                "camera": name,
                "file": str(reader.recording.path),
                "fps": reader.fps,
                "frames": len(reader),
                "processed": selections[name].processed.tolist(),
                "kept": kept[name],
            }
            for name, reader in readers.items()
        ],
        "cards": [asdict(card) for card in cards],
    }
    with replacing(out / REPORT) as draft, draft.open("w", encoding="utf-8") as file:
        json.dump(report, file)
    return report


def _shots(
    readers: Mapping[str, SkippingReader],
    takes: Sequence[Take],
    kept: dict[str, list[int]],
    progress: Progress,
) -> Iterator[Shot]:
    """The takes' pictures. Those that can be decoded are noted in `kept`."""
    for reader in readers.values():
        reader.rewind()
    for done, take in enumerate(takes):
        progress("Writing", done / len(takes))
        for number in take.frames.tolist():
            frame = readers[take.camera].frame(number)
            if frame is not None and frame.number == number:
                kept[take.camera].append(number)
                yield Shot(take.camera, frame.time_s, frame.colour())
    progress("Writing", 1)
