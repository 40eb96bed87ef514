import collections
import io

import arviz
import ksdmon
import ksdmon.pymc
import numpy as np
import pymc as pm
import pymc_schools
import pytest
from python.helpers import (
    NEVER_STOPS,
    assert_scores_are_gradients,
    assert_sent_what_it_returned,
    assert_stopped_early,
    schools_log_density,
)
from python.samplers.checks import (
    SCHOOLS_CONSTANT,
    assert_has_the_log_density,
    assert_is_a_stretched_angle,
    assert_replaces,
    assert_saves_and_loads,
    assert_warned_once,
    fail,
    normal_constant,
    stored,
)

QUICK = {
    "tune": 100,
    "random_seed": 1,
    "quiet": True,
    "nuts_sampler": "pymc",
    "compute_convergence_checks": False,
}


@pytest.fixture(scope="module")
def model():
    with pm.Model() as model:
        pm.Normal("x", shape=2)
    return model


def test_the_example(default_server, tmp_path, monkeypatch):
    monkeypatch.setattr("rich.console.Console.file", shown := io.StringIO())
    idata = pymc_schools.main()
    report = assert_stopped_early(idata, 4, pymc_schools.MOST_DRAWS)
    draws = stored(default_server, report.run)
    assert draws.names == ["mu", "log(tau)", *(f"offset[{school}]" for school in "ABCDEFGH")]
    assert_scores_are_gradients(draws, lambda x: schools_log_density(x[0], x[1], x[2:]))
    assert_has_the_log_density(
        draws, lambda x: schools_log_density(x[0], x[1], x[2:]), SCHOOLS_CONSTANT, 1e-6
    )
    posterior = idata.posterior
    unconstrained = np.dstack([posterior.mu, np.log(posterior.tau), posterior.offset])
    assert_sent_what_it_returned(draws, unconstrained, idata.sample_stats.diverging)

    saved = assert_saves_and_loads(idata, tmp_path)
    assert 3 < arviz.summary(ksdmon.without_burn_in(saved), round_to="none").loc["mu", "mean"] < 6
    assert "ksdmon: " in shown.getvalue()


@pytest.mark.parametrize("cores", [1, 2, 3])
def test_every_chain_stops_early_with_pymcs_own_draws(default_server, model, cores, monkeypatch):
    monkeypatch.setattr("ksdmon._adapters.pymc_turns._SHORTEST_TURN_SECONDS", 0.01)  # Many turns.
    made = collections.Counter()
    options = {"model": model, "chains": 3, "cores": cores, **QUICK}
    idata = ksdmon.pymc.sample(
        50_000, callback=lambda trace, draw: made.update([draw.chain]), **options
    )
    assert_stopped_early(idata, 3, 50_000)
    assert len(made) == 3 and max(made.values()) < 50_000
    assert idata.sample_stats.sizes["draw"] == idata.posterior.sizes["draw"]
    plain = pm.sample(idata.posterior.sizes["draw"], **options)
    np.testing.assert_array_equal(idata.posterior.x, plain.posterior.x)


@pytest.mark.filterwarnings("ignore:More chains")
def test_a_stop_in_warm_up_still_returns_every_chain(default_server, model):
    def stop_at_once(trace, draw):
        if (draw.chain, draw.draw_idx) == (0, 0):
            ksdmon.Client().stop("stopped")

    idata = ksdmon.pymc.sample(
        50_000, model=model, chains=3, cores=1, name="stopped", callback=stop_at_once, **QUICK
    )
    assert idata.posterior.attrs["ksdmon_verdict"] == "stopped"
    assert idata.posterior.sizes["chain"] == 3 and 0 < idata.posterior.sizes["draw"] < 50_000


def test_divergences_are_sent(default_server, model, monitor_warnings):
    step = pm.NUTS(model=model, step_scale=2.2, Emax=3, adapt_step_size=False)
    idata = ksdmon.pymc.sample(60, model=model, step=step, chains=1, **QUICK)
    (chain,) = ksdmon.report_of(idata).chains
    assert chain.divergent == idata.sample_stats.diverging.sum() > 0
    (warning,) = monitor_warnings()
    assert "ended before it converged" in warning


def test_a_step_method_without_gradients(default_server, model, monitor_warnings):
    idata = ksdmon.pymc.sample(60, model=model, step=pm.Slice(model=model), chains=1, **QUICK)
    draws = stored(default_server, ksdmon.report_of(idata).run)
    assert_scores_are_gradients(draws, lambda x: -x @ x / 2)
    assert_has_the_log_density(draws, lambda x: -x @ x / 2, normal_constant(1, 1))
    assert_sent_what_it_returned(draws, idata.posterior.x)


