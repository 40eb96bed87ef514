"""The remedies' results for people, in the words of the command line."""

from __future__ import annotations

import html
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ksdmon import _figures
from ksdmon._display import BOX, SHOWN_ROWS, aligned
from ksdmon._text import printable

if TYPE_CHECKING:
    from ksdmon._report import Mode, Notice
    from ksdmon._results import Comparison, KsdChange, Reweighting, Summary, SummaryRow, Thinning

_SHOWN_CONSTANTS = 3


@dataclass(frozen=True)
class View:
    title: str
    rows: Sequence[Sequence[str]]  # The first has the headings.
    note: str
    warnings: Sequence[Notice]
    findings: Sequence[str] = ()

    def text(self) -> str:
        table = aligned([list(map(printable, row)) for row in self.rows])
        return "\n".join([printable(self.title), *table, *map(printable, self._foot())])

    def html(self) -> str:
        def tagged(tag: str, texts: Sequence[str]) -> str:
            return "".join(f"<{tag}>{html.escape(printable(text))}</{tag}>" for text in texts)

        body = "".join(f"<tr>{tagged('td', row)}</tr>" for row in self.rows[1:])
        return BOX.format(
            f"<p>{tagged('b', [self.title])}</p><table><tr>{tagged('th', self.rows[0])}</tr>{body}"
            f"</table>{tagged('p', self._foot())}"
        )

    def _foot(self) -> list[str]:
        warnings = (f"Warning: {each.message} [{each.code}]" for each in self.warnings)
        return [self.note, *self.findings, *warnings]


def of_summary(summary: Summary, most_rows: int = SHOWN_ROWS) -> View:
    tail = 50 * (1 - summary.interval)
    columns = {"mean": "Mean", "sd": "SD"}
    if any(row.mean_se is None and row.order + row.sd_order > 0 for row in summary):
        columns |= {"raw_mean": "Raw mean", "raw_sd": "Raw SD"}
    columns |= {"lower": f"{tail:g}%", "q50": "50%", "upper": f"{100 - tail:g}%"}

    def cells(row: SummaryRow) -> list[str]:
        scale = min(row.raw_sd, row.q95 - row.q5) or row.raw_sd
        estimates = (
            _figures.estimate(getattr(row, key), getattr(row, f"{key}_se"), scale)
            for key in columns
        )
        sizes = map(_figures.ess, (row.bulk_ess, row.tail_ess))
        return [row.name, *estimates, _figures.r_hat(row.r_hat), *sizes]

    verdict = "undecided" if summary.verdict == "running" else summary.verdict
    return View(
        f"{verdict.capitalize()}: {_kept(summary.draws, summary.first_kept_draw)}",
        [
            ("Variable", *columns.values(), "R-hat", "Bulk ESS", "Tail ESS"),
            *map(cells, summary.parameters[:most_rows]),
        ],
        _summary_note(summary, most_rows),
        summary.warnings,
        [*map(_mode, summary.modes), *_evidence(summary)],
    )


def _summary_note(summary: Summary, most_rows: int) -> str:
    note = "Parameters are on the sampler's unconstrained scale. " if summary.unconstrained else ""
    if any(row.q50_se is not None for row in summary):
        note += "Standard errors are in brackets. "
    note += "Mean and SD are corrected by the scores where that helps."
    if summary.constants:
        shown = [f"{row.name} = {row.mean:g}" for row in summary.constants[:_SHOWN_CONSTANTS]]
        more = len(summary.constants) - len(shown)
        note += f" Left out, since they never varied: {', '.join(shown)}"
        note += f" and {more:,} more." if more else "."
    if len(summary) > most_rows:
        note += f" The first {most_rows} of {len(summary):,}; to_pandas() has all."
    return note


def _mode(mode: Mode) -> str:
    mass = "unknown" if mode.mass is None else _figures.with_error(mode.mass, mode.mass_se)
    share = _figures.to_place(mode.share, -3)
    return f"Mode: {mode.description}. Share of draws {share}, mass {mass}"


def _evidence(summary: Summary) -> list[str]:
    text = summary.log_evidence_note
    if summary.log_evidence is not None:
        text = f"{_figures.with_error(summary.log_evidence, summary.log_evidence_se)} ({text})"
    return [f"Log evidence: {text}"] if text else []


def of_thinning(found: Thinning) -> View:
    return _of_change(found, f"Picked {len(found.indices):,} of")


def of_reweighting(found: Reweighting) -> View:
    return _of_change(
        found, f"Weights with an effective size of {_figures.ess(found.effective_draws)}, for"
    )


def of_comparison(comparison: Comparison) -> View:
    rows = [
        [
            run.name,
            str(run.rank),
            f"{run.draws:,}",
            *(
                f"{_figures.ksd(getattr(run, key))} ({getattr(run, f'{key}_se'):.2g})"
                for key in ("ksd", "bias", "noise")
            ),
            ", ".join(str(comparison[other].rank) for other in run.tied_with) or "-",
        ]
        for run in comparison.runs
    ]
    frame = f"in the frame of {comparison.frame_of}" if comparison.frame_of else "unscaled"
    return View(
        comparison.conclusion,
        [("Run", "Rank", "Draws", "KSD", "Bias", "Noise", "Tied with"), *rows],
        f"Of the kept draws, {frame}{'' if comparison.exact else ' and from a sketch'}, with "
        "standard errors in brackets. More draws remove the noise and leave the bias.",
        comparison.warnings,
    )


def _of_change(change: KsdChange, done: str) -> View:
    before = ("" if change.exact else "about ") + _figures.ksd(change.ksd_before)
    return View(
        f"{done} {_kept(change.draws, change.first_kept_draw)}",
        [("  KSD before", before), ("  KSD after", _figures.ksd(change.ksd_after))],
        "The KSD was minimised, so neither it nor a verdict on the result is evidence of "
        "convergence.",
        change.warnings,
    )


def _kept(draws: int, first_kept_draw: int) -> str:
    burn_in = f", after a burn-in of {first_kept_draw:,} per chain" if first_kept_draw else ""
    return _figures.count(draws, "draw") + burn_in
