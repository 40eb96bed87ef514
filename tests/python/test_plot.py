"""A report as a picture."""

import base64
import dataclasses
import io
import itertools
import re
import sys

import ksdmon
import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def report():
    x = np.random.default_rng(0).normal(size=(2, 1000, 2)) * [1.5, 1]
    return ksdmon.evaluate(x, -x, names=[r"$\broken{$", "b"], name="$a^^$")


def test_it_draws_the_history_and_the_worst_errors(report):
    figure = ksdmon.plot(report)
    figure.savefig(io.BytesIO())  # Names that were read as mathematics would raise.
    history, errors = figure.axes
    assert (history.get_xscale(), history.get_yscale()) == ("log", "log")
    measured = history.lines[0].get_xydata()
    framed = [[p.draws, p.ksd] for p in report.history if 2 * 64 < p.draws < 2000]
    np.testing.assert_array_equal(measured[:-1], framed)
    assert tuple(measured[-1]) == (2000, report.ksd)
    worst = report.worst_parameters
    labels = [label.get_text() for label in errors.get_yticklabels()]
    assert labels == [f"{entry.moment} of {entry.parameter}" for entry in worst]
    dots = [line.get_xdata()[0] for line in errors.lines if line.get_marker() == "o"]
    assert dots == pytest.approx([entry.error / entry.tolerance for entry in worst])
    assert figure.texts[0].get_text().startswith("$a^^$: biased")


def test_it_draws_an_empty_report_and_any_moment(report):
    ksdmon.plot(ksdmon.Report(run="empty")).savefig(io.BytesIO())
    entries = (
        ksdmon.ParameterError("a", "mixing", 12.7, 0, 200),
        ksdmon.ParameterError("b", "of a later release", 1e30, 1, 0),
    )
    figure = ksdmon.plot(dataclasses.replace(report, worst_parameters=entries))
    assert [text.get_text() for text in figure.axes[1].texts] == ["ESS 12 of 200", "+1e+30"]


@pytest.mark.parametrize("growth", [1e3, 1e12, 1e40])
def test_it_draws_a_comparison_with_a_run_that_has_diverged(growth):
    x = np.random.default_rng(0).normal(0, 1.3, size=(200, 8))
    away = x * np.geomspace(1, growth, 200)[:, None]
    comparison = ksdmon.compare({"sound": (x, -x), "diverged": (away, -away)})
    figure = ksdmon.plot(comparison)
    figure.savefig(io.BytesIO())
    parts = figure.axes[1]
    assert parts.get_xlim()[1] > comparison["diverged"].ksd > growth
    labels = [label.get_window_extent() for label in parts.get_xticklabels()]
    assert all(left.x1 < right.x0 for left, right in itertools.pairwise(labels))


def test_a_notebook_shows_it_with_the_report_if_it_can(report, monkeypatch):
    (png,) = re.findall(r'src="data:image/png;base64,([^"]+)"', report._repr_html_())
    assert pyplot.imread(io.BytesIO(base64.b64decode(png))).std() > 0
    assert pyplot.get_fignums() == []

    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "<img" not in report._repr_html_()
    with pytest.raises(ImportError, match="needs matplotlib"):
        ksdmon.plot(report)
