"""A report as one HTML file, by the renderer of the command line's --html."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import ksdmon
from ksdmon import _display, _engine, _results_display
from ksdmon._errors import printable_errors
from ksdmon._report import HistoryPoint, Notice, ParameterTable, Report
from ksdmon._results import Summary

_DATE = "%Y-%m-%d %H:%M %z"


@dataclass(frozen=True)
class _TextTable:
    """This and _Contents have the fields of client/views/html_report.h."""

    title: str
    rows: Sequence[Sequence[str]]
    notes: Sequence[str]
    warnings: Sequence[Notice] = ()


@dataclass(frozen=True)
class _Contents:
    report: Report
    history: Sequence[HistoryPoint]
    finished: bool
    about: Sequence[str]
    tables: Sequence[_TextTable]


@printable_errors()
def to_html(
    report: Report,
    path: str | os.PathLike[str] | None,
    summary: Summary | None,
    parameters: ParameterTable | None,
) -> str:
    tables = []
    if summary is not None:
        _check_kind("summary", summary, Summary)
        view = _results_display.of_summary(summary, most_rows=len(summary))
        notes = [f"{view.title}. {view.note}", *view.findings]
        tables.append(_TextTable("Summary", view.rows, notes, view.warnings))
    if parameters is not None:
        _check_kind("parameters", parameters, ParameterTable)
        cells = _display.table_cells(parameters)
        tables.append(_TextTable("All parameters", cells, [_display.errors_note(parameters)]))
    about = [f"Run created {report.created:{_DATE}}"] if report.created else []
    about.append(f"Written {datetime.now().astimezone():{_DATE}} by ksdmon {ksdmon.__version__}")
    contents = _Contents(report, report.history, report.finished, about, tables)
    text: str = _engine.require().html_report(contents)
    if path is not None:
        Path(path).write_text(text, encoding="utf-8")
    return text


def _check_kind(name: str, value: object, kind: type) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{name} is a {type(value).__name__}, not what ksdmon.{name} returns")
