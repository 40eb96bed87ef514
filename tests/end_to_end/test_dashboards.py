"""The dashboards' queries against a real Prometheus that scrapes two shards, one with a live demo.

Grafana itself is not run: variables are filled in here, as it would.
"""

import json
import math
import re
import shutil
import sys

import ksdmon
import numpy as np
import pytest
import yaml
from support import GOLDEN, ROOT, Cli, Server, cmdstan_chains, poll_until
from support.prometheus import running_prometheus
from support.tools import run_tool

GRAFANA = ROOT / "deploy" / "grafana"
BOARDS = {path.stem: json.loads(path.read_text()) for path in GRAFANA.glob("dashboards/*.json")}
PANELS = {f"{name}: {p['title']}": p for name, board in BOARDS.items() for p in board["panels"]}
ERRORS = "run: Standard error over its target"  # Empty for a run without targets.

# As a pattern, the first would match the demo's runs too.
AWKWARD_NAMES = ["demo.*|(a+)[b]{2}$", """say "hi", it's C:\\new\\"} or {é"""]


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    servers = [Server(tmp_path_factory.mktemp("shard")).start() for _ in range(2)]
    yield servers
    for server in servers:
        server.kill()


@pytest.fixture(scope="module")
def prometheus(shards, tmp_path_factory):
    """With the shipped configuration, but for its pace and its targets."""
    folder = shutil.copytree(ROOT / "deploy" / "prometheus", tmp_path_factory.mktemp("p") / "etc")
    config = yaml.safe_load((folder / "prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    targets = [{"targets": [server.http_address for server in shards]}]
    (folder / "ksdmon-targets.yml").write_text(yaml.safe_dump(targets))

    cli = Cli()
    try:
        with running_prometheus(folder / "prometheus.yml") as started:
            cli.start("demo", "--server", shards[0].address, "--repeat", "--rate", 100)
            for name in AWKWARD_NAMES:
                files = cmdstan_chains("schools_centred")
                cli.run("send", *files, "--run", name, "--server", shards[1].address)
            precise = ksdmon.Settings(target_mcse={AWKWARD_NAMES[1]: 0.001, "b": 1})
            x = np.random.default_rng(0).normal(size=(1000, 2))
            options = {"parameter_names": [AWKWARD_NAMES[1], "b"], "settings": precise}
            with ksdmon.Run("precise", server=shards[0].address, **options) as run:
                run.push(x, -x)
            started.wait_for('sum(up{job="ksdmon"}) == 2')
            yield started
    finally:
        cli.close()


def fill_in(target, run=None, instance=".+"):
    values = {"${run:raw}": run, "$instance": instance, "$__rate_interval": "1m"}
    return re.sub(r"\$\{.*?\}|\$\w+", lambda found: values[found[0]], target["expr"])


def shown(prometheus, title, **variables):
    """The values of a panel by their legends, once each query has a finite one."""
    values = {}
    for target in PANELS[title]["targets"]:
        query = fill_in(target, **variables)
        for series in poll_until(lambda q=query: finite(prometheus.query(q)), f"data from {query}"):
            legend = target["legendFormat"].replace("{{", "{").replace("}}", "}")
            legend = legend.format_map(series["metric"])
            assert legend not in values, f"{title} has two series named {legend}"
            values[legend] = float(series["value"][1])
    return values


def finite(result):
    return result if all(math.isfinite(float(series["value"][1])) for series in result) else None


def test_the_committed_dashboards_are_what_the_generator_writes(tmp_path):
    run_tool(sys.executable, "-m", "deploy.grafana.generator", tmp_path, cwd=ROOT)
    written = {path.stem: json.loads(path.read_text()) for path in tmp_path.iterdir()}
    assert written.keys() == {"run", "server"}
    assert written == BOARDS, "run: python -m deploy.grafana.generator"


def test_the_dashboards_name_the_provisioned_data_source():
    provisioning = yaml.safe_load((GRAFANA / "provisioning/datasources/ksdmon.yml").read_text())
    (source,) = provisioning["datasources"]
    users = [variable for board in BOARDS.values() for variable in board["templating"]["list"]]
    users += [user for panel in PANELS.values() for user in (panel, *panel["targets"])]
    assert {user["datasource"]["uid"] for user in users} == {source["uid"]}
    config = yaml.safe_load((ROOT / "deploy/prometheus/prometheus.yml").read_text())
    assert source["jsonData"]["timeInterval"] == config["global"]["scrape_interval"]


@pytest.mark.parametrize("title", sorted(PANELS.keys() - {ERRORS}))
def test_every_query_of_every_panel_has_data(prometheus, title):
    assert shown(prometheus, title, run=newest(prometheus, "demo-mala"))


def test_the_way_to_each_target_of_precision(prometheus, shards):
    precisions = ksdmon.Client(shards[0].address).report("precise").precisions
    ratios = {f"Of {each.name}": each.standard_error / each.target for each in precisions}
    expected = ratios | {"Worst": max(ratios.values()), "Target": 1}
    poll_until(
        lambda: shown(prometheus, ERRORS, run="precise") == pytest.approx(expected), "errors"
    )
    assert shown(prometheus, "run: Targets of precision", run="precise") == {
        "Met": 1,
        "Asked for": 2,
    }


@pytest.mark.parametrize(("chains", "first_look"), [(1, 64), (32, 32)])
def test_the_ksd_shows_from_the_first_look_on(prometheus, shards, chains, first_look):
    name = f"{chains} chains"
    x = np.random.default_rng(0).normal(size=(chains, first_look, 2))
    with ksdmon.Run(name, dimension=2, chains=chains, server=shards[0].address) as run:
        for chain in range(chains):
            run.push(x[chain, 1:], -x[chain, 1:], chain=chain)
        prometheus.wait_for(f'ksdmon_draws_total{{run="{name}"}} == {chains * (first_look - 1)}')
        assert prometheus.query(fill_in(PANELS["run: KSD"]["targets"][0], run=name)) == []
        for chain in range(chains):
            run.push(x[chain, 0], -x[chain, 0], chain=chain)
    assert shown(prometheus, "run: KSD", run=name)


def choices(prometheus, board):
    """The variable's options, by the steps of Grafana's Prometheus source. It selects the first."""
    (variable,) = BOARDS[board]["templating"]["list"]
    if found := re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]):
        return sorted({series["metric"][found[2]] for series in prometheus.query(found[1])})
    assert variable["sort"] == 0, "Grafana would sort them anew"
    options = []
    for series in prometheus.query(re.fullmatch(r"query_result\((.+)\)", variable["query"])[1]):
        labels = ",".join(f'{label}="{value}"' for label, value in series["metric"].items())
        time, value = series["value"]
        if found := re.search(variable["regex"][1:-1], f"{{{labels}}} {value} {time * 1000}"):
            options.append(found[1])
    return options


