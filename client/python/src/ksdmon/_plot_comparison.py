"""A comparison as a picture: the runs' curves laid over each other, and their bias and noise."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ksdmon._results import Comparison

# Those of the live page. None is green, which is the colour of a verdict.
_COLOURS = ("#2f7ed8", "#e8861a", "#9a5fd0", "#7c8694", "#e062a8", "#56c1e9", "#9c6644", "#d4b500")
_DASHES = ("-", "--", ":", "-.")
_MOST_TICKS = 6


def label_log_axes(axes: Axes) -> None:
    """In plain numbers, at 1, 2 and 5 times the powers of ten where there is room."""
    from matplotlib.ticker import LogLocator, NullFormatter

    for axis, widest, form in ((axes.xaxis, 50, "{x:,.12g}"), (axes.yaxis, 1000, "{x:,g}")):
        low, high = axis.get_view_interval()
        if high < widest * low:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter(form)
        axis.set_minor_formatter(NullFormatter())


def draw_comparison(
    comparison: Comparison, curves: Axes, parts: Axes, shorten: Callable[[str], str]
) -> None:
    """The right panel's rows are the legend of the left one."""
    for row, run in enumerate(comparison.runs):
        colour = _COLOURS[row % len(_COLOURS)]
        points = [point for point in run.curve if point.ksd > 0]
        curves.loglog(
            [point.draws for point in points],
            [point.ksd for point in points],
            _DASHES[row // len(_COLOURS) % len(_DASHES)],
            color=colour,
            linewidth=2.5 if row == 0 else 1.5,
        )
        for offset, key, marker in ((-0.22, "ksd", "o"), (0, "bias", "s"), (0.22, "noise", "^")):
            value, error = getattr(run, key), getattr(run, f"{key}_se")
            parts.errorbar(
                value,
                row + offset,
                xerr=[[min(2 * error, value)], [2 * error]],
                fmt=marker,
                color=colour,
                markerfacecolor=colour if key == "ksd" else "white",
                markersize=6 if key == "ksd" else 4.5,
                linewidth=1.5 if key == "ksd" else 0.8,
                clip_on=False,
            )
    curves.set_title("KSD against draws, in one frame", loc="left", fontsize="medium")
    curves.set_xlabel("Kept draws of all chains")
    curves.grid(alpha=0.25)
    label_log_axes(curves)

    labels = [shorten(run.name) for run in comparison.runs]
    parts.set_yticks(range(len(labels)), labels, parse_math=False, usetex=False)
    for row, label in enumerate(parts.get_yticklabels()):
        label.set(color=_COLOURS[row % len(_COLOURS)], fontweight="bold")
    # Linear near 0, where a bias may lie, and logarithmic for the runs that are far off.
    reach = max(run.ksd + 2 * max(run.ksd_se, run.bias_se, run.noise_se) for run in comparison.runs)
    if reach > 12 * comparison.best.ksd > 0:
        first = math.floor(math.log10(2 * comparison.best.ksd))
        decades = math.ceil(math.log10(reach)) - first
        # A run that has diverged may be a hundred decades off.
        stride = math.ceil(decades / _MOST_TICKS)
        parts.set_xscale("symlog", linthresh=10.0**first, linscale=stride)
        steps = (1, 3) if decades < 4 else (1,)
        powers = range(first, first + decades + 1, stride)
        ticks = [0, *(step * 10.0**power for power in powers for step in steps)]
        parts.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    parts.set(xlim=(0, 1.05 * reach or 1), ylim=(len(labels) - 0.5, -0.5))
    parts.set_title("● KSD    □ bias    △ noise", loc="left", fontsize="medium")
    parts.set_xlabel("± 2 standard errors")
    parts.grid(axis="x", alpha=0.25)
