"""The evaluation's figures, as Markdown and as JSON."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict

from common.pacing import Coordination
from lab.fastforward.evaluation import NAMES, Row, rate_for
from lab.markdown import table

_COLUMNS: dict[str, Callable[[Row], str]] = {
    "Method": lambda row: row.method,
    "View-aware": lambda row: f"{row.view_aware:.1%}",
    "Any view": lambda row: f"{row.any_view:.1%}",
    "In summary": lambda row: f"{row.summary_coverage:.1%}",
    "Events missed, unshown": lambda row: f"{row.events_missed:.2g}, {row.events_unshown:.2g}",
    "Processed": lambda row: f"{row.processing_rate:.2%}",
    "Times Uniform": lambda row: (
        f"{row.view_aware / row.staggered_uniform:.2f}" if row.staggered_uniform else ""
    ),
    "Length": lambda row: f"{row.summary_length:.0%}",
    "Bytes/s": lambda row: f"{row.bytes_per_s:.0f}",
    "Frames/s": lambda row: f"{row.frames_per_s:.0f}" if row.frames_per_s else "",
}


def savings(rows: Sequence[Row], curve: Sequence[Row]) -> dict[str, float | None]:
    """The share of frames that each method saves over independent agents with its coverage."""
    methods = {name for way, name in NAMES.items() if way != Coordination.NONE}
    needed = {row: rate_for(row.view_aware, curve) for row in rows if row.method in methods}
    return {row.method: rate and 1 - row.processing_rate / rate for row, rate in needed.items()}


def markdown(rows: Sequence[Row], curve: Sequence[Row]) -> str:
    cells = [
        list(_COLUMNS),
        *([cell(row) for cell in _COLUMNS.values()] for row in (*rows, *curve)),
    ]
    lines = [table(cells)]
    lines += ["", f"Events: {rows[0].events}. Times Uniform: against staggered, at the row's rate."]
    for method, saved in savings(rows, curve).items():
        lines.append(
            f"{method}: no independent agents that were tried have the same coverage."
            if saved is None
            else f"{method}: {saved:.0%} fewer frames than independent agents at equal coverage."
        )
    return "\n".join(lines)


def as_json(rows: Sequence[Row], curve: Sequence[Row]) -> str:
    figures = {
        "methods": [asdict(row) for row in rows],
        "independent": [asdict(row) for row in curve],
        "frames_saved": savings(rows, curve),
    }
    return json.dumps(figures, indent=2)
