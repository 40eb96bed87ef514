"""A real CmdStan is followed, stopped at the verdict, and its output repaired and loaded."""

import contextlib
import hashlib
import os
import shutil
import signal
import subprocess
from pathlib import Path

import arviz
import cmdstanpy
import pytest
from support import CMDSTAN

PREFIX = os.environ.get("KSDMON_CMDSTAN_PREFIX")
pytestmark = pytest.mark.skipif(
    not PREFIX,
    reason="CmdStan is missing: set KSDMON_CMDSTAN_PREFIX to a conda prefix with cmdstan=2.39",
)


@pytest.fixture(scope="module")
def schools():
    """The model's program. It is built once, unoptimised, and kept under the prefix."""
    prefix = Path(PREFIX).resolve()
    source = CMDSTAN / "models" / "schools.stan"
    folder = prefix / "ksdmon-models" / hashlib.sha256(source.read_bytes()).hexdigest()[:16]
    program = folder / "schools"
    if not program.exists():
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, folder)
        (compiler,) = (prefix / "bin").glob("*-conda-linux-gnu-c++")
        flags = ["O=0", "PRECOMPILED_HEADERS=false", f"CXX={compiler}"]
        subprocess.run(
            # The package's main.o is good, whatever its time stamp says.
            ["make", "--assume-old=src/cmdstan/main.o", *flags, program],
            cwd=prefix / "bin" / "cmdstan",
            env=os.environ | {"PATH": f"{prefix / 'bin'}:{os.environ['PATH']}"},
            check=True,
        )
    return program


@contextlib.contextmanager
def sampling(program, folder, *runs):
    data = ("data", f"file={CMDSTAN / 'models' / 'schools_nc.json'}", "random", "seed=11")
    samplers = [
        subprocess.Popen([program, *run.split(), *data], cwd=folder, stdout=subprocess.DEVNULL)
        for run in runs
    ]
    try:
        yield samplers
    finally:
        for sampler in samplers:
            sampler.kill()
            sampler.wait()


def stop_at_verdict(cli, server, folder, samplers, chains):
    report = cli.json(
        *("send", "--follow", *(f"diagnostic_{chain}.csv" for chain in range(1, chains + 1))),
        *("--run", "schools", "--server", server.address, "--stop-sampler"),
        *("--pid", ",".join(str(sampler.pid) for sampler in samplers)),
        cwd=folder,
    )
    assert report["verdict"] == "converged"
    assert [sampler.wait(60) for sampler in samplers] == [-signal.SIGTERM] * len(samplers)
    return report


def check_repaired_output(cli, folder, report):
    files = cli.json("repair", *sorted(folder.glob("output_?.csv")), cwd=folder)["files"]
    shape = (len(report["chains"]), files[0]["draws"])
    assert shape[1] >= report["decided_at"]
    fit = cmdstanpy.from_output_files(folder / "repaired")
    assert (fit.chains, fit.num_draws_sampling) == shape
    posterior = arviz.from_cmdstan([str(folder / file["copy"]) for file in files]).posterior
    assert posterior["mu"].shape == shape
    # The posterior mean is 4.4, and its standard deviation 3.3.
    assert fit.stan_variable("mu").mean() == pytest.approx(4.4, abs=0.8)
    assert float(posterior["mu"].mean()) == pytest.approx(fit.stan_variable("mu").mean())


def test_parallel_chains_with_thinning_and_saved_warm_up(cli, server, schools, tmp_path):
    runs = [
        f"sample num_samples=10000000 num_warmup=300 save_warmup=1 thin=2 adapt delta=0.9 id={id}"
        f" output file=output_{id}.csv diagnostic_file=diagnostic_{id}.csv"
        for id in range(1, 5)
    ]
    with sampling(schools, tmp_path, *runs) as samplers:
        report = stop_at_verdict(cli, server, tmp_path, samplers, chains=4)
    check_repaired_output(cli, tmp_path, report)


def test_chains_one_after_another_in_one_process(cli, server, schools, tmp_path):
    run = (
        "sample num_samples=3000 num_warmup=300 num_chains=2 adapt delta=0.9"
        " output file=output.csv diagnostic_file=diagnostic.csv"
    )
    with sampling(schools, tmp_path, run) as samplers:
        report = stop_at_verdict(cli, server, tmp_path, samplers, chains=2)
    first, second = (chain["draws"] for chain in report["chains"])
    assert second < first == 3000
    check_repaired_output(cli, tmp_path, report)
