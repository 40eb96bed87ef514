"""What ksdmon is for, from an installed package with an empty PATH: main_job.py CMDSTAN_DATA"""

import json
import math
import os
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

import ksdmon
import numpy as np

DATA = Path(sys.argv[1])
EXPECTED = json.loads((DATA / "expected.json").read_text())
BIN = Path(sys.executable).parent


def command(*arguments):
    return subprocess.check_output([BIN / "ksdmon", *map(str, arguments)], text=True)


def files_of(model):
    return [DATA / f"{model}_{chain}.csv" for chain in range(1, 5)]


def arrays_of(model):
    """A diagnostic file has 7 columns of the sampler, then positions, momenta and gradients."""
    lines = (file.read_text().splitlines() for file in files_of(model))
    rows = ([line for line in chain if not line.startswith("#")][1:] for chain in lines)
    table = np.stack([np.loadtxt(chain, delimiter=",") for chain in rows])
    d = EXPECTED[model]["dimension"]
    return table[..., 7 : 7 + d], -table[..., -d:]


def check(model, verdict, ksd):
    assert verdict == EXPECTED[model]["verdict"], (model, verdict)
    assert math.isclose(ksd, EXPECTED[model]["ksd_default"], rel_tol=1e-8), (model, ksd)


def the_command_line_judges_files():
    for model in EXPECTED:
        report = json.loads(command("eval", *files_of(model), "--json"))
        check(model, report["verdict"], report["ksd"])


def python_judges_arrays():
    x, scores = arrays_of("regression")
    report = ksdmon.evaluate(x, scores)
    check("regression", report.verdict, report.ksd)
    assert math.isclose(ksdmon.ksd(x, scores), report.ksd, rel_tol=1e-8)

    scores[2, 5, 0] = np.nan
    try:
        ksdmon.evaluate(x, scores)
    except ValueError as error:
        assert "chain 2" in str(error), error
    else:
        raise AssertionError("a NaN was accepted")


def a_private_server_judges_a_run_and_shows_it():
    with ksdmon.serve() as server:
        command("send", *files_of("regression"), "--run", "sent", "--server", server.address)
        report = server.report("sent")
        check("regression", report.verdict, report.ksd)
        with urllib.request.urlopen(server.url + "metrics") as page:
            assert b'ksdmon_ksd{run="sent"}' in page.read()


def the_demo_tells_right_from_wrong():
    output = command("demo", "--rate", 1000, "--json")
    runs = json.loads(output[output.index("{") :])["runs"]
    assert [run["verdict"] for run in runs] == ["converged", "biased"]


def the_commands_are_the_programs():
    assert ksdmon.__version__ in subprocess.check_output(
        [BIN / "ksdmon-server", "--version"], text=True
    )
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run([BIN / "ksdmon", "--help"], stdout=writer).returncode == -signal.SIGPIPE


assert Path(ksdmon.__file__).is_relative_to(BIN.parent), ksdmon.__file__
the_command_line_judges_files()
python_judges_arrays()
a_private_server_judges_a_run_and_shows_it()
the_demo_tells_right_from_wrong()
the_commands_are_the_programs()
