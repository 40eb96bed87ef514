"""The files of deploy/, each through its own tool's checker."""

import json
import re
import signal
import subprocess
from pathlib import Path

import pytest
import yaml
from support import DATA, ROOT, clean_environment, program
from support.tools import require_debian_tools, run_tool

DEPLOY = ROOT / "deploy"
UNIT = DEPLOY / "systemd" / "ksdmon.service"


def test_prometheus_accepts_its_configuration():
    require_debian_tools("promtool")
    output = run_tool("promtool", "check", "config", DEPLOY / "prometheus" / "prometheus.yml")
    assert "7 rules found" in output
    assert "WARNING" not in output


def test_the_alerts_fire_when_they_should_and_only_then():
    require_debian_tools("promtool")
    assert "SUCCESS" in run_tool("promtool", "test", "rules", DATA / "prometheus/alert_cases.yml")


@pytest.fixture(scope="module")
def services():
    config = run_tool("docker-compose", "-f", DEPLOY / "compose" / "compose.yaml", "config")
    return yaml.safe_load(config)["services"]


def mounts(service):
    """The checkout's files, by their place in the container."""
    # Compose 1 prints volumes and ports as text, and later ones as mappings.
    pairs = [
        volume.split(":")[:2] if isinstance(volume, str) else (volume["source"], volume["target"])
        for volume in service.get("volumes", [])
    ]
    return {target: Path(source) for source, target in pairs if source.startswith("/")}


def test_compose_publishes_on_loopback_alone(services):
    assert services.keys() == {"server", "demo", "prometheus", "grafana"}
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert len(ports) == 4
    hosts = {port.split(":")[0] if isinstance(port, str) else port["host_ip"] for port in ports}
    assert hosts == {"127.0.0.1"}


def test_compose_mounts_what_prometheus_and_grafana_look_for(services):
    assert Path(services["server"]["build"]["context"]) == ROOT
    assert all(path.exists() for service in services.values() for path in mounts(service).values())

    files = mounts(services["prometheus"])
    config = yaml.safe_load(files["/etc/prometheus/prometheus.yml"].read_text())
    (rules,) = config["rule_files"]
    (targets,) = config["scrape_configs"][0]["file_sd_configs"][0]["files"]
    assert f"/etc/prometheus/{rules}" in files
    scraped = yaml.safe_load(files[f"/etc/prometheus/{targets}"].read_text())
    assert scraped == [{"targets": ["server:9464"]}]

    files, variables = mounts(services["grafana"]), services["grafana"]["environment"]
    provisioning = "".join(p.read_text() for p in files["/etc/grafana/provisioning"].rglob("*.yml"))
    assert set() < set(re.findall(r"\$(\w+)", provisioning)) <= variables.keys()
    home = Path(variables["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"])
    assert str(home.parent) == variables["KSDMON_DASHBOARDS"]
    assert (files[str(home.parent)] / home.name).exists()


def test_the_programs_take_the_flags_of_the_image_and_of_compose(services, cli, tmp_path):
    entrypoint = re.search(r"(?m)^ENTRYPOINT (.*)", (ROOT / "Dockerfile").read_text())[1]
    name, *flags = json.loads(entrypoint) + services["server"]["command"]
    # A later flag replaces an earlier one.
    flags += ["--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--data-dir", tmp_path]
    with subprocess.Popen(
        [program(name), *flags], stdout=subprocess.PIPE, env=clean_environment()
    ) as server:
        try:
            address = json.loads(server.stdout.readline())["grpc"]
            words = services["demo"]["entrypoint"][1:]
            demo = cli.start(*(address if word == "server:50051" else word for word in words))
            assert "Two samplers" in demo.stdout.readline()
        finally:
            server.send_signal(signal.SIGTERM)


def test_systemd_accepts_the_unit_and_finds_it_well_confined(tmp_path):
    require_debian_tools("systemd-analyze")
    # It looks for the program, which is not installed.
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace("=ksdmon-server", f"={program('ksdmon-server')}"))
    assert UNIT.name not in run_tool("systemd-analyze", "verify", unit)
    report = run_tool("systemd-analyze", "security", "--offline=yes", "--threshold=20", unit)
    assert "Overall exposure level" in report
