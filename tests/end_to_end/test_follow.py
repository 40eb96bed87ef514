"""`ksdmon send --follow`, with recorded CmdStan files played back piece by piece."""

import json
import os
import signal
import subprocess

import pytest
from support import CMDSTAN, cmdstan_chains, poll_until

CHAINS = cmdstan_chains("regression")
EXPECTED = json.loads((CMDSTAN / "expected.json").read_text())["regression"]


def first_draws(source, count):
    """The start of a diagnostic file, as a sampler that is still at work has left it."""
    lines = source.read_text().splitlines(keepends=True)
    header = next(number for number, line in enumerate(lines) if line.startswith("lp__"))
    return "".join(lines[: header + 1 + count])


def append(path, text):
    with path.open("a") as file:
        file.write(text)


class Following:
    def __init__(self, cli, server, folder, name):
        self.cli, self.server, self.name = cli, server, name
        self.files = [folder / f"diagnostic_{chain}.csv" for chain in range(1, 5)]
        self.log = folder / "stderr"

    def arguments(self, *flags, chains=4):
        where = ("--run", self.name, "--server", self.server.address)
        return ("send", "--follow", *self.files[:chains], *where, "--json", *flags)

    def start(self, *flags, chains=4):
        with self.log.open("w") as log:
            self.process = self.cli.start(*self.arguments(*flags, chains=chains), stderr=log)

    def write(self, count):
        for source, file in zip(CHAINS, self.files, strict=True):
            written = file.stat().st_size if file.exists() else 0
            append(file, first_draws(source, count)[written:])

    def await_note(self, text):
        poll_until(lambda: text in self.log.read_text(), f"the note {text!r}")

    def await_draws(self, count):
        series = f'ksdmon_draws_total{{run="{self.name}"}}'
        poll_until(lambda: self.server.metrics().get(series) == count, f"{count} draws")

    def report(self):
        output, _ = self.process.communicate(timeout=120)
        assert self.process.returncode == 0, self.log.read_text()
        return json.loads(output)

    def failure(self):
        assert self.process.wait(120) == 1
        return self.log.read_text()


@pytest.fixture
def following(cli, shared_server, tmp_path, request):
    return Following(cli, shared_server, tmp_path, request.node.name[-50:])


@pytest.fixture
def sampler():
    """A process that stands for the one that writes the files."""
    with subprocess.Popen(["sleep", "600"]) as process:
        yield process
        process.kill()


def test_chains_one_after_another_in_ragged_pieces_end_at_the_footers(following):
    following.start()
    following.await_note("waiting for the first draws")
    for done, (source, file) in enumerate(zip(CHAINS, following.files, strict=True)):
        text = source.read_text()
        inside_a_number = len(first_draws(source, 301)) - 3
        append(file, text[:inside_a_number])
        following.await_draws(1000 * done + 300)
        append(file, text[inside_a_number:])
    report = following.report()
    assert (report["draws"], report["verdict"]) == (4000, "converged")
    assert report["ksd"] == pytest.approx(EXPECTED["ksd_default"], rel=1e-8)


def test_ctrl_c_reports_and_the_same_command_goes_on(following):
    following.write(50)
    following.start()
    following.await_draws(200)
    following.process.send_signal(signal.SIGINT)
    assert following.report()["draws"] == 200

    for source, file in zip(CHAINS, following.files, strict=True):
        file.write_text(source.read_text())
    following.start()
    assert following.report()["ksd"] == pytest.approx(EXPECTED["ksd_default"], rel=1e-8)


def test_it_ends_with_the_last_rows_when_the_sampler_is_gone(sampler, following):
    following.write(10)
    following.start("--pid", sampler.pid)
    following.await_draws(40)
    following.write(60)
    sampler.kill()
    assert following.report()["draws"] == 240


def test_a_sampler_that_ends_without_a_draw_is_an_error(sampler, following):
    following.files[0].write_text((CMDSTAN / "killed_in_warmup.csv").read_text())
    following.start("--pid", sampler.pid, chains=1)
    following.await_note("waiting")
    sampler.kill()
    assert "ended without writing a draw" in following.failure()


