"""send, status, runs, stop, delete and export, and how every command fails."""

import csv
import io
import json
import random
import re
import subprocess

import numpy as np
import pytest
from support import CMDSTAN, GOLDEN, Cli, cmdstan_chains

TABLE = GOLDEN / "normal_d3.csv"


@pytest.fixture
def remote(shared_server):
    return Cli({"KSDMON_SERVER": shared_server.address})


def write_table(path, names, rows=40, seed=1, extra=None):
    """Standard normal draws, with `extra` columns that are functions of the row's number."""
    generator = random.Random(seed)
    extra = extra or {}
    with path.open("w", newline="") as file:
        table = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        table.writerow([*names, *(f"score_{name}" for name in names), *extra])
        for row in range(rows):
            draw = [generator.gauss(0, 1) for _ in names]
            table.writerow([*draw, *(-x for x in draw), *(cell(row) for cell in extra.values())])
    return path


def assert_same_result(report, expected):
    assert report["ksd"] == pytest.approx(expected["ksd"], rel=1e-10)
    for key in ("draws", "verdict", "decided_at", "first_kept_draw", "warnings"):
        assert report[key] == expected[key]
    for key in ("draws", "divergent"):
        assert [c[key] for c in report["chains"]] == [c[key] for c in expected["chains"]]


def test_sent_chains_show_in_metrics_status_and_runs_until_deleted(remote, shared_server):
    sent = remote.json("send", *cmdstan_chains("regression"), "--run", "regression")
    metrics = shared_server.metrics()
    assert metrics['ksdmon_ksd{run="regression"}'] == pytest.approx(0.2649178051517816, rel=1e-8)
    assert metrics['ksdmon_draws_total{run="regression"}'] == 4000
    assert metrics['ksdmon_verdict{run="regression",verdict="converged"}'] == 1

    assert remote.json("status", "regression").items() >= sent.items()
    text = remote.run("status", "regression").stdout
    assert text.startswith(f"Run regression: converged at {sent['decided_at']} draws per chain\n")
    assert re.search(rf"Stein ESS .* {int(sent['stein_ess']):,} +target 400", text)
    assert re.search(r"Burn-in +none", text)
    assert re.search(r"regression +converged +4 +4,000 +0.2649", remote.run("runs").stdout)

    remote.run("delete", "regression")
    assert "regression" in remote.error("status", "regression")
    assert "regression" not in remote.run("runs").stdout


def test_a_report_says_what_is_in_the_way(cli):
    text = cli.run("eval", *cmdstan_chains("schools_centred")).stdout
    for part in ("Verdict: undecided", "funnel in tau", "! funnel: as above", "! divergences:"):
        assert part in text
    assert "more draws alone may not decide it" in text
    assert "approximate" not in text


def test_a_report_lists_the_other_obstacles_and_the_draws_to_come(cli):
    flags = ("--target-ess", 100_000, "--min-draws", 5000)
    text = cli.run("eval", *cmdstan_chains("regression"), *flags).stdout
    assert "Also in the way of a verdict" in text
    assert re.search(r"Would need +about [\d,]+ draws per chain in all", text)


def test_messages_name_settings_as_flags_but_not_in_json(cli):
    command = ("eval", TABLE, "--max-draws", 10)
    assert "every chain reached --max-draws 10" in cli.run(*command).stdout
    assert "every chain reached `max_draws = 10`" in cli.json(*command)["stop_message"]


def test_a_report_says_if_it_is_approximate(cli, tmp_path):
    table = write_table(tmp_path / "a.csv", ["x"], rows=3000)
    assert "approximate" in cli.run("eval", table, "--exact-draws", "1e3").stdout


def test_sending_again_adds_only_what_is_new(remote, tmp_path):
    short, long = (write_table(tmp_path / f"{rows}.csv", ["x"], rows) for rows in (10, 40))
    for table, draws in [(short, 10), (short, 10), (long, 40), (short, 40)]:
        result = remote.run("send", table, "--run", "again", "--json")
        assert json.loads(result.stdout)["draws"] == draws
    assert "30 draws past the end" in result.stderr
    assert_same_result(json.loads(result.stdout), remote.json("eval", long))


