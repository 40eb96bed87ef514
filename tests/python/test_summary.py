"""Corrected estimates, from arrays."""

import ksdmon
import numpy as np
import pandas
import pytest
from scipy.special import digamma, polygamma

pytestmark = pytest.mark.filterwarnings("ignore::ksdmon.MonitorWarning")

MEAN, SD = digamma(3), polygamma(1, 3) ** 0.5


def log_gamma(*shape, seed=0):
    """Logarithms of Gamma(3) variables, and their scores."""
    values = np.random.default_rng(seed).gamma(3, size=shape)
    return np.log(values), 3 - values


def assert_holds(row, mean, sd):
    assert abs(row.mean - mean) < 3.5 * row.mean_se and abs(row.sd - sd) < 3.5 * row.sd_se, row


def test_the_raw_figures_are_numpys_and_the_corrected_ones_are_better():
    x, scores = log_gamma(4, 500, 3)
    found = ksdmon.summary(x, scores, names=["a", "b", "c"])
    table, pooled = found.to_pandas(), x.reshape(-1, 3)
    assert (found.verdict, found.draws, list(table.index)) == ("converged", 2000, ["a", "b", "c"])
    np.testing.assert_allclose(table.raw_mean, pooled.mean(axis=0))
    np.testing.assert_allclose(table.raw_sd, pooled.std(axis=0, ddof=1))
    np.testing.assert_allclose(table[["q5", "q50", "q95"]].T, np.percentile(pooled, [5, 50, 95], 0))
    assert (table.mean_se < table.raw_mean_se / 8).all()
    for row in found:
        assert_holds(row, MEAN, SD)


def test_intervals_cover_where_the_terms_are_skewed():
    """Exponential tails, and draws that repeat as a slow chain's do."""
    tables = []
    for seed in range(60):
        x = np.random.default_rng(seed).logistic(size=(4, 150, 10)).repeat(2, axis=1)
        found = ksdmon.summary(x, -np.tanh(x / 2), quantities={"square": x**2}, threads=1)
        tables.append(found.to_pandas().dropna())
    variance = np.pi**2 / 3
    for name, key, truth in [
        ("x", "mean", 0),
        ("x", "sd", variance**0.5),
        ("square", "mean", variance),
    ]:
        rows = pandas.concat(tables).filter(like=name, axis=0)
        held = abs(rows[key] - truth) < 1.96 * rows[f"{key}_se"]
        assert len(held) > 500 and 0.92 <= held.mean() <= 0.98, (name, key)


@pytest.mark.parametrize("shape", [(2, 400, 60), (1, 150, 120)])
def test_wide_models_get_the_terms_that_their_draws_afford(shape):
    table = ksdmon.summary(*log_gamma(*shape), settings=ksdmon.Settings(target_ess=50)).to_pandas()
    corrected, raw = (np.mean((table[key] - MEAN) ** 2) for key in ("mean", "raw_mean"))
    assert corrected < raw / 3 and (table.order > 0).all()


def test_quantities_get_their_own_rows():
    x, scores = log_gamma(2, 1000, 2)
    noise = np.random.default_rng(1).normal(size=(2, 1000))
    quantities = {"rate": np.exp(x), "large": x[..., 0] > np.log(3), "noise": noise}
    found = ksdmon.summary(x, scores, quantities=quantities)
    assert [row.name for row in found] == ["x1", "x2", "rate[0]", "rate[1]", "large", "noise"]
    assert (found["rate[1]"].mean, found["rate[1]"].order) == (pytest.approx(3, abs=1e-9), 1)
    chance = 8.5 * np.exp(-3)
    assert_holds(found["large"], chance, np.sqrt(chance * (1 - chance)))
    assert (found["noise"].order, found["noise"].mean) == (0, pytest.approx(noise.mean()))


def test_importance_weights_count():
    x = np.random.default_rng(0).normal(0.6, 1.0, 3000)
    log_weights = 3 * x - np.exp(x) + (x - 0.6) ** 2 / 2
    (row,) = ksdmon.summary(x, 3 - np.exp(x), log_weights=log_weights)
    assert row.raw_mean == pytest.approx(np.average(x, weights=np.exp(log_weights)))
    assert row.q50 == pytest.approx(np.log(2.674), abs=0.04)
    assert_holds(row, MEAN, SD)


