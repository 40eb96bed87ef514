"""What the tests of the adapters share."""

import arviz
import ksdmon
import numpy as np
import pytest


def fail(*arguments, **options):
    raise OSError("injected")


def assert_warned_once(monitor_warnings):
    (warning,) = monitor_warnings()
    assert "injected" in warning


def assert_saves_and_loads(idata, folder):
    idata.to_netcdf(path := str(folder / "draws.nc"))
    saved = arviz.from_netcdf(path)
    assert ksdmon.report_of(saved) == ksdmon.report_of(idata)
    for variable in idata.posterior.data_vars:
        np.testing.assert_array_equal(saved.posterior[variable], idata.posterior[variable])
    return saved


def assert_states_the_error(report, parameter, moment, true_error):
    """The verdict is `biased`, and the figure is the truth to a quarter, or to its stated noise."""
    assert report.verdict == "biased", report
    (stated,) = [
        each
        for each in report.worst_parameters
        if (each.parameter, each.moment) == (parameter, moment)
    ]
    assert abs(true_error) > stated.tolerance
    assert stated.error == pytest.approx(true_error, rel=0.25, abs=3 * stated.standard_error)


def mean_error(draws, mean, variance):
    return (np.mean(draws) - mean) / np.sqrt(variance)