def test_send_need_not_wait_for_the_sums(server, tmp_path):
    tables = [write_table(tmp_path / f"{seed}.csv", ["x"], 4000, seed) for seed in range(8)]
    slow = "--base", "matern", "--matern-nu", 2.2  # A Bessel function for each pair.
    cli = Cli({"KSDMON_SERVER": server.address})
    report = cli.json("send", *tables, "--run", "slow", "--no-wait", *slow)
    assert report["backlog"] > 0 and report["draws"] + report["backlog"] == 32_000
    text = cli.run("send", *tables, "--run", "open", "--no-wait", "--target-ess", 1e9, *slow).stdout
    assert "running" in text.splitlines()[0]


def test_other_draws_under_a_used_name_are_refused(remote, tmp_path):
    first = write_table(tmp_path / "first.csv", ["x"], extra={"weight": lambda row: 1})
    other = write_table(
        tmp_path / "other.csv", ["x"], 50, extra={"weight": lambda row: 1 + (row == 7)}
    )
    remote.run("send", first, "--run", "used")
    assert "other.csv, line 9: run 'used' already has other draws" in remote.error(
        "send", other, "--run", "used"
    )
    assert "used" in remote.error("send", first, "--run", "used", "--moments", 1)
    assert remote.json("status", "used")["draws"] == 40


def test_chains_sent_from_several_places_make_one_run(remote):
    files = cmdstan_chains("schools_noncentred")
    flags = ("--run", "parts", "--chains", 4)
    assert remote.json("send", *files[2:], *flags, "--first-chain", 2)["verdict"] == "running"
    assert "do not fit" in remote.error("send", *files[:2], *flags, "--first-chain", 3)
    assert_same_result(remote.json("send", *files[:2], *flags), remote.json("eval", *files))


def test_a_bad_draw_is_refused_by_its_line_before_anything_is_sent(remote, tmp_path):
    table = write_table(tmp_path / "bad.csv", ["x"], extra={"weight": lambda row: 20 - row})
    for command in (["eval"], ["send", "--run", "bad"]):
        assert re.search(r"bad.csv, line 23: .*weight", remote.error(*command, table))
    assert "bad" in remote.error("status", "bad")


def test_every_setting_has_a_flag_that_reaches_the_server(remote):
    settings = {
        "base": "matern",
        "imq_beta": -0.25,
        "matern_nu": 2.5,
        "lengthscale": 0.1,
        "moments": 1,
        "tau": 3,
        "diffusion": "student-t",
        "diffusion_nu": 4,
        "diffusion_shape": "scalar",
        "scale": "none",
        "target_ess": 100,
        "max_ksd": 0.01,
        "min_draws": 5,
        "max_draws": 500,
        "stop_on": "biased",
        "advisory": True,
        "max_divergent_share": 0.25,
        "ensemble": True,
        "noisy_scores": True,
        "unordered": True,
        "conditional_scores": True,
        "fitted": True,
        "exact_draws": 0,
        "precision": "single",
    }
    flags = []
    for key, value in settings.items():
        flags += ["--" + key.replace("_", "-")] + ([] if value is True else [value])
    name = TABLE.read_text().partition(",")[0]
    flags += ["--target-mcse", f"{name}:q2.5=1e-3"]
    settings["target_mcse"] = [{"name": f"{name}:q2.5", "mcse": 0.001}]
    remote.run("send", TABLE, TABLE, "--run", "settings", *flags)
    assert remote.json("status", "settings")["spec"]["settings"] == settings


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--base", "cauchy"], "not one of imq|gaussian|matern"),
        (["--min-draws", "-1"], "not a whole number"),
        (["--tau", "1,5"], "not a finite number"),
        (["--target-mcse", "0.01"], "not a name and a number"),
        (["--target-mcse", "nobody=1"], "no quantity or parameter 'nobody'"),
        (["--target-ess", "nan"], "not a finite number"),
        (["--base", "matern", "--matern-nu", "1"], "above 1"),
        (
            ["--diffusion", "supplied", "--scale", "none"],
            "normal_d3.csv: --diffusion supplied needs",
        ),
        (["missing.csv"], "missing.csv"),
        ([CMDSTAN / "regression_1.csv"], "regression_1.csv"),
    ],
)
def test_bad_arguments_are_named(cli, flags, cause):
    result = cli.run("eval", TABLE, *flags, "--json", check=False)
    assert (result.returncode > 0, result.stdout) == (True, "")
    assert cause in result.stderr


