"""The reference values, through `eval` and through the server alike."""

import json

import pytest
from support import CMDSTAN, GOLDEN, cmdstan_chains

CASES = json.loads((GOLDEN / "cases.json").read_text())
EXPECTED = json.loads((CMDSTAN / "expected.json").read_text())


@pytest.fixture(params=["eval", "send"])
def judge(request, cli, shared_server):
    """Gives the report on some files. For `send`, calls with the same `run` add to one run."""

    def report(*arguments, run=""):
        if request.param == "eval":
            return cli.json("eval", *arguments)
        name = request.node.name + run
        return cli.json("send", *arguments, "--run", name, "--server", shared_server.address)

    return report


def test_no_golden_case_is_missing():
    assert len(CASES) == 48


@pytest.mark.parametrize("index", range(len(CASES)))
def test_golden_case(judge, tmp_path, index):
    case = CASES[index]
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in case["kernel"].items()]
    lines = (GOLDEN / case["file"]).read_text().splitlines(keepends=True)
    table = tmp_path / "first_rows.csv"
    for rows, ksd in case["ksd_of_first"].items():
        table.write_text("".join(lines[: int(rows) + 1]))
        report = judge(table, "--scale", "none", *flags)
        assert report["draws"] == int(rows)
        assert report["ksd"] == pytest.approx(ksd, rel=1e-10, abs=0)


@pytest.mark.parametrize("model", EXPECTED)
def test_cmdstan_chains(judge, model):
    expected = EXPECTED[model]
    files = cmdstan_chains(model)
    plain = judge(*files, "--scale", "none", "--moments", 0, "--lengthscale", 1, run="plain")
    assert plain["ksd"] == pytest.approx(expected["ksd_plain_imq"], rel=1e-8)

    report = judge(*files)
    assert report["exact"] is True
    assert report["ksd"] == pytest.approx(expected["ksd_default"], rel=1e-8)
    for key in ("stein_ess", "mixing_ess"):
        assert report[key] == pytest.approx(expected[key], rel=1e-8)
    for key in ("draws", "verdict", "last_look", "first_kept_draw"):
        assert report[key] == expected[key]
    assert report["decided_at"] == (None if report["verdict"] == "running" else report["last_look"])
    assert sum(chain["divergent"] for chain in report["chains"]) == expected["divergent"]
