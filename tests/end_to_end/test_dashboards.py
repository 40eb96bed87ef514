"""The dashboards' queries against a real Prometheus that scrapes two shards, one with a live demo.

Grafana itself is not run: variables are filled in here, as it would.
"""

import json
import math
import re
import shutil
import sys

import pytest
import yaml
from support import ROOT, Cli, Server, cmdstan_chains, poll_until
from support.prometheus import running_prometheus
from support.tools import run_tool

GRAFANA = ROOT / "deploy" / "grafana"
BOARDS = {path.stem: json.loads(path.read_text()) for path in GRAFANA.glob("dashboards/*.json")}
PANELS = {f"{name}: {p['title']}": p for name, board in BOARDS.items() for p in board["panels"]}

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
            started.wait_for('sum(up{job="ksdmon"}) == 2')
            yield started
    finally:
        cli.close()


def fill_in(target, run="demo-mala", instance=".+"):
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


@pytest.mark.parametrize("title", sorted(PANELS))
def test_every_query_of_every_panel_has_data(prometheus, title):
    assert shown(prometheus, title)


def choices(prometheus, board):
    (variable,) = BOARDS[board]["templating"]["list"]
    series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
    pattern = variable.get("regex", "//")[1:-1]
    values = {found["metric"][label] for found in prometheus.query(series)}
    return {value for value in values if re.search(pattern, value)}


def test_the_dashboards_cover_all_shards(prometheus, shards):
    runs = {"demo-mala", "demo-ula", *AWKWARD_NAMES}
    poll_until(lambda: choices(prometheus, "run") >= runs, "every run among the choices")
    assert choices(prometheus, "server") == {server.http_address for server in shards}
    assert shown(prometheus, "server: Servers") == {"Up": 2, "Down": 0}
    assert sum(shown(prometheus, "server: Runs").values()) >= 4
    one = shown(prometheus, "server: Runs", instance=shards[1].http_address)
    assert one == {"running": 2, "converged": 0, "biased": 0, "stopped": 0}


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_a_name_selects_its_own_run_and_no_other(prometheus, shards, cli, name):
    report = cli.json("status", name, "--server", shards[1].address)
    poll_until(lambda: shown(prometheus, "run: Draws", run=name) == {"Draws": 4000}, "all draws")
    assert shown(prometheus, "run: KSD", run=name)["KSD"] == pytest.approx(report["ksd"])
    assert shown(prometheus, "run: Mixing ESS", run=name) == pytest.approx(
        {"Mixing ESS": report["mixing_ess"], "Target": 200}
    )
    codes = {warning["code"] for warning in report["warnings"]}
    assert shown(prometheus, "run: Warnings", run=name).keys() == codes
    for panel in BOARDS["run"]["panels"]:
        for target in panel["targets"]:
            found = prometheus.wait_for(fill_in(target, run=name))
            assert {series["metric"]["run"] for series in found} == {name}


def test_the_demos_biased_run_shows_and_raises_its_alert(prometheus):
    alerts = prometheus.wait_for('ALERTS{alertname="KsdmonRunBiased", alertstate="firing"}')
    assert all(alert["metric"]["run"].startswith("demo-ula") for alert in alerts)
    assert shown(prometheus, "run: Verdict", run="demo-ula") == {"biased": 1}
    assert shown(prometheus, "run: Warnings", run="demo-ula") == {"none": 0}


def test_the_alerts_use_metrics_that_the_server_has(shards, prometheus):
    rules = (ROOT / "deploy/prometheus/ksdmon-alerts.yml").read_text()
    exported = {series.split("{")[0] for series in shards[1].metrics()}
    assert set() < set(re.findall(r"ksdmon_\w+", rules)) <= exported
