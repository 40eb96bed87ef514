import ksdmon.pymc
import numpy as np
import pymc as pm
import pymc_advi as example
import pytensor
import pytest
from ksdmon._inference_data import from_arrays
from pymc.distributions.shape_utils import change_dist_size
from python.samplers.checks import (
    assert_is_a_stretched_angle,
    assert_is_of_another_density,
    assert_saves_and_loads,
    assert_states_the_error,
)
from scipy.stats import gamma, truncnorm

COMPILED = {"mode": pytensor.config.mode, "cxx": pytensor.config.cxx}


@pytest.fixture(autouse=True, scope="module")
def _without_a_compiler():
    """It takes minutes over these models."""
    with pytensor.config.change_flags(mode="FAST_COMPILE", cxx=""):
        yield


def test_the_errors_of_advi_are_the_true_ones():
    idata, report = example.main()
    true_errors = idata.posterior.mu.values[0].var(axis=0) / np.diag(example.COVARIANCE) - 1
    assert_states_the_error(report, "mu[gold]", "variance", true_errors[0])
    assert_states_the_error(report, "mu[silver]", "variance", true_errors[1])


@pytest.fixture(scope="module")
def constrained():
    """A model without data, and exact draws of it."""
    with pm.Model(coords={"metal": ["gold", "tin"]}) as model:
        width = pm.Gamma("width", 9, 3, dims="metal")
        pm.Truncated("within", pm.Normal.dist(0, 1), lower=0, upper=width[0])
        pm.Dirichlet("w", [5, 6, 7])
        pm.ZeroSumNormal("effect", shape=3)
        pm.Normal("cut", [-4, 4], transform=pm.distributions.transforms.ordered)
        pm.LKJCholeskyCov("chol", n=3, eta=5, sd_dist=pm.Gamma.dist(9, 3), compute_corr=False)
        pm.LKJCorr("corr", n=3, eta=6)
    batches = [change_dist_size(rv, (4, 300), expand=True) for rv in model.free_RVs]
    values = pm.draw(batches, random_seed=1, mode="FAST_COMPILE")
    draws = {rv.name: each for rv, each in zip(model.free_RVs, values, strict=True)}
    draws["within"] = truncnorm.rvs(0, draws["width"][..., 0], random_state=1)
    return model, draws


def test_constrained_types_from_netcdf(constrained, judged, tmp_path):
    model, draws = constrained
    divergent = np.arange(1200).reshape(4, 300) == 400
    saved = assert_saves_and_loads(from_arrays(draws, {"diverging": divergent}), tmp_path)
    report = ksdmon.pymc.check(saved, model)
    assert report.verdict == "converged", report
    assert [chain.divergent for chain in report.chains] == [0, 1, 0, 0]
    assert judged.names[:5] == [
        "log(width[gold])",
        "log(width[tin])",
        "unconstrained within",
        "unconstrained coordinate 0 of w",
        "unconstrained coordinate 1 of w",
    ]
    assert len(judged.names) == 2 + 1 + 2 + 2 + 2 + 6 + 3
    np.testing.assert_allclose(judged.scores[..., 1], 9 - 3 * draws["width"][..., 1], atol=1e-5)


def test_a_fit_gets_its_summary_and_its_table_of_parameters():
    with pm.Model(coords={"metal": ["gold", "tin"]}) as model:
        pm.Deterministic("area", pm.Gamma("width", 9, 3, dims="metal").prod())
    width = np.random.default_rng(1).gamma(9, 1 / 3, (4, 300, 2))
    idata = from_arrays({"width": width, "area": width.prod(axis=2)}, {})
    with pytest.raises(ValueError, match=r"pass ksdmon\.pymc\.scored"):
        ksdmon.summary(idata)
    draws = ksdmon.pymc.scored(idata, model)
    expected = (gamma.logpdf(width, 9, scale=1 / 3) + np.log(width)).sum(axis=2)
    np.testing.assert_allclose(draws.log_density, expected, atol=1e-5)
    table = ksdmon.summary(draws).to_pandas()
    assert list(table.index) == ["width[0]", "width[1]", "area"]
    assert (abs(table["mean"] - [3, 3, 9]) < 3.5 * table.mean_se + 1e-6).all()
    assert (table.mean_se < table.raw_mean_se / 5).all()
    rows = ksdmon.parameters(draws)
    assert [row.parameter for row in rows] == ["log(width[gold])", "log(width[tin])"]
    assert all(0.99 < row.r_hat < 1.02 for row in rows)


@pytest.mark.parametrize(("variable", "spoil"), [("w", lambda w: 1.01 * w), ("cut", np.flip)])
def test_a_draw_that_does_not_come_back_is_refused_by_name(constrained, variable, spoil):
    model, draws = constrained
    draws = {name: each[:, :10].copy() for name, each in draws.items()}
    draws[variable][2, 7] = spoil(draws[variable][2, 7])
    with pytest.raises(ValueError, match=f"check {variable}: draw 7 of chain 2"):
        ksdmon.pymc.check(from_arrays(draws, {}), model)


