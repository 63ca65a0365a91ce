"""The policy's benchmarks, as tables."""

from collections.abc import Iterator, Sequence

from rich.table import Table

from appliance.policies import Policy
from common.controls import Controls
from common.progress import progress
from lab.bench import crowd
from lab.bench import policy as bench
from lab.clips import Clip

_ALPHAS = (0.1, 0.5, 1, 2, 4, 8, 20, 50)


def report(clips: Sequence[Clip], policy: Policy) -> Iterator[Table]:
    sparse = {f"{c.name}, constructed": made for c in clips if (made := bench.made_sparse(c))}
    busy = [clip for clip in clips if f"{clip.name}, constructed" not in sparse]
    yield _rivalries({clip.name: clip for clip in clips} | sparse, policy)
    if sparse:
        yield _vigilance(sparse, policy)
    yield _alphas(clips, policy)
    yield _crowd(busy or clips, policy)
    yield _grid(clips, policy)


def _rivalries(clips: dict[str, Clip], policy: Policy) -> Table:
    headings = ("Keyframes a second", "Policy", "As many, evenly", "Three times as many")
    table = Table("Clip", *headings, title="Live accuracy, at the defaults and a 0.2 s delay")
    for name, clip in progress(clips.items(), "Against fixed intervals"):
        table.add_row(name, *(f"{value:.3f}" for value in bench.rivalry(clip, policy)))
    return table


def _vigilance(clips: dict[str, Clip], policy: Policy) -> Table:
    headings = ("Keyframes a minute, while empty", "Seconds to a keyframe, for each entrance")
    table = Table("Clip", *headings, title="Quiet scenes")
    for name, clip in clips.items():
        per_minute, waits_s = bench.vigilance(clip, policy)
        table.add_row(name, f"{per_minute:.1f}", ", ".join(f"{wait_s:.2f}" for wait_s in waits_s))
    return table


def _alphas(clips: Sequence[Clip], policy: Policy) -> Table:
    table = Table("Clip", *map(str, _ALPHAS), title="Keyframes at each alpha")
    for clip in progress(clips, "Varying alpha"):
        table.add_row(clip.name, *map(str, bench.keyframes_by_alpha(clip, policy, _ALPHAS)))
    return table


def _crowd(clips: Sequence[Clip], policy: Policy) -> Table:
    headings = (
        "Keyframes a second",
        "Answered in 1 s",
        "Waiting, s",
        "Worst camera's answers a second",
    )
    title = f"{crowd.CAMERAS} cameras, on an edge that answers {crowd.ANSWERS_PER_S} a second"
    table = Table("Beta", *headings, title=title)
    for beta in progress([Controls().beta, 10 * Controls().beta], "Crowding the edge"):
        result = crowd.crowd(clips, policy, Controls(beta=beta))
        table.add_row(f"{beta:g}", *(f"{value:.3f}" for value in result))
    return table


def _grid(clips: Sequence[Clip], policy: Policy) -> Table:
    total = len(bench.CONDITIONS) * len(bench.PRICES)
    cells = list(progress(bench.reward_grid(clips, policy), "Against tuned rules", total))
    wins = sum(cell.ours >= cell.theirs for cell in cells)
    headings = ("Top fps", "Round trip, s", "Alpha", "Beta", "Keyframes a second", "Policy")
    title = f"Reward a second: the policy is at least as good in {wins} of {total} settings"
    table = Table(*headings, "Best rule", "Its reward", title=title)
    for cell in cells:
        settings = (f"{value:g}" for value in cell[:4])
        ours = f"{cell.keyframes_per_s:.2f}", f"{cell.ours:.2f}"
        table.add_row(*settings, *ours, cell.best_rule, f"{cell.theirs:.2f}")
    return table
