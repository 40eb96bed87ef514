import bambi
import ksdmon
import ksdmon.pymc
import numpy as np
import pandas
import pytensor
import pytest
from python.samplers.checks import stored

pytestmark = pytest.mark.filterwarnings("ignore:::bambi")

QUICK = {"tune": 20, "chains": 1, "random_seed": 1, "quiet": True, "nuts": {"max_treedepth": 3}}
RNG = np.random.default_rng(1)
DATA = pandas.DataFrame(
    {
        "x": RNG.normal(5, 1, 36),
        "y": RNG.normal(3, 1, 36),
        "kind": RNG.choice(list("abc"), 36),
        "site": RNG.choice(list("pqrs"), 36),
        "choice": RNG.choice(list("uvw"), 36),
    }
)


@pytest.fixture(autouse=True, scope="module")
def _without_a_compiler():
    with pytensor.config.change_flags(mode="FAST_COMPILE", cxx=""):
        yield


def aliased():
    model = bambi.Model(bambi.Formula("y ~ x + (1 | site)", "sigma ~ x"), DATA)
    model.set_alias({"mu": {"Intercept": "a", "x": "b", "1|site": "u", "sigma": "spread"}})
    return model


@pytest.mark.parametrize(
    ("make", "centred"),
    [
        (lambda: bambi.Model("y ~ x + kind + (0 + kind | site)", DATA), ["Intercept"]),
        (lambda: bambi.Model("y ~ x", DATA, center_predictors=False), []),
        (
            lambda: bambi.Model("choice ~ x + kind + (1 | site)", DATA, family="categorical"),
            ["Intercept[v]", "Intercept[w]"],
        ),
        (aliased, ["a", "sigma_Intercept"]),
    ],
)
def test_check_recovers_the_points_that_were_sampled(
    default_server, make, centred, monitor_warnings
):
    model = make()
    idata = ksdmon.pymc.sample(15, model=model, **QUICK)
    assert idata.posterior.attrs["modeling_interface"] == "bambi"
    assert not [name for name in idata.posterior.data_vars if name.endswith("_offset")]
    live = stored(default_server, ksdmon.report_of(idata).run)
    draws = ksdmon.pymc.scored(idata, model)
    order = [draws.names.index(name) for name in live.names]
    np.testing.assert_allclose(draws.x[..., order], live.positions, atol=1e-8)
    np.testing.assert_allclose(draws.scores[..., order], live.scores, rtol=1e-6, atol=1e-6)
    np.testing.assert_allclose(draws.log_density, live.log_density)
    assert {name for name in live.names if "centred" in name} == {f"centred {c}" for c in centred}


def test_a_right_fit_converges_and_its_summary_has_bambis_intercept():
    priors = {"Intercept": bambi.Prior("Flat"), "x": bambi.Prior("Flat"), "sigma": 1.0}
    model = bambi.Model("y ~ x", DATA, priors=priors)
    idata = model.fit(2000, **QUICK | {"tune": 100, "chains": 2, "cores": 1, "nuts": {}})
    assert (report := ksdmon.pymc.check(idata, model)).verdict == "converged", report
    found = ksdmon.summary(ksdmon.pymc.scored(idata, model))
    slope, intercept = np.polyfit(DATA.x, DATA.y, 1)
    assert (found["Intercept"].mean, found["x"].mean) == pytest.approx((intercept, slope), abs=1e-3)
    with pytest.raises(ValueError, match="pass the bambi model itself"):
        ksdmon.pymc.check(idata, model.backend.model)


def test_the_draws_of_an_approximation_are_left_as_they_are():
    model = bambi.Model("y ~ x", DATA)
    idata = model.fit(inference_method="vi", n=5, progressbar=False, random_seed=1).sample(20)
    draws = ksdmon.pymc.scored(idata, model)
    column = draws.names.index("centred Intercept")
    np.testing.assert_array_equal(draws.x[..., column], idata.posterior.Intercept)


def test_another_sampler_is_refused(absent_address):
    model = bambi.Model("y ~ x", DATA)
    with pytest.raises(ValueError, match="inference_method='nutpie'"):
        ksdmon.pymc.sample(model=model, inference_method="nutpie", server=absent_address)
