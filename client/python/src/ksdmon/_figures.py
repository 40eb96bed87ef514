"""Numbers in words, rounded as in the terminal and on the live page. What is undefined is "-"."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ksdmon._report import Report


def count(value: int, noun: str) -> str:
    return f"{value:,} {noun}{'' if value == 1 else 's'}"


def ksd(value: float | None) -> str:
    return "-" if value is None else f"{value:.4g}"


def ess(value: float | None) -> str:
    """Rounded down, so that 399.6 does not seem to have reached 400."""
    if value is None:
        return "-"
    return f"{int(value):,}" if 10 <= value < 1e12 else f"{value:.2g}"


def r_hat(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}" if value < 1000 else f"{value:.2g}"


def share(value: float | None) -> str:
    if value is None:
        return "-"
    return "< 0.1%" if value < 0.001 else f"{100 * value:.1f}%"


def amount(moment: str, value: float | None) -> str:
    """A standard error or a tolerance, in the moment's unit."""
    if value is None or moment == "mixing":
        return ess(value)
    if moment == "variance":
        return _fixed(100 * value, 1) + "%"
    return _fixed(value, 2) + (" sd" if moment == "mean" else "")


def error(moment: str, value: float | None) -> str:
    if value is None or moment == "mixing":
        return ess(value)
    if moment == "variance" and value < -1:  # Wrong scores can imply a negative variance.
        return "< -100%"
    return ("-" if value < 0 else "+") + amount(moment, abs(value))


def estimate(value: float, error: float | None, sd: float) -> str:
    """With the digits that its error leaves, or else those that matter beside the deviation."""
    step = sd / 100 if error is None else max(error / 10, 1e-6 * sd)
    power = math.floor(math.log10(abs(value))) if value else 0
    digits = power - math.floor(math.log10(step)) + 1 if step else 6
    text = f"{value:.{min(max(digits, power + 1 if power < 6 else 2, 2), 15)}g}"
    return text if error is None else f"{text} ({error:.2g})"


def verdict(report: Report) -> str:
    return "undecided" if report.verdict == "running" and report.finished else report.verdict


def draws_needed(report: Report) -> str | None:
    """The length that the chains must reach. None where more draws may never do."""
    if report.verdict != "running" or report.draws_needed is None:
        return None
    return f"about {count((report.last_look or 0) + report.draws_needed, 'draw')} per chain in all"


def _fixed(value: float, decimals: int) -> str:
    return f"{value:.{decimals}f}" if value < 1e6 else f"{value:.2g}"
