"""C++ samplers against the real server: they are stopped when due, and never harmed."""

import re
import signal
import subprocess

import pytest
from support import clean_environment, poll_until, program

PACED = {"pause": 0.001}


def wait_for_draws(server, least):
    series = 'ksdmon_draws_total{run="run"}'
    poll_until(lambda: server.metrics().get(series, 0) >= least, f"{least} draws")


def the_stop(result):
    """Every chain's callback fired once, on its own thread and with the same outcome."""
    chains = result["chains"]
    assert all(len(chain["stops"]) == 1 and chain["stopped_on_own_thread"] for chain in chains)
    assert all(chain["stops"] == chains[0]["stops"] for chain in chains)
    assert result["report"]["draws"] == sum(chain["draws"] for chain in chains)
    assert result["warnings"] == []
    return chains[0]["stops"][0]


def assert_unharmed(result, draws, cause):
    assert all(chain["draws"] == draws and not chain["stops"] for chain in result["chains"])
    assert result["report"] is None
    [warning] = result["warnings"]
    assert "NOT MONITORED" in warning
    assert re.search(cause, warning)


def test_the_example_is_stopped_by_its_callback(server):
    environment = clean_environment({"KSDMON_SERVER": server.address})
    output = subprocess.check_output([program("ksdmon-example")], env=environment, text=True)
    stop, summary = output.splitlines()
    assert stop.startswith("stop: ")
    assert int(re.match(r"converged with (\d+) draws", summary)[1]) < 100_000


@pytest.mark.parametrize(("sd", "verdict"), [(1, "converged"), (1.5, "biased")])
def test_a_verdict_stops_every_chain(server, start_sampler, sd, verdict):
    stop = the_stop(start_sampler(server.address, threads=4, sd=sd, **PACED).result())
    assert (stop["verdict"], stop["stop_cause"]) == (verdict, "verdict")
    assert stop["first_kept_draw"] < stop["decided_at"]


def test_max_ksd_stops_every_chain(server, start_sampler):
    settings = {"scale": "none", "max_ksd": 0.1}
    result = start_sampler(server.address, settings=settings, threads=2, **PACED).result()
    stop = the_stop(result)
    assert (stop["verdict"], stop["stop_cause"]) == ("stopped", "max_ksd")


def test_a_person_stops_every_chain(server, start_sampler, cli):
    sampler = start_sampler(server.address, settings={"scale": "none"}, threads=4, pause=0.01)
    wait_for_draws(server, 20)
    report = cli.json("stop", "run", "--note", "wrong prior", "--server", server.address)
    stop = the_stop(sampler.result())
    assert (report["verdict"], stop["verdict"], stop["stop_cause"]) == ("stopped",) * 2 + (
        "request",
    )
    assert "wrong prior" in stop["stop_message"]


@pytest.mark.parametrize(
    ("settings", "sd", "verdict"),
    [
        ({"advisory": True}, 1, "converged"),
        ({"stop_on": "biased"}, 1, "converged"),
        ({"stop_on": "converged"}, 1.5, "biased"),
        ({"stop_on": "neither"}, 1.5, "biased"),
    ],
)
def test_a_verdict_that_is_not_to_stop(server, start_sampler, cli, settings, sd, verdict):
    sampler = start_sampler(server.address, settings=settings, sd=sd, pause=0.002)
    series = f'ksdmon_verdict{{run="run",verdict="{verdict}"}}'
    poll_until(lambda: server.metrics().get(series), verdict)
    wait_for_draws(server, server.metrics()['ksdmon_draws_total{run="run"}'] + 200)
    cli.run("stop", "run", "--server", server.address)
    stop = the_stop(sampler.result())
    assert (stop["verdict"], stop["stop_cause"]) == (verdict, "request")


def test_min_draws_puts_the_verdict_off(server, start_sampler):
    stop = the_stop(start_sampler(server.address, settings={"min_draws": 600}, **PACED).result())
    assert stop["verdict"] == "converged"
    assert stop["decided_at"] >= 600


def test_max_draws_stops_a_run_without_a_verdict(server, start_sampler):
    settings = {"max_draws": 100, "target_ess": 1e6}
    stop = the_stop(start_sampler(server.address, settings=settings, **PACED).result())
    assert (stop["verdict"], stop["stop_cause"], stop["decided_at"]) == (
        "stopped",
        "max_draws",
        100,
    )


def test_log_weights_far_beyond_overflow_equal_weights(server, start_sampler):
    plain, logs, none = (
        start_sampler(
            server.address, f"w{kind}", 1, settings={"scale": "none"}, draws=500, sd=2, weights=kind
        ).result()["report"]["ksd"]
        for kind in ("plain", "log", "")
    )
    assert logs == pytest.approx(plain, rel=1e-9)
    assert plain < none / 5


def test_1024_chains_in_one_process(server, start_sampler):
    result = start_sampler(server.address, chains=1024, threads=4, draws=5).result()
    assert [chain["draws"] for chain in result["report"]["chains"]] == [5] * 1024


def test_a_crash_of_the_server_changes_nothing(server, start_sampler):
    plan = {"settings": {"advisory": True}, "draws": 700}
    undisturbed = start_sampler(server.address, "undisturbed", **plan).result()["report"]
    sampler = start_sampler(server.address, pause=0.004, **plan)
    for draws in (100, 1000):
        wait_for_draws(server, draws)
        server.restart()
    report = sampler.result()["report"]
    assert report["ksd"] == pytest.approx(undisturbed["ksd"], rel=1e-9)
    for key in ("draws", "verdict", "decided_at", "first_kept_draw"):
        assert report[key] == undisturbed[key]


def test_an_absent_server(dead_address, start_sampler):
    result = start_sampler(dead_address, draws=300, timeout=0.3, pause=0.002).result()
    assert_unharmed(result, 300, f"cannot reach the server at {dead_address}")


def test_a_server_that_starts_late_gets_every_draw(server, start_sampler):
    server.stop()
    sampler = start_sampler(server.address, draws=50, timeout=30)
    with pytest.raises(subprocess.TimeoutExpired):
        sampler.process.wait(0.3)
    server.start()
    assert sampler.result()["report"]["draws"] == 200


@pytest.mark.parametrize("fate", ["killed", "hung"])
def test_a_server_that_goes(server, start_sampler, fate):
    sampler = start_sampler(
        server.address, settings={"scale": "none"}, draws=300, timeout=2, pause=0.01
    )
    wait_for_draws(server, 1)
    server.kill() if fate == "killed" else server.send_signal(signal.SIGSTOP)
    assert_unharmed(sampler.result(), 300, "cannot reach the server")


def test_a_refused_draw(server, start_sampler, cli):
    result = start_sampler(server.address, chains=1, draws=50, nan_at=30).result()
    assert_unharmed(result, 50, "chain 0, draw 30.*(NaN|nan|finite)")
    report = cli.json("status", "run", "--server", server.address)
    assert report["draws"] + report["backlog"] == 30


def test_refused_settings(server, start_sampler):
    result = start_sampler(server.address, settings={"imq_beta": 1}, draws=50).result()
    assert_unharmed(result, 50, "imq.beta")


def test_a_name_used_before(server, start_sampler):
    the_stop(start_sampler(server.address, **PACED).result())
    assert_unharmed(
        start_sampler(server.address, draws=50, **PACED).result(), 50, "another sampler"
    )
