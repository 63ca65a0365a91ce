"""The paper's figures 6 to 15, drawn from a set of trials."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from common.boxes import Floats
from lab.paper.claims import CAMERAS, SMOOTHING_EPISODES, smoothed
from lab.paper.experiments import (
    ADA,
    ALONE,
    HEAVIEST,
    HEAVY,
    INDIV,
    LIGHT,
    MEASURES,
    PARAL,
    TOGETHER,
    Run,
    Trial,
    thirds,
)

_WIDTH_IN = 10
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7")
_RIVAL = "#a9b1bb"
_INK = "#1c2430"


class Plot(NamedTuple):
    number: int
    caption: str
    figure: Figure


def plots(trials: Sequence[Trial]) -> list[Plot]:
    def curves(pick: Callable[[Trial], Mapping[str, Floats]]) -> Figure:
        return _curves([pick(trial) for trial in trials])

    def bars(pick: Callable[[Trial], Mapping[str, Run]]) -> Figure:
        return _bars([pick(trial) for trial in trials])

    def decisions(pick: Callable[[Trial], Mapping[str, Run]], *, changing: bool) -> Figure:
        return _decisions([pick(trial) for trial in trials], changing=changing)

    def settings(trial: Trial) -> dict[str, Run]:
        return {str(setting): trial.alone[setting][ADA] for setting in ALONE}

    def cameras(trial: Trial, *names: str) -> dict[str, Run]:
        return {
            f"{name}, {camera}": trial.together[name].camera(index)
            for index, camera in enumerate(CAMERAS)
            for name in names
        }

    def against_paral(trial: Trial) -> dict[str, Run]:
        return {f"{n} {s}": trial.alone[s][n] for s in (HEAVY, HEAVIEST) for n in (ADA, PARAL)}

    def against_indiv(trial: Trial) -> dict[str, Run]:
        whole = {f"{name}, all": trial.together[name] for name in (ADA, INDIV)}
        return whole | cameras(trial, ADA, INDIV)

    trained_on = [f"{camera} {setting}" for camera, setting in zip(CAMERAS, TOGETHER, strict=True)]
    drawn = {
        "One camera: training": curves(lambda t: {str(s): t.curves_alone[s] for s in ALONE}),
        "One camera: Ada at each setting": bars(settings),
        "One camera: Ada's keyframes": decisions(settings, changing=False),
        "Three cameras: federated training": curves(
            lambda t: dict(zip(trained_on, t.curves_together, strict=True))
        ),
        "Three cameras: Ada on each, as the settings change": bars(lambda t: cameras(t, ADA)),
        f"One camera under light load {LIGHT}: Ada and the rules": bars(lambda t: t.alone[LIGHT]),
        "One camera under heavy load: Ada and Paral": bars(against_paral),
        "Three cameras, summed: Ada and the rules": bars(
            lambda t: {name: run for name, run in t.together.items() if name != INDIV}
        ),
        "Three cameras: federated (Ada) and individual training": bars(against_indiv),
        "Three cameras: keyframes as the settings change": decisions(
            lambda t: cameras(t, ADA, INDIV), changing=True
        ),
    }
    return [Plot(number, *item) for number, item in enumerate(drawn.items(), 6)]


def _curves(by_seed: Sequence[Mapping[str, Floats]]) -> Figure:
    """Early losses dwarf the final rewards, so a second panel shows the end close up."""
    figure = Figure((_WIDTH_IN, 3.6), layout="constrained")
    whole, end = figure.subplots(1, 2, width_ratios=(3, 2))
    for name, colour in zip(by_seed[0], _COLOURS, strict=False):
        levels = np.array([smoothed(curves[name]) for curves in by_seed])
        episodes = np.arange(1, levels.shape[1] + 1)
        for axes, span in ((whole, slice(None)), (end, slice(len(episodes) * 2 // 3, None))):
            shown = levels[:, span]
            axes.plot(episodes[span], shown.mean(0), color=colour, label=name)
            axes.fill_between(
                episodes[span], shown.min(0), shown.max(0), color=colour, alpha=0.2, linewidth=0
            )
    for axes in (whole, end):
        if axes.dataLim.height > 1000:
            axes.set_yscale("symlog", linthresh=100)
    whole.set(xlabel="episode", ylabel=f"total reward, mean of {SMOOTHING_EPISODES} episodes")
    figure.legend(handles=whole.lines, frameon=False, loc="outside upper center", ncols=4)
    end.set(xlabel="episode, last third")
    _tidy(whole, end)
    return figure


def _bars(by_seed: Sequence[Mapping[str, Run]]) -> Figure:
    names = list(by_seed[0])
    figure = Figure((_WIDTH_IN, 0.8 + 0.34 * len(names)), layout="constrained")
    panels = figure.subplots(1, len(MEASURES), sharey=True)
    rows = np.arange(len(names))
    for axes, (measure, label) in zip(panels, MEASURES.items(), strict=True):
        totals = np.array([[runs[name].total(measure) for name in names] for runs in by_seed])
        means = totals.mean(0)
        axes.barh(rows, means, 0.7, color=[_colour(name) for name in names])
        axes.plot(totals.T, rows, "o", color=_INK, markersize=2.5, clip_on=False)
        for row, mean in zip(rows, means, strict=True):
            text = f"{mean:,.{0 if abs(mean) >= 1000 else 1}f}"
            beside = axes.get_yaxis_transform()
            axes.text(-0.04, row, text, transform=beside, ha="right", va="center", size=9)
        if np.abs(totals).max() > 5000:
            axes.set_xscale("symlog", linthresh=100)
            label += ", log scale"
        if not totals.any():
            axes.set_xlim(0, 1)
        axes.axvline(0, color=_INK, linewidth=0.6)
        axes.set_title(label, size=10, loc="left")
        axes.spines[:].set_visible(False)
        axes.tick_params(which="both", left=False, bottom=False, labelbottom=False)
    panels[0].set_yticks(rows, names)
    panels[0].tick_params(axis="y", pad=40)  # room for the numbers
    panels[0].invert_yaxis()
    return figure


def _decisions(by_seed: Sequence[Mapping[str, Run]], *, changing: bool) -> Figure:
    """A row for each run, a strip in it for each seed, and a stroke for each keyframe."""
    names = list(by_seed[0])
    figure = Figure((_WIDTH_IN, 0.9 + 0.5 * len(names)), layout="constrained")
    axes = figure.subplots()
    strip = 0.7 / len(by_seed)
    for row, name in enumerate(names):
        for seed, runs in enumerate(by_seed):
            keyframes = np.flatnonzero(runs[name]["keyframes"][0]) + 1
            top = row - 0.35 + seed * strip
            axes.vlines(keyframes, top, top + 0.85 * strip, color=_colour(name, "#59636e"))
    frames = by_seed[0][names[0]]["keyframes"].shape[1]
    axes.set(xlabel="frame", xlim=(0, frames + 1), ylim=(len(names) - 0.5, -0.5))
    axes.set_yticks(range(len(names)), names)
    if changing:
        for setting, span in zip(TOGETHER, thirds(frames), strict=True):
            axes.axvline(span.stop + 0.5, color=_INK, linewidth=0.6, linestyle="--")
            axes.text((span.start + span.stop) / 2, -0.55, str(setting), ha="center")
    _tidy(axes)
    return figure


def _colour(name: str, rival: str = _RIVAL) -> str:
    """Ada stands out. A run named by its setting alone is Ada's too."""
    return _COLOURS[0] if name.startswith((ADA, "(")) else rival


def _tidy(*panels: Axes) -> None:
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
