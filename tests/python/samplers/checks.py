"""What the tests of the adapters share."""

import uuid

import arviz
import grpc
import ksdmon
import numpy as np
import pytest
from ksdmon.v1 import monitor_pb2 as pb
from python import helpers
from scipy.special import expit
from scipy.stats import norm, vonmises


def stored(server, name):
    """With each chain's `log_density` and `quantities` too."""
    draws = helpers.stored(server, name)
    sent = [b""] * draws.spec.chains
    named = [b""] * draws.spec.chains
    with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel:
        read = channel.unary_stream("/ksdmon.v1.Monitor/ReadDraws")
        for data in read(pb.ReadDrawsRequest(name=name).SerializeToString()):
            part = pb.ReadDrawsResponse.FromString(data)
            sent[part.chain] += part.batch.log_density
            named[part.chain] += part.batch.quantities
    width = max(len(draws.spec.quantity_names), 1)
    draws.quantities = [np.frombuffer(data).reshape(-1, width) for data in named]
    draws.log_density = list(map(np.frombuffer, sent))
    return draws


def assert_has_the_log_density(draws, log_density, constant=0, tolerance=1e-8):
    """At every draw of every chain, it exceeds an independent statement of it by the constant."""
    for positions, found in zip(draws.positions, draws.log_density, strict=True):
        expected = np.array(list(map(log_density, positions)))
        assert len(found) == len(expected) > 0
        np.testing.assert_allclose(found, expected + constant, atol=tolerance, rtol=0)


def assert_sent_quantities(server, result, names, returned):
    """`returned` has the axes (chain, draw, quantity)."""
    draws = stored(server, ksdmon.report_of(result).run)
    assert list(draws.spec.quantity_names) == names
    for sent, expected in zip(draws.quantities, np.asarray(returned), strict=True):
        np.testing.assert_allclose(sent[: len(expected)], expected, rtol=1e-5, atol=1e-6)


def normal_constant(*scales):
    """What the statements of log densities in these tests leave out, for normal terms."""
    return norm.logpdf(0, scale=np.hstack(scales)).sum()


# mu and tau, which is half-normal, the offsets, and the effects.
SCHOOLS_CONSTANT = np.log(2) + normal_constant(5, 5, np.ones(8), [15, 10, 16, 11, 9, 11, 10, 18])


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


def assert_is_of_another_density(report):
    assert (report.verdict, report.stop_cause, report.finished) == ("running", "none", True)
    assert [blocker.code for blocker in report.blockers] == ["another_density"]
    assert not report.worst_parameters and "is not this model's" in str(report)


def assert_replaces(sample):
    """As when a notebook's cell runs again. `sample(draws, **options)` makes one chain or more."""
    name = uuid.uuid4().hex
    sample(20, name=name)
    with pytest.raises(ksdmon.MonitorError, match=f"{name}.*pass existing='replace' to delete"):
        sample(10, name=name)
    report = ksdmon.report_of(sample(10, name=name, existing="replace"))
    assert report.run == name and {chain.draws for chain in report.chains} == {10}
    with pytest.raises(ValueError, match="'join', not 'refuse' or 'replace'"):
        sample(10, name=name, existing="join")


def assert_is_a_stretched_angle(draws, angles):
    """The last chain has the logit of a VonMises(3, 1)'s share of a turn, and standard normals."""
    positions, scores, angles = draws.positions[-1], draws.scores[-1], angles[-1]
    count = min(len(positions), len(angles))
    share, angles = expit(positions[:count, 0]), np.asarray(angles)[:count]
    cuts = np.exp(1j * (angles - 2 * np.pi * share))
    np.testing.assert_allclose(cuts, cuts[0], atol=1e-4)
    slope = 2 * np.pi * share * (1 - share)
    expected = 1 - 2 * share - slope * np.sin(angles - 3)
    np.testing.assert_allclose(scores[:count, 0], expected, atol=1e-3)
    others = norm.logpdf(positions[:count, 1:]).sum(axis=1)
    expected = vonmises.logpdf(angles, 1, 3) + np.log(slope) + others
    np.testing.assert_allclose(draws.log_density[-1][:count], expected, atol=1e-3)


def mean_error(draws, mean, variance):
    return (np.mean(draws) - mean) / np.sqrt(variance)
