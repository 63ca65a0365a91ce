"""The `tandem` command, run as a user runs it."""

import os
import subprocess
import sys

from tests.support.clips import write_walker_clip


def tandem(*arguments, cwd):
    """Run it in `cwd`, with a cache of its own there."""
    command = [sys.executable, "-m", "tandem", *map(str, arguments)]
    env = os.environ | {"XDG_CACHE_HOME": str(cwd / "cache")}
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)


def write_labelled_clip(folder, frames=60):
    """video.mp4 of the walker at 15 frames a second, with exact gt.txt and det.txt."""
    boxes = write_walker_clip(folder / "video.mp4", frames=frames)
    rows = [f"{n},1,{x},{y},{r - x},{b - y}" for n, (x, y, r, b) in enumerate(boxes, 1)]
    (folder / "gt.txt").write_text("".join(f"{row},1,1,-1\n" for row in rows))
    (folder / "det.txt").write_text("".join(f"{row},0.95,1,-1,-1\n" for row in rows))
    return folder