@pytest.mark.parametrize(
    "command",
    [["send", TABLE, "--run"], ["status"], ["stop"], ["delete"], ["watch"], ["export"]],
    ids=lambda command: command[0],
)
def test_an_absent_server_is_one_clear_error(cli, dead_address, command):
    [line] = cli.error(*command, "run", "--server", dead_address).splitlines()
    assert f"cannot reach the server at {dead_address}" in line


def test_unusable_access_options_are_named_and_tokens_are_not(remote, tmp_path):
    file = tmp_path / "file"
    file.write_text("two secrets\n")
    message = remote.error("runs", "--token-file", file)
    assert str(file) in message
    assert "secrets" not in message
    assert "no CERTIFICATE" in remote.error("runs", "--tls-ca", file)
    assert "together" in remote.error("runs", "--tls-cert", file)
    assert "No such file" in remote.error("runs", env={"KSDMON_TOKEN_FILE": str(tmp_path / "no")})
    assert "not HOST:PORT" in remote.error("runs", "--server", "http://127.0.0.1:1")


def test_the_servers_own_token_file_will_do(cli, start_server, tmp_path):
    file = tmp_path / "tokens"
    file.write_bytes(b"\xef\xbb\xbf# the team\r\n\r\n" + b"a" * 32 + b"\r\n" + b"b" * 32)
    runs = ("runs", "--server", start_server("--token-file", file).address)
    assert "token" in cli.error(*runs)
    cli.run(*runs, "--token-file", file, env={"KSDMON_TOKEN": "wrong"})
    cli.run(*runs, env={"KSDMON_TOKEN_FILE": str(file)})
    cli.run(*runs, env={"KSDMON_TOKEN": "b" * 32, "KSDMON_TOKEN_FILE": "missing"})


def test_mistakes_with_tls_and_ports_are_explained(cli, start_server, shared_server, tmp_path):
    for name in ("server", "client"):
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
        command += f" -keyout {name}.key -out {name}.pem -subj /CN={name}"
        command += " -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    address = start_server(
        *("--tls-cert", tmp_path / "server.pem", "--tls-key", tmp_path / "server.key"),
        *("--tls-client-ca", tmp_path / "client.pem"),
    ).address
    trusting = "--tls-ca server.pem --tls-cert client.pem --tls-key"
    cli.run("runs", "--server", address, *trusting.split(), "client.key", cwd=tmp_path)
    for server, flags, cause in [
        (address, "", "may want TLS"),
        (address, "--tls-ca client.pem", "not signed by an authority that this client trusts"),
        (address, "--tls-ca server.pem", "may want a client certificate"),
        (address, f"{trusting} server.key", "the key may not be the certificate's"),
        (shared_server.address, "--tls-ca server.pem", "does not speak TLS"),
        (shared_server.http_address, "", "that is an HTTP port"),
    ]:
        assert cause in cli.error("runs", "--server", server, *flags.split(), cwd=tmp_path)


def test_a_web_proxy_is_left_alone(remote, dead_address):
    assert remote.json("runs", env={"http_proxy": f"http://{dead_address}"})["errors"] == []


def test_runs_covers_several_servers_even_if_one_is_down(cli, start_server, dead_address):
    servers = {"a": start_server(), "b": start_server()}
    flags = []
    for name, server in servers.items():
        cli.run("send", TABLE, "--run", name, "--server", server.address)
        flags += ["--server", server.address]
    listed = cli.json("runs", *flags)["runs"]
    assert [(run["run"], run["server"]) for run in listed] == [
        (n, servers[n].address) for n in "ba"
    ]

    result = cli.run("runs", *flags, "--server", dead_address, check=False)
    assert (result.returncode, len(result.stdout.splitlines())) == (1, 3)
    assert dead_address in result.stderr


def test_a_bias_that_stein_ess_misses_is_shown_beside_it(cli, tmp_path):
    draws = 1.1 * np.random.default_rng(1).standard_normal((2048, 50))
    np.save(tmp_path / "x.npy", draws)
    np.save(tmp_path / "s.npy", -draws)
    text = cli.run(
        "eval", tmp_path / "x.npy", "--scores", tmp_path / "s.npy", "--min-draws", 2048
    ).stdout
    assert "biased" in text
    assert re.search(r"Fit +has a fault that Stein ESS alone would miss", text)