def test_draws_of_another_model_are_refused(constrained):
    model, draws = constrained
    with pytest.raises(ValueError, match="lack within, w, effect"):
        ksdmon.pymc.check(from_arrays({"width": draws["width"]}, {}), model)
    with pytest.raises(ValueError, match=r"width has shape \(3,\)"):
        ksdmon.pymc.check(from_arrays(draws | {"width": draws["w"]}, {}), model)
    with pytest.raises(TypeError, match="not a dict"):
        ksdmon.pymc.check(draws, model)
    with pytest.raises(TypeError, match="model is a str"):
        ksdmon.pymc.check(from_arrays(draws, {}), "model")


def test_an_angle_whose_draws_lie_on_both_sides_of_pi(judged):
    rng = np.random.default_rng(1)
    with pm.Model():
        pm.VonMises("turn", 3, 1)
        narrow = from_arrays({"turn": rng.vonmises(3, 2, (4, 400))}, {})
        assert ksdmon.pymc.check(narrow).verdict == "biased"
        exact = rng.vonmises(3, 1, (4, 400))
        assert ksdmon.pymc.check(from_arrays({"turn": exact}, {})).verdict == "converged"
    assert_is_a_stretched_angle(judged, exact)


@pytest.mark.parametrize(
    "steps",
    [
        lambda a, b: [pm.NUTS([a]), pm.NUTS([b])],
        lambda a, b: [pm.NUTS([a]), pm.Metropolis([b])],
        lambda a, b: [pm.Slice([a]), pm.NUTS([b])],
        lambda a, b: pm.HamiltonianMC(step_scale=1.1, adapt_step_size=False),
    ],
)
def test_what_step_methods_record_raises_no_false_alarm(steps, monitor_warnings):
    with pm.Model():
        a = pm.Normal("a")
        step = steps(a, pm.Normal("b", a))
        idata = pm.sample(60, tune=20, step=step, chains=1, random_seed=1, quiet=True)
        report = ksdmon.pymc.check(idata)
    assert report.ksd > 0 and not monitor_warnings()


def test_a_change_to_one_of_many_parameters_gets_no_verdict(monitor_warnings):
    x = np.random.default_rng(1).normal(size=(2, 300, 100))
    recorded = (7 - (x**2).sum(axis=2) / 2).astype(np.float32)
    idata = from_arrays({"x": x}, {"lp": recorded})
    with pm.Model():
        pm.Normal("x", pm.Data("centre", np.zeros(100)))
        assert ksdmon.pymc.scored(idata).x.shape == x.shape
        pm.set_data({"centre": 0.5 * np.eye(100)[3]})
        assert_is_of_another_density(ksdmon.pymc.check(idata))


def test_digits_that_a_bound_has_lost_are_refused_by_name():
    x = 1e4 + np.random.default_rng(1).gamma(30, 1e-4, (1, 200))
    with pm.Model():
        pm.Truncated("x", pm.Normal.dist(1e4, 3e-3), lower=1e4)
        assert ksdmon.pymc.scored(from_arrays({"x": x}, {})).x.shape == (1, 200, 1)
        with pytest.raises(ValueError, match=r"check unconstrained x: .* too few digits"):
            ksdmon.pymc.check(from_arrays({"x": x.astype(np.float32)}, {}))


def test_an_external_sampler_and_data_that_change_afterwards(monitor_warnings):
    with pytensor.config.change_flags(**COMPILED), pm.Model():
        pm.Normal("x", pm.Data("centre", 0.0))
        options = {"nuts_sampler": "nutpie", "random_seed": 1, "quiet": True}
        idata = pm.sample(2000, tune=200, chains=4, **options)
        assert ksdmon.pymc.check(idata).verdict == "converged"
        assert not monitor_warnings()
        pm.set_data({"centre": 1.0})
        assert_is_of_another_density(ksdmon.pymc.check(idata))
        with pytest.raises(ValueError, match="is not this model's"):
            ksdmon.pymc.scored(idata)
        bare = from_arrays({"x": idata.posterior.x.values}, {})
        assert_states_the_error(ksdmon.pymc.check(bare), "x", "mean", -1)
    (warning,) = monitor_warnings()
    assert "log density" in warning


def test_a_minibatch_gives_noisy_scores(judged):
    data = np.random.default_rng(1).normal(size=100)
    with pm.Model():
        batch = pm.Minibatch(data, batch_size=50)
        pm.Normal("y", pm.Flat("mu"), observed=batch, total_size=100)
        exact = np.random.default_rng(2).normal(data.mean(), 0.1, size=(1, 500))
        assert ksdmon.pymc.check(from_arrays({"mu": exact}, {})).verdict != "biased"
    assert judged.settings.noisy_scores and judged.log_density is None


def test_the_particles_of_smc_are_unordered():
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu"), observed=[0.3, 1.1])
        idata = pm.sample_smc(60, chains=1, cores=1, random_seed=1, progressbar=False)
    assert ksdmon.pymc.scored(idata, model).settings.unordered
