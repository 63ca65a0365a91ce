"""Live accuracy against keyframes and against bytes, with a panel for each round trip."""

from collections.abc import Callable, Iterator

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from lab.bench.comparison import Comparison, Point
from lab.bench.plans import ROUND_TRIPS_S
from lab.bench.tracking import CEILING, HOLD, OURS, PAPER, POLICY

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_STYLES = {
    OURS: ("#0072b2", "o-"),
    POLICY: ("#0072b2", "*"),
    PAPER: ("#d55e00", "s-"),
    "Norfair": ("#009e73", "^-"),
    "ByteTrack": ("#e69f00", "v-"),
    "MedianFlow": ("#cc79a7", "D-"),
    "KCF": ("#56b4e9", "P-"),
    HOLD: ("#a9b1bb", ".-"),
}


def plots(comparison: Comparison) -> Iterator[tuple[str, Figure]]:
    by_rate = _panels(comparison, "Keyframes a second", lambda point: point.mean.keyframes_per_s)
    yield "accuracy-keyframes.png", _with_legend(by_rate)
    by_bytes = _panels(comparison, "Uplink, kB a second", lambda one: one.uplink_bytes_per_s / 1000)
    for axes in by_bytes.axes:
        stream = comparison.h264_bytes_per_s / 1000
        axes.axvline(stream, color="black", linewidth=1, linestyle="--", label="H.264, CRF 23")
    yield "accuracy-bytes.png", _with_legend(by_bytes)


def _panels(comparison: Comparison, title: str, cost: Callable[[Point], float]) -> Figure:
    figure = Figure(figsize=(11, 4.6), dpi=110, layout="constrained")
    panels = figure.subplots(1, len(ROUND_TRIPS_S), sharex=True, sharey=True)
    ceiling = comparison.point(CEILING, 0, "all").mean.accuracy
    for axes, round_trip_s in zip(panels, ROUND_TRIPS_S, strict=True):
        curves = comparison.curves(round_trip_s)
        for method, (colour, shape) in _STYLES.items():
            if points := curves.get(method):
                axes.plot(
                    [cost(point) for point in points],
                    [point.mean.accuracy for point in points],
                    shape,
                    color=colour,
                    label=method,
                    linewidth=2.2 if method == OURS else 1.2,
                    markersize=12 if method == POLICY else 4,
                )
        axes.axhline(ceiling, color="black", linewidth=1, linestyle=":", label=CEILING)
        axes.set(title=f"Round trip {round_trip_s} s", xlabel=title, xscale="log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.grid(color="#e8eaed")
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("Mean live accuracy")
    return figure


def _with_legend(figure: Figure) -> Figure:
    entries = figure.axes[0].get_legend_handles_labels()
    figure.legend(*entries, loc="outside lower center", ncols=5, frameon=False)
    return figure
