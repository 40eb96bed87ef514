"""The demo, `watch` and the progress bars, at a real terminal and piped."""

import json
import re
import urllib.request

import numpy as np
import pytest
from support import GOLDEN, cmdstan_chains, poll_until

QUICK = ("--rate", 500)


def test_the_demo_tells_a_correct_sampler_from_one_that_rhat_passes(cli, tmp_path):
    correct, biased = cli.json("demo", *QUICK, env={"TMPDIR": str(tmp_path)})["runs"]
    assert (correct["verdict"], correct["stop_cause"]) == ("converged", "verdict")
    assert correct["variance_ratio"] == pytest.approx(1, abs=0.1)
    assert (biased["verdict"], biased["stop_cause"]) == ("biased", "verdict")
    assert biased["variance_ratio"] == pytest.approx(1 / 0.7, abs=0.1)
    assert biased["split_rhat"] < 1.01
    assert biased["bulk_ess"] > 400
    assert re.search("variance.*too large", biased["reason"])
    assert list(tmp_path.iterdir()) == []


def test_the_demo_stays_up_at_a_terminal_until_ctrl_c(at_terminal, tmp_path):
    terminal = at_terminal("demo", *QUICK, environment={"TMPDIR": str(tmp_path)})
    screen = terminal.wait_for("until you press Ctrl-C")
    assert re.search(r"demo-ula +biased +1\.00\d .* passes", screen)
    page = re.search(r"Live page: +(\S+)", screen)[1]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(page + "metrics") as response:
        assert b'ksdmon_ksd{run="demo-mala"}' in response.read()
    terminal.interrupt()
    terminal.wait_for("[exit 0]")
    assert list(tmp_path.iterdir()) == []


def test_the_demo_repeats_under_free_names_across_a_restart(cli, server):
    cli.run("send", GOLDEN / "normal_d3.csv", "--run", "demo-mala", "--server", server.address)
    demo = cli.start("demo", "--repeat", "--json", *QUICK, "--server", server.address)
    first = json.loads(demo.stdout.readline())
    server.restart()
    second = json.loads(demo.stdout.readline())
    demo.terminate()
    assert demo.wait() == 0
    assert first["page"] == f"http://{server.http_address}/"
    names = [run["run"] for run in first["runs"] + second["runs"]]
    assert len({"demo-mala", *names}) == 5


def test_watch_prints_plain_lines_when_piped_and_outlasts_a_restart(cli, server):
    files = cmdstan_chains("regression")
    send = ("send", "--run", "run", "--chains", 4, "--server", server.address)
    cli.run(*send, files[0])
    poll_until(lambda: not server.metrics()['ksdmon_open_streams{run="run"}'], "the chain to go")
    watch = cli.start("watch", "run", "--interval", 0.05, "--server", server.address)
    assert re.match(r"\d\d:\d\d:\d\d run: undecided, 1,000 draws, KSD ", watch.stdout.readline())
    server.kill()
    assert "trying again" in watch.stderr.readline()
    server.start()
    cli.run(*send, *files)
    output = watch.stdout.read()
    assert watch.wait() == 0
    assert "run: converged, 4,000 draws, KSD 0.2649, Stein ESS 1,013 of 400" in output
    assert "\x1b" not in output


@pytest.mark.parametrize("size", [(100, 45), (80, 24), (40, 12)])
def test_watch_redraws_in_place(cli, server, at_terminal, size):
    files = cmdstan_chains("schools_centred")
    send = ("send", "--run", "run", "--chains", 4, "--server", server.address)
    cli.run(*send, files[0])
    terminal = at_terminal("watch", "run", "--server", server.address, size=size)
    terminal.wait_for("1,000 in 4 chains")
    cli.run(*send, *files)
    terminal.wait_for("4,000 in 4 chains")
    screen = terminal.wait_for("Run run: undecided\n")
    assert screen.startswith("Run run")
    assert screen.count("Run run") == 1
    assert size != (100, 45) or ("KSD, log-log" in screen and "Worst parameters" in screen)
    cli.run("stop", "run", "--server", server.address)
    assert terminal.wait_for("[exit 0]").startswith("Run run: stopped")


def test_watch_without_a_name_lists_the_runs(cli, server, at_terminal):
    terminal = at_terminal("watch", "--server", server.address)
    terminal.wait_for("No runs.")
    cli.run("send", GOLDEN / "normal_d3.csv", "--run", "newcomer", "--server", server.address)
    assert "No runs." not in terminal.wait_for("newcomer")
    terminal.interrupt()
    terminal.wait_for("[exit 0]")


@pytest.mark.parametrize("command", ["eval", "send"])
def test_long_work_shows_a_progress_bar(server, at_terminal, tmp_path, command):
    # Five billion pairs, each with a Bessel function, are long work on any machine.
    table = tmp_path / "long.csv"
    table.write_text("x,score_x\n" + "".join(f"{i % 97},{-(i % 97)}\n" for i in range(100_000)))
    flags = ["--run", "run", "--server", server.address] if command == "send" else []
    terminal = at_terminal(command, table, "--base", "matern", "--matern-nu", 1.7, *flags)
    bar = re.compile(r"[█░]+ +\d+%  [1-9][\d,]* of 100,000 draws")
    poll_until(lambda: bar.search(terminal.screen()), "a progress bar")


def test_the_demo_gives_up_on_a_server_that_has_gone(cli, server):
    demo = cli.start("demo", "--server", server.address, "--timeout", 1)
    poll_until(lambda: server.metrics().get('ksdmon_draws_total{run="demo-ula"}'), "draws")
    server.kill()
    assert server.address in demo.stderr.read()
    assert demo.wait() == 1


def test_the_demo_tidies_up_when_its_terminal_closes(at_terminal, tmp_path):
    terminal = at_terminal("demo", environment={"TMPDIR": str(tmp_path)})
    terminal.wait_for("Stein ESS")
    terminal.close()
    poll_until(lambda: not list(tmp_path.iterdir()), "the server's folder to go")


def test_long_names_leave_room_for_their_figures(at_terminal, tmp_path):
    names = [f"{'é' * 40}{'x' * 41}[{index}]" for index in range(2)]
    x = np.random.default_rng(0).normal(size=(500, 2))
    header = ",".join([*names, *(f"score_{name}" for name in names)])
    np.savetxt(
        tmp_path / "a.csv",
        np.c_[x, -x],
        delimiter=",",
        header=header,
        comments="",
        encoding="utf-8",
    )
    screen = at_terminal("eval", tmp_path / "a.csv", size=(80, 40)).wait_for("[exit 0]")
    rows = screen.split("Worst parameters")[1].splitlines()[1:4]
    assert all(
        re.fullmatch(r"  é+\.\.\.x+\[\d\]  +(mean|variance) .*(sd|%)", row) for row in rows
    ), screen