def test_compound_steps(default_server, monitor_warnings):
    with pm.Model() as model:
        a = pm.Normal("a")
        b = pm.Normal("b", a)
        step = [pm.NUTS([a], step_scale=2.2, Emax=3, adapt_step_size=False), pm.NUTS([b])]
        idata = ksdmon.pymc.sample(60, step=step, chains=1, **QUICK)
    draws = stored(default_server, ksdmon.report_of(idata).run)
    assert_scores_are_gradients(draws, lambda x: -(x[0] ** 2 + (x[1] - x[0]) ** 2) / 2)
    assert_has_the_log_density(
        draws, lambda x: -(x[0] ** 2 + (x[1] - x[0]) ** 2) / 2, normal_constant(1, 1)
    )
    divergent = idata.sample_stats.diverging.values.any(axis=2)
    assert divergent.any()
    assert_sent_what_it_returned(
        draws, np.dstack([idata.posterior.a, idata.posterior.b]), divergent
    )
    np.testing.assert_array_equal(ksdmon.pymc.scored(idata, model).divergent, divergent)


def test_an_angle_that_runs_over_whole_turns(default_server):
    turns = []
    with pm.Model():
        pm.VonMises("turn", 3, 1)
        idata = ksdmon.pymc.sample(
            50_000,
            chains=2,
            cores=1,
            callback=lambda trace, draw: turns.append(draw.point["turn_circular__"] / (2 * np.pi)),
            **QUICK,
        )
    assert np.ptp(turns) > 2
    draws = stored(default_server, assert_stopped_early(idata, 2, 50_000).run)
    assert draws.names == ["unconstrained turn"]
    assert_is_a_stretched_angle(draws, idata.posterior.turn)


def test_a_named_run_can_be_replaced(default_server, model, monitor_warnings):
    step = pm.NUTS(model=model)
    assert_replaces(
        lambda draws, **options: ksdmon.pymc.sample(
            draws, model=model, step=step, chains=1, **QUICK, **options
        )
    )


def test_without_a_server_it_finishes_with_one_warning(absent_address, model, monitor_warnings):
    idata = ksdmon.pymc.sample(100, model=model, chains=3, cores=2, server=absent_address, **QUICK)
    assert idata.posterior.x.shape == (3, 100, 2)
    assert idata.posterior.attrs["ksdmon_verdict"] == "unmonitored"
    assert ksdmon.report_of(idata) is None
    assert len(monitor_warnings()) == 1


def test_what_cannot_work_is_refused_before_sampling(absent_address, model, monkeypatch):
    monkeypatch.setattr(pm, "sample", lambda *_, **__: pytest.fail("it sampled"))
    with pm.Model(), pytest.raises(ValueError, match="only discrete variables: count"):
        pm.Poisson("count", 1)
        ksdmon.pymc.sample(server=absent_address)
    with pytest.raises(ValueError, match="'y', which is not among the model's variables: x"):
        ksdmon.pymc.sample(model=model, quantities=["y"], server=absent_address)
    for options in ({"nuts_sampler": "nutpie"}, {"step": [pm.DEMetropolis(model=model)]}):
        with pytest.raises(ValueError, match="never calls back"):
            ksdmon.pymc.sample(model=model, server=absent_address, **options)


def test_ctrl_c_returns_the_draws_so_far(default_server, model, ctrl_c, monitor_warnings):
    idata = ksdmon.pymc.sample(50_000, model=model, chains=1, settings=NEVER_STOPS, **QUICK)
    assert 0 < idata.posterior.sizes["draw"] < 50_000


@pytest.mark.parametrize(
    ("cores", "broken"), [(2, "pymc.to_inference_data"), (1, "ksdmon.Report.to_json")]
)
def test_a_failure_after_sampling_keeps_the_draws(
    default_server, model, cores, broken, monkeypatch, monitor_warnings
):
    made = collections.defaultdict(list)
    monkeypatch.setattr(broken, fail)
    result = ksdmon.pymc.sample(
        30,
        model=model,
        chains=2,
        cores=cores,
        callback=lambda trace, draw: made[draw.chain].append(draw.point["x"]),
        **QUICK,
    )
    draws = result.get_values("x", combine=False) if cores == 2 else result.posterior.x
    np.testing.assert_array_equal(draws, [made[0][100:], made[1][100:]])
    assert_warned_once(monitor_warnings)


@pytest.mark.parametrize(
    "hook", ["pymc.sampling.mcmc._iter_sample", "pymc.sampling.parallel.ProcessAdapter.write_next"]
)
def test_a_pymc_without_a_hook_is_refused(absent_address, model, monkeypatch, hook):
    monkeypatch.delattr(hook)
    with pytest.raises(ValueError, match=f"pymc {pm.__version__}.*{hook}"):
        ksdmon.pymc.sample(model=model, server=absent_address)


def test_a_hook_with_other_arguments_is_refused(absent_address, model, monkeypatch):
    monkeypatch.setattr("pymc.sampling.mcmc._iter_sample", lambda draws, step: None)
    with pytest.raises(ValueError, match=r"no start in pymc.sampling.mcmc._iter_sample"):
        ksdmon.pymc.sample(model=model, server=absent_address)
