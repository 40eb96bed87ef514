"""A report for people: the same rows as text and as HTML."""

from __future__ import annotations

import html
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ksdmon._text import printable

if TYPE_CHECKING:
    from ksdmon._report import ParameterError, Report

_SHOWN_PARAMETERS = 3
_VERDICT_COLOURS = {"converged": "#1a7f37", "biased": "#cf222e"}


def as_text(report: Report) -> str:
    rows = list(_rows(report))
    width = max(len(label) for label, _ in rows)
    lines = [f"{report.run}: {report.verdict}"]
    lines += [f"  {label:<{width}}  {value}" for label, value in rows]
    return "\n".join(map(printable, lines))


def as_html(report: Report) -> str:
    colour = _VERDICT_COLOURS.get(report.verdict, "#6e7781")
    left = 'style="text-align:left"'
    rows = "".join(
        f"<tr><th {left}>{label}</th><td {left}>{_escape(value)}</td></tr>"
        for label, value in _rows(report)
    )
    # The classes keep a notebook's MathJax away from names with dollar signs.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{_escape(report.run)}</b> '
        f'<span style="background:{colour};color:#fff;padding:.1em .5em;border-radius:.3em">'
        f"{_escape(report.verdict)}</span></p><table>{rows}</table></div>"
    )


def _escape(text: str) -> str:
    return html.escape(printable(text))


def _rows(report: Report) -> Iterator[tuple[str, str]]:
    if report.reason:
        yield "Reason", report.reason
    if report.stop_message and report.stop_cause != "verdict":
        yield "Stop", report.stop_message
    yield "Draws", _draws(report)
    if report.ksd is not None:
        yield "KSD", _ksd(report)
    if report.stein_ess is not None:
        yield "Stein ESS", f"{report.stein_ess:,.0f} (target {report.target_ess:,.0f})"
    if report.mixing_ess is not None:
        yield "Mixing ESS", f"{report.mixing_ess:,.0f} (target {report.target_ess / 2:,.0f})"
    if report.decided_at is not None:
        yield "Decided at", f"{report.decided_at:,} draws per chain"
    if report.first_kept_draw is not None:
        discard = f"discard the first {report.first_kept_draw:,} draws of each chain"
        yield "Burn-in", discard if report.first_kept_draw else "none"
    if report.verdict == "running" and report.draws_needed is not None:
        yield "Still needed", f"about {report.draws_needed:,} more draws per chain"
    for blocker in report.blockers:
        yield "Waiting for", blocker.message
    for error in report.worst_parameters[:_SHOWN_PARAMETERS]:
        if abs(error.error) > error.tolerance:
            yield "Off target", _parameter_error(error)
    for warning in report.warnings:
        yield "Warning", f"{warning.message} [{warning.code}]"


def _draws(report: Report) -> str:
    chains = len(report.chains)
    text = f"{report.draws:,}" + (f" in {chains:,} chains" if chains > 1 else "")
    if divergent := sum(chain.divergent for chain in report.chains):
        text += f", {divergent:,} divergent"
    if report.backlog:
        text += f", and {report.backlog:,} not yet counted"
    return text


def _ksd(report: Report) -> str:
    text = f"{report.ksd:.4g}" + ("" if report.exact else ", approximate")
    if report.independent_ksd is not None:
        text += f" (independent draws would give {report.independent_ksd:.4g})"
    return text


def _parameter_error(error: ParameterError) -> str:
    size = (
        f"{error.error:+.0%} +/- {error.standard_error:.0%}"
        if error.moment == "variance"
        else f"{error.error:+.2f} +/- {error.standard_error:.2f} sd"
    )
    return f"{error.moment} of {error.parameter}: {size}"
