"""Thinning and reweighting, from arrays."""

import ksdmon
import numpy as np
import pytest
from support.stein_matrix import greedy_picks, least_ksd, stein_matrix

PLAIN = ksdmon.Settings(scale="none", moments=0, lengthscale=1)


def normal(*shape, shift=0.3, width=1.3):
    return np.random.default_rng(0).normal(shift, width, shape)


def codes(found):
    return [warning.code for warning in found.warnings]


@pytest.mark.parametrize("shape", [(1100, 1), (300, 7), (100, 70)])
def test_the_picks_are_the_greedy_ones(shape):
    x = normal(*shape)
    found = ksdmon.thin(x, -x, 40, settings=PLAIN)
    assert list(found.indices) == greedy_picks(stein_matrix(x, -x), 40)


@pytest.mark.parametrize(
    "kernel",
    [
        {},
        {"base": "gaussian", "moments": 1},
        {"base": "matern", "matern_nu": 2.5, "moments": 3},
        {"base": "matern", "matern_nu": 1.7, "moments": 0},
        {"imq_beta": -0.3, "diffusion": "student-t"},
        {"diffusion": "supplied", "diffusion_shape": "diagonal"},
    ],
)
def test_with_every_kernel_the_ksds_are_those_of_the_output(kernel):
    x, settings = normal(120, 3), ksdmon.Settings(scale="none", **kernel)

    def given(rows):
        extras = {"diffusion": 1 + x[rows] ** 2, "diffusion_divergence": 2 * x[rows]}
        supplied = extras if settings.diffusion == "supplied" else {}
        return ksdmon.ScoredDraws(x[rows], -x[rows], settings=settings, **supplied)

    every = given(slice(None))
    thinned, weighted = ksdmon.thin(every, keep=30), ksdmon.reweight(every)
    assert thinned.ksd_before == weighted.ksd_before == pytest.approx(ksdmon.ksd(every))
    assert thinned.ksd_after == pytest.approx(ksdmon.ksd(given(thinned.indices)))
    assert weighted.ksd_after == pytest.approx(ksdmon.ksd(every, weights=weighted.weights))
    assert weighted.ksd_after < thinned.ksd_after < thinned.ksd_before


def test_the_ksd_before_thinning_a_long_run_is_near_the_exact_one():
    x, settings = normal(5000, 3), ksdmon.Settings(scale="none")
    found = ksdmon.thin(x, -x, 10, settings=settings)
    assert not found.exact and "about" in repr(found)
    assert found.ksd_before == pytest.approx(ksdmon.ksd(x, -x, settings=settings), rel=0.15)


@pytest.mark.parametrize(("d", "width"), [(1, 1), (1, 0.4), (2, 1.4), (2, 0.6), (10, 1)])
@pytest.mark.filterwarnings("ignore::ksdmon.MonitorWarning")
def test_the_weights_are_within_a_percent_of_the_least_ksd(d, width):
    x = normal(300, d, width=width)
    found, matrix = ksdmon.reweight(x, -x, settings=PLAIN), stein_matrix(x, -x)
    w = found.weights
    assert w.min() >= 0 and w.sum() == pytest.approx(1)
    assert np.sqrt(w @ matrix @ w) <= 1.01 * least_ksd(matrix)
    assert found.effective_draws == pytest.approx(1 / (w @ w))


def test_both_mend_wide_draws(monitor_warnings):
    x = normal(600, 2)
    weighted = ksdmon.reweight(x, -x)
    picked = x[ksdmon.thin(x, -x, 100).indices]
    np.testing.assert_allclose([weighted.weights @ x, picked.mean(axis=0)], 0, atol=0.03)
    np.testing.assert_allclose([weighted.weights @ x**2, picked.var(axis=0)], 1, atol=0.08)
    assert not weighted.warnings and not monitor_warnings()
    assert "evidence of convergence" in repr(weighted) and not hasattr(weighted, "verdict")