def test_the_advised_burn_in_is_left_out_unless_another_is_given():
    x, _ = log_gamma(4, 600, 2)
    x[:, :40] -= np.linspace(8, 0, 40)[:, None]
    draws = ksdmon.ScoredDraws(x, 3 - np.exp(x))
    found = ksdmon.summary(draws, quantities={"again": x[..., 0]})
    first = ksdmon.evaluate(draws, whole=True).first_kept_draw
    assert found.first_kept_draw == first >= 30
    assert found["again"].raw_mean == pytest.approx(x[:, first:, 0].mean())
    assert_holds(found["x1"], MEAN, SD)
    with_burn_in = ksdmon.summary(draws, first_kept_draw=0)
    assert (with_burn_in.draws, with_burn_in[0].mean_se) == (2400, None)
    assert with_burn_in.warnings[0].code == "burn_in_left"


def test_a_biased_run_is_mended_and_gets_no_errors(monitor_warnings):
    x = np.random.default_rng(0).normal(np.log(3), 3**-0.5, 3000)  # Laplace's approximation.
    found = ksdmon.summary(x, 3 - np.exp(x))
    assert abs(found[0].mean - MEAN) < 0.1 * abs(found[0].raw_mean - MEAN)
    assert found.to_pandas().filter(like="_se").isna().all(axis=None)
    (warning,) = monitor_warnings()
    assert "the run is biased" in warning and warning in repr(found)


def test_chains_in_two_modes_get_no_errors():
    z = np.random.default_rng(0).normal(size=(2, 500, 1))
    found = ksdmon.summary(z + np.array([-9, 9])[:, None, None], -z)
    assert (found.warnings[0].code, found[0].mean_se) == ("not_mixed", None)


def test_nothing_is_corrected_at_a_bound():
    x = np.abs(np.random.default_rng(0).normal(size=(4, 500, 1)))
    found = ksdmon.summary(x, -x)
    assert "bounded_support" in [warning.code for warning in found.warnings]
    assert found[0].mean == pytest.approx(x.mean())


@pytest.mark.parametrize(("unit", "origin"), [(1e-30, 0), (1e30, 0), (1, 1e6)])
def test_units_do_not_matter(unit, origin):
    x, scores = log_gamma(2, 400, 2)
    plain, moved = ksdmon.summary(x, scores)[1], ksdmon.summary(origin + unit * x, scores / unit)[1]
    assert (moved.mean - origin) / unit == pytest.approx(plain.mean, abs=1e-6)
    assert moved.sd_se / unit == pytest.approx(plain.sd_se, rel=1e-4)


@pytest.mark.parametrize("draws", [1, 2, 5, 40])
def test_a_few_draws_give_figures_without_errors(draws):
    x, scores = log_gamma(draws, 2)
    row = ksdmon.summary(x, scores)[0]
    assert row.raw_mean == pytest.approx(x[:, 0].mean()) and row.mean_se is None
    assert np.isfinite([row.mean, row.sd]).all()


def test_names_stay_text():
    found = ksdmon.summary(*log_gamma(100, 1), names=["<script>\x1b[2J"])
    assert "&lt;script&gt;" in found._repr_html_() and "\x1b" not in repr(found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"quantities": {"q": np.ones((2, 9))}}, "q needs a value for each draw"),
        ({"quantities": {"q": np.full((2, 10), np.nan)}}, "chain 0, draw 0: q is nan"),
        ({"quantities": {"x1": np.ones((2, 10))}}, "two rows called x1"),
        ({"first_kept_draw": 10}, "leaves none of chain 0"),
        ({"first_kept_draw": -1}, "first_kept_draw"),
        ({"weights": np.zeros((2, 10))}, "weight 0"),
    ],
)
def test_bad_input_names_its_cause(options, message):
    with pytest.raises(ValueError, match=message):
        ksdmon.summary(*log_gamma(2, 10, 2), **options)
