"""What the demo's cameras look at."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from appliance.sources import LiveSource
from common.errors import TandemError
from common.sample import sample_clip

MAX_SOURCES = 16  # each is a process, on this one machine
NAME_LETTERS = 56

SAMPLE_CROPS = {
    "West": (0.0, 0.15, 0.6, 0.75),
    "Middle": (0.2, 0.2, 0.8, 0.8),
    "East": (0.4, 0.15, 1.0, 0.75),
}


def camera_views(addresses: Sequence[str]) -> list[dict[str, Any]]:
    """Each camera's own settings: one for each address, or three crops of the sample clip."""
    if not addresses:
        clip = sample_clip()
        return [{"name": name, "source": clip, "crop": crop} for name, crop in SAMPLE_CROPS.items()]
    if len(addresses) > MAX_SOURCES:
        raise TandemError(f"the demo takes at most {MAX_SOURCES} sources, not {len(addresses)}")
    for address in addresses:
        if address != address.encode(errors="replace").decode():
            raise TandemError("a source's name is not UTF-8 text; rename it")
    sources = [LiveSource(address) for address in addresses]
    _wait_for_a_frame(sources)
    views: dict[str, str] = {}
    for address, source in zip(addresses, sources, strict=True):
        name, copies = _name(source), 1
        while name in views:
            copies += 1
            name = f"{_name(source)} {copies}"
        views[name] = address
    return [{"name": name, "source": address} for name, address in views.items()]


def _wait_for_a_frame(sources: Sequence[LiveSource]) -> None:
    """A dead stream may come back, so it stops the demo only if there is nothing else to show."""
    with ExitStack() as stack:
        for source in sources:
            stack.enter_context(source)
        while not any(source.next(0.02) for source in sources):
            if all(problems := [source.problem for source in sources]):
                raise TandemError(f"cannot read {sources[0].name}: {problems[0]}")


def _name(source: LiveSource) -> str:
    _, is_stream, place = source.name.partition("://")
    name = place if is_stream else Path(source.name).stem
    return "".join(filter(str.isprintable, name))[:NAME_LETTERS].strip() or "camera"