def newest(prometheus, prefix):
    """The demo deletes its older runs."""

    def names():
        return [name for name in choices(prometheus, "run") if name.startswith(prefix)]

    return poll_until(names, f"a run named {prefix}")[0]


def test_the_dashboards_cover_all_shards(prometheus, shards):
    assert all(newest(prometheus, name) for name in ("demo-mala", "demo-ula", *AWKWARD_NAMES))
    assert choices(prometheus, "server") == sorted(server.http_address for server in shards)
    assert shown(prometheus, "server: Servers") == {"Up": 2, "Down": 0}
    assert sum(shown(prometheus, "server: Runs").values()) >= 4
    one = shown(prometheus, "server: Runs", instance=shards[1].http_address)
    assert one == {"running": 2, "converged": 0, "biased": 0, "stopped": 0}


def test_the_runs_on_offer_are_those_that_exist_newest_first(prometheus, shards, cli):
    def offered():
        return [name for name in choices(prometheus, "run") if name.startswith("fit ")]

    server = ("--server", shards[0].address)
    for name in ("fit b", "fit c", "fit `d`", "fit a"):
        cli.run("send", GOLDEN / "normal_d1.csv", "--run", name, *server)
    poll_until(lambda: offered() == ["fit a", "fit c", "fit b"], "the runs, newest first")
    for name in ("fit a", "fit b"):
        cli.run("delete", name, *server)
    poll_until(lambda: offered() == ["fit c"], "the deleted runs to leave the list")
    assert prometheus.query('last_over_time(ksdmon_draws_total{run="fit a"}[15m])')
    assert shown(prometheus, "run: Draws", run="fit c") == {"Draws": 37}


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_a_name_selects_its_own_run_and_no_other(prometheus, shards, cli, name):
    report = cli.json("status", name, "--server", shards[1].address)
    poll_until(lambda: shown(prometheus, "run: Draws", run=name) == {"Draws": 4000}, "all draws")
    assert shown(prometheus, "run: KSD", run=name)["KSD"] == pytest.approx(report["ksd"])
    assert shown(prometheus, "run: Mixing ESS", run=name) == pytest.approx(
        {"Mixing ESS": report["mixing_ess"], "Target": 400}
    )
    assert shown(prometheus, "run: Worst R-hat", run=name) == pytest.approx(
        {"R-hat": report["max_r_hat"], "Usual limit": 1.01}
    )
    codes = {warning["code"] for warning in report["warnings"]}
    assert shown(prometheus, "run: Warnings", run=name).keys() == codes
    assert shown(prometheus, "server: Warnings", instance=shards[1].http_address) == dict.fromkeys(
        codes, 2
    )
    for title in (title for title in PANELS if title.startswith("run: ") and title != ERRORS):
        for target in PANELS[title]["targets"]:
            found = prometheus.wait_for(fill_in(target, run=name))
            assert {series["metric"]["run"] for series in found} == {name}


def test_the_demos_biased_run_shows_and_raises_its_alert(prometheus):
    alerts = prometheus.wait_for('ALERTS{alertname="KsdmonRunBiased", alertstate="firing"}')
    assert all(alert["metric"]["run"].startswith("demo-ula") for alert in alerts)
    biased = {alert["metric"]["run"] for alert in alerts}
    name = next(name for name in choices(prometheus, "run") if name in biased)
    assert shown(prometheus, "run: Verdict", run=name) == {"biased": 1}
    assert shown(prometheus, "run: Warnings", run=name) == {"none": 0}


def test_the_alerts_use_metrics_and_codes_that_the_server_has(shards, prometheus):
    rules = (ROOT / "deploy/prometheus/ksdmon-alerts.yml").read_text()
    exported = {series.split("{")[0] for series in shards[1].metrics()}
    assert set() < set(re.findall(r"ksdmon_\w+", rules)) <= exported
    codes = set("|".join(re.findall(r'code=~?"(.*?)"', rules)).split("|"))
    known = {series["metric"]["code"] for series in prometheus.wait_for("ksdmon_warning")}
    assert {"funnel", "rounded_draws"} <= codes <= known