def test_a_failed_export_leaves_the_earlier_file_whole(remote, tmp_path):
    remote.run("send", TABLE, "--run", "replaced")
    path = tmp_path / "draws.csv"
    path.write_text("earlier")
    path.chmod(0o600)
    export = ("export", "replaced", "--draws", "-o", path)
    small_files_only = ["sh", "-c", 'trap "" XFSZ; ulimit -f 1; exec "$@"', "sh"]
    failed = subprocess.run(
        [*small_files_only, *remote.command(*export)], env=remote.environment, capture_output=True
    )
    assert failed.returncode == 1 and b"cannot write to" in failed.stderr
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "earlier")

    remote.run(*export)
    assert path.read_text().startswith("chain,draw,")
    assert (list(tmp_path.iterdir()), path.stat().st_mode & 0o777) == ([path], 0o600)


def test_a_full_disk_is_an_error(remote):
    remote.run("send", TABLE, "--run", "disk")
    assert "cannot write to /dev/full" in remote.error("export", "disk", "-o", "/dev/full")
    with open("/dev/full", "w") as full:
        process = remote.start("eval", TABLE, stdout=full, stderr=subprocess.DEVNULL)
    assert process.wait() == 1


def test_export_of_the_history(remote):
    report = remote.json("send", *cmdstan_chains("regression"), "--run", "history")
    rows = list(csv.DictReader(io.StringIO(remote.run("export", "history").stdout)))
    draws = [int(row["draws"]) for row in rows]
    assert len(draws) > 10
    assert draws == sorted(set(draws))
    assert (draws[-1], float(rows[-1]["ksd"])) == (4000, report["ksd"])


AWKWARD_NAMES = ["=1+1", "-x", "'@y", 'say "hi", twice', "a;b", "#c", "θ[1,2]"]
SUPPLIED = ["--diffusion", "supplied", "--scale", "none"]
EXPORTS = {
    "cmdstan": lambda path: (cmdstan_chains("schools_centred"), []),
    "weights": lambda path: ([GOLDEN / "student_weighted_d5.csv"], []),
    "full_diffusion": lambda path: ([GOLDEN / "supplied_diffusion_d3.csv"], SUPPLIED),
    "scalar_diffusion": lambda path: (
        [write_table(path, ["x"], extra={"m": lambda row: 1 + row, "div_m_1": lambda row: 0.5})],
        SUPPLIED,
    ),
    "log_weights": lambda path: (
        [write_table(path, ["x"], extra={"log_weight": lambda row: 900 + row if row else "-inf"})],
        [],
    ),
    "log_density": lambda path: (
        [write_table(path, ["log_density"], extra={"lp__": lambda row: -row if row else "-inf"})],
        [],
    ),
    "awkward_names": lambda path: ([write_table(path, AWKWARD_NAMES)], []),
    "reserved_names": lambda path: ([write_table(path, ["chain", "weight", "draw"])], []),
}


@pytest.mark.parametrize("kind", EXPORTS)
def test_exported_draws_give_the_same_result(remote, tmp_path, kind):
    files, flags = EXPORTS[kind](tmp_path / "in.csv")
    sent = remote.json("send", *files, *flags, "--run", kind)
    exported = tmp_path / "out.csv"
    remote.run("export", kind, "--draws", "--output", exported)
    assert_same_result(remote.json("eval", exported, *flags), sent)
    # The server finds the same names and the very same numbers.
    assert "; 0 are new" in remote.run("send", exported, *flags, "--run", kind).stderr
    with exported.open() as file:
        assert not any(title[0] in "=+-@" for title in next(csv.reader(file)))


def test_users_text_cannot_drive_the_terminal(remote):
    name = 'a "b" <c> θ\u202e'
    remote.run("send", TABLE, "--run", name)
    texts = [
        remote.run("stop", name, "--note", "\x1b[2J\x9b").stdout,
        remote.run("runs").stdout,
        remote.run("watch", name).stdout,
        remote.error("status", "\x1b[2J"),
    ]
    assert all(text.replace("\n", "").isprintable() for text in texts)
    assert all("θ\\u202E" in text for text in texts[:3])
    assert remote.json("status", name)["run"] == name