@pytest.mark.parametrize(("widths", "named"), [([0.25] * 3, "parameters"), ([1, 0.2, 1], "x2")])
def test_narrow_draws_get_a_warning(widths, named, monitor_warnings):
    x = normal(500, 3, shift=0, width=widths)
    assert "too_narrow" in codes(ksdmon.reweight(x, -x))
    (warning,) = monitor_warnings()
    assert "too narrow" in warning and named in warning


def test_noisy_scores_get_a_warning():
    x = normal(100, 2)
    found = ksdmon.thin(x, -x, 5, settings=ksdmon.Settings(noisy_scores=True))
    assert codes(found) == ["noisy_scores"]


def test_the_burn_in_and_draws_without_weight_are_passed_over():
    x = [normal(length, 2, shift=0, width=1)[::step] for length, step in ((400, 1), (300, -1))]
    x[1] = -x[1][:, ::-1]
    for chain in x:
        chain[:30] += np.linspace(9, 0, 30)[:, None]
    weights = [np.arange(len(chain)) % 5 > 0 for chain in x]
    draws = ksdmon.ScoredDraws(x, [-chain for chain in x], weights=weights)
    thinned, weighted = ksdmon.thin(draws, keep=60), ksdmon.reweight(draws)
    first = ksdmon.evaluate(draws, whole=True).first_kept_draw
    assert thinned.first_kept_draw == weighted.first_kept_draw == first > 0
    assert thinned.draw.min() >= first and (thinned.draw % 5 > 0).all()
    assert set(thinned.chain) == {0, 1}
    np.testing.assert_array_equal(thinned.indices, 400 * thinned.chain + thinned.draw)
    assert [len(own) for own in weighted.weights] == [400, 300]
    assert not any(own[:first].any() or own[::5].any() for own in weighted.weights)
    assert sum(w @ own**2 for w, own in zip(weighted.weights, x, strict=True)) == pytest.approx(
        [1, 1], abs=0.05
    )


@pytest.mark.filterwarnings("ignore::ksdmon.MonitorWarning")
@pytest.mark.parametrize("x", [np.ones((1, 2)), np.ones((70, 2)), normal(2, 2)])
def test_one_or_two_distinct_draws(x):
    assert ksdmon.reweight(x, -x).weights.sum() == pytest.approx(1)
    assert len(ksdmon.thin(x, -x, 1).indices) == 1


@pytest.mark.parametrize(
    "remedy", [ksdmon.summary, ksdmon.reweight, lambda *a, **k: ksdmon.thin(*a, 20, **k)]
)
def test_progress_grows_and_can_cancel(remedy):
    x, shares = normal(2, 300, 2, shift=0, width=1), []
    remedy(x, -x, progress=lambda done, total: shares.append(done / total))
    assert shares and shares == sorted(shares) and shares[-1] <= 1

    def cancel(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        remedy(x, -x, progress=cancel)


@pytest.mark.parametrize(
    ("keep", "message"), [(0, "at least 1"), (-3, "keep"), (2.5, "keep"), (51, "only 50 draws")]
)
def test_a_bad_number_of_picks_is_refused(keep, message):
    x = normal(50, 2)
    with pytest.raises((ValueError, TypeError), match=message):
        ksdmon.thin(x, -x, keep)


def test_a_long_reweighting_is_announced_before_it_starts(monitor_warnings):
    x = np.random.default_rng(0).normal(size=(300_000, 2))

    def give_up(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ksdmon.reweight(x, -x, threads=1, progress=give_up)
    (warning,) = monitor_warnings()
    assert "300000 distinct draws will probably take" in warning


def test_reweighted_draws_get_no_verdict():
    x = np.random.default_rng(0).normal(0, 1.2, (2, 300, 2))
    weights = ksdmon.reweight(x, -x).weights
    assert type(weights.sum()) is np.float64
    report = ksdmon.evaluate(x, -x, weights=weights, whole=True)
    assert (report.verdict, [each.code for each in report.blockers]) == ("running", ["fitted"])
    assert report.ksd > 0