def test_the_signal_waits_until_the_output_file_has_the_draws(following, tmp_path):
    outputs = [tmp_path / f"output_{chain}.csv" for chain in range(1, 5)]
    output_of = (CMDSTAN / "no_gradients.csv").read_text().replace("schools_model", "regress_model")
    lines = output_of.splitlines(keepends=True)
    first_row = 1 + max(number for number, line in enumerate(lines[:60]) if line.startswith("#"))
    cut = first_row + EXPECTED["last_look"] - 1
    descriptors = [os.open(output, os.O_WRONLY | os.O_CREAT) for output in outputs]
    with subprocess.Popen(["sleep", "600"], pass_fds=descriptors) as sampler:
        try:
            for output in outputs:
                output.write_text("".join(lines[:cut]))
            following.write(348)
            following.start("--pid", sampler.pid, "--stop-sampler")
            following.await_note("converged")
            following.write(358)
            following.await_draws(1432)
            assert sampler.poll() is None
            for output in outputs:
                append(output, lines[cut])
            assert sampler.wait(120) == -signal.SIGTERM
        finally:
            sampler.kill()
            for descriptor in descriptors:
                os.close(descriptor)
    assert following.report()["decided_at"] == EXPECTED["last_look"]
    assert f"ksdmon repair {outputs[0]}" in following.log.read_text()


def test_until_verdict_outlasts_the_buffer_of_an_unseen_output(sampler, following):
    following.write(348)
    following.start("--until-verdict", "--pid", sampler.pid)
    following.await_note("converged")
    following.write(358)
    following.await_draws(1432)
    assert following.process.poll() is None
    following.write(730)
    assert following.report()["verdict"] == "converged"
    assert sampler.poll() is None


def test_ctrl_c_is_not_taken_for_the_verdict(following):
    following.write(10)
    following.start("--until-verdict")
    following.await_draws(40)
    following.process.send_signal(signal.SIGINT)
    assert "interrupted" in following.failure()


def test_a_person_can_stop_a_sampler_whose_later_chains_have_not_begun(cli, sampler, following):
    following.files[0].write_text(first_draws(CMDSTAN / "save_warmup.csv", 160))
    following.start("--pid", sampler.pid, "--stop-sampler")
    following.await_draws(10)
    cli.run("stop", following.name, "--server", following.server.address)
    assert sampler.wait(120) == -signal.SIGTERM
    assert following.report()["verdict"] == "stopped"


def test_files_of_an_earlier_run_are_not_taken_for_the_samplers(sampler, following):
    following.files[0].write_text((CMDSTAN / "static_hmc.csv").read_text())
    os.utime(following.files[0], (0, 0))
    following.start("--pid", sampler.pid, chains=1)
    following.await_note("older than the sampler")
    following.files[0].write_text(CHAINS[0].read_text())
    assert following.report()["draws"] == 1000


def test_a_rerun_is_never_mixed_into_the_run(sampler, following):
    following.write(20)
    following.start(chains=1)
    following.await_draws(20)
    following.files[0].write_text(first_draws(CHAINS[1], 40))
    assert "truncated or replaced" in following.failure()

    following.start("--pid", sampler.pid, "--stop-sampler", chains=1)
    failure = following.failure()
    assert "already has other draws (chain 0 differs at draw 0)" in failure
    assert f"the sampler ({sampler.pid}) is still running" in failure
    following.await_draws(20)
    assert sampler.poll() is None


def test_a_server_that_is_killed_meanwhile_loses_nothing(cli, server, tmp_path):
    following = Following(cli, server, tmp_path, "restarted")
    following.write(30)
    following.start()
    following.await_draws(120)
    server.kill()
    following.write(60)
    server.start()
    following.await_draws(240)
    following.process.terminate()
    assert following.report()["draws"] == 240


def test_a_plain_table_is_followed_and_its_faults_are_placed(following):
    following.files[0].write_text("a,score_a\n0.5,-0.5\n")
    following.start(chains=1)
    following.await_draws(1)
    append(following.files[0], "inf,1\n")
    assert "diagnostic_1.csv, line 3" in following.failure()


def test_what_cannot_be_followed_is_refused_at_once(cli, following, tmp_path):
    following.files[0] = tmp_path / "diagnostic_*.csv"
    assert "name each one" in cli.error(*following.arguments(chains=1))
    following.files[0] = CMDSTAN / "no_gradients.csv"
    assert "diagnostic_file" in cli.error(*following.arguments(chains=1))
    assert "--pid" in cli.error(*following.arguments("--stop-sampler"))
    assert "--pid" in cli.error(*following.arguments("--pid", "0"))
