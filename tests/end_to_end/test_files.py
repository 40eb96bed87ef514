"""Files as pandas and numpy really write them give the result of the clean file."""

import gzip
import io
import json

import numpy as np
import pandas as pd
import pytest
from support import CMDSTAN, GOLDEN, cmdstan_chains

CLEAN = GOLDEN / "normal_d3.csv"
TABLE = pd.read_csv(CLEAN)
DRAWS, SCORES = TABLE.to_numpy()[:, :3], TABLE.to_numpy()[:, 3:]


def result_of(cli, *arguments, **options):
    report = cli.json("eval", *arguments, **options)
    return report["draws"], len(report["chains"]), report["ksd"]


def npy_bytes(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


WHOLE_TABLES = {
    "pandas": lambda path: TABLE.to_csv(path),
    "pandas twice": lambda path: TABLE.reset_index(names="Unnamed: 0").to_csv(path),
    "pandas named rows": lambda path: TABLE.rename(index="row {}".format).to_csv(path),
    "pandas like R": lambda path: TABLE.to_csv(path, sep=" ", index_label=False, quoting=2),
    "pandas German": lambda path: TABLE.to_csv(path, sep=";", decimal=",", encoding="utf-8-sig"),
    "pandas quoted commas": lambda path: TABLE.to_csv(path, decimal=",", index=False),
    "pandas Unicode text": lambda path: TABLE.to_csv(
        path, sep="\t", encoding="utf-16", lineterminator="\r\n"
    ),
    "pandas gzip": lambda path: TABLE.to_csv(path, compression="gzip"),
    "pandas printed": lambda path: TABLE.to_string(path, float_format="{:.17g}".format),
    "savetxt": lambda path: np.savetxt(path, TABLE, header=" ".join(TABLE), footer="the end"),
    "savetxt commas": lambda path: np.savetxt(path, TABLE, delimiter=",", header=",".join(TABLE)),
    "records": lambda path: path.write_bytes(npy_bytes(TABLE.to_records())),
}

ARRAYS = {
    "savetxt": np.savetxt,
    "pandas": lambda path, array: pd.DataFrame(array).to_csv(path),
    "pandas no index": lambda path, array: pd.DataFrame(array).to_csv(path, index=False),
    "pandas no header": lambda path, array: pd.DataFrame(array).to_csv(path, header=False),
    "npy": lambda path, array: path.write_bytes(npy_bytes(np.ascontiguousarray(array))),
    "npy Fortran": lambda path, array: path.write_bytes(npy_bytes(np.asfortranarray(array))),
    "npy big-endian": lambda path, array: path.write_bytes(npy_bytes(array.astype(">f8"))),
    "npy gzip": lambda path, array: path.write_bytes(gzip.compress(npy_bytes(array))),
}


@pytest.mark.parametrize("save", WHOLE_TABLES.values(), ids=WHOLE_TABLES)
def test_a_table_gives_the_clean_result(cli, tmp_path, save):
    save(tmp_path / "table")
    assert result_of(cli, tmp_path / "table") == result_of(cli, CLEAN)


@pytest.mark.parametrize("save", ARRAYS.values(), ids=ARRAYS)
def test_a_pair_of_arrays_gives_the_clean_result(cli, tmp_path, save):
    save(tmp_path / "draws", DRAWS)
    save(tmp_path / "scores", SCORES)
    result = result_of(cli, tmp_path / "draws", "--scores", tmp_path / "scores")
    assert result == result_of(cli, CLEAN)


@pytest.mark.parametrize("dtype", ["f4", "i2"])
def test_three_axes_are_chains_of_narrower_numbers(cli, tmp_path, dtype):
    draws, scores = ((9 * array[:36]).astype(dtype).reshape(3, 12, 3) for array in (DRAWS, SCORES))
    np.save(tmp_path / "draws.npy", draws)
    np.save(tmp_path / "scores.npy", np.asfortranarray(scores))
    table = pd.DataFrame(np.dstack([draws, scores]).reshape(36, 6), columns=list(TABLE), dtype="f8")
    table.assign(chain=np.repeat([1, 2, 3], 12)).to_csv(tmp_path / "table.csv")
    result = result_of(cli, tmp_path / "draws.npy", "--scores", tmp_path / "scores.npy")
    assert result[:2] == (36, 3)
    assert result == result_of(cli, tmp_path / "table.csv")


def test_standard_input_may_be_packed(cli, tmp_path):
    (tmp_path / "table.gz").write_bytes(gzip.compress(CLEAN.read_bytes()))
    with (tmp_path / "table.gz").open("rb") as packed:
        assert result_of(cli, "-", stdin=packed) == result_of(cli, CLEAN)
    assert "standard input, line 3" in cli.error("eval", "-", input="a,score_a\n1,2\n3,NA\n")


def test_log_weights_that_would_overflow_give_the_result_of_the_weights(cli, tmp_path):
    weighted = GOLDEN / "student_weighted_d5.csv"
    table = pd.read_csv(weighted)
    with np.errstate(divide="ignore"):
        table["log_weight"] = np.log(table.pop("weight")) + 2000
    table.to_csv(tmp_path / "table.csv")
    expected = pytest.approx(result_of(cli, weighted), rel=1e-10)
    assert result_of(cli, tmp_path / "table.csv") == expected


def test_a_draw_that_the_core_refuses_is_named_by_its_line(cli, tmp_path):
    (tmp_path / "table.csv").write_text("# a comment\nchain,a,score_a\n1,1,1\n2,2,2\n\n2,nan,3\n")
    assert "table.csv, line 6" in cli.error("eval", tmp_path / "table.csv")


def test_chains_of_unequal_length_go_together(cli):
    files = [CMDSTAN / f"{name}.csv" for name in ("save_warmup", "interrupted", "static_hmc")]
    assert [chain["draws"] for chain in cli.json("eval", *files)["chains"]] == [100, 329, 20]


def test_different_models_are_refused_by_name(cli):
    message = cli.error("eval", cmdstan_chains("regression")[0], CMDSTAN / "static_hmc.csv")
    assert "regress_model" in message and "schools_model" in message


def test_a_parameter_lost_to_rounding_suggests_sig_figs(cli):
    result = cli.run("eval", CMDSTAN / "awkward_names.csv", "--json")
    assert "g_alpha.1" in result.stderr and "sig_figs" in result.stderr
    codes = [warning["code"] for warning in json.loads(result.stdout)["warnings"]]
    assert "constant_parameter" in codes


def stan_files(folder, minor, mean):
    """Two chains from N((mean, 0), I), in 6 digits and in the layout of that CmdStan."""
    header = f"# stan_version_major = 2\n# stan_version_minor = {minor}\nlp__,a,b,p_a,p_b,g_a,g_b"
    paths = [folder / f"{minor}_{mean}_{chain}.csv" for chain in range(2)]
    for path, z in zip(paths, np.random.default_rng(0).normal(size=(2, 500, 2)), strict=True):
        rows = np.hstack([z[:, :1], z + np.array([mean, 0]), z, z])
        np.savetxt(path, rows, fmt="%.6g", delimiter=",", header=header, comments="")
    return paths


@pytest.mark.parametrize("command", ["eval", "send", "follow"])
def test_rounded_draws_get_the_advice_for_their_version(cli, shared_server, tmp_path, command):
    def run(minor, mean):
        files = stan_files(tmp_path, minor, mean)
        send = ["send", "--server", shared_server.address, "--run", f"{command} {minor} {mean}"]
        words = ["eval"] if command == "eval" else send
        if command == "follow":
            words.append("--follow")
            for path in files:
                path.write_text(path.read_text() + "#  Elapsed Time: 1 seconds (Warm-up)\n")
        result = cli.run(*words, *files)
        return result.stdout + result.stderr

    assert "upgrade to 2.33" in run(32, 300_000)
    assert "CmdStan 2.36 wrote 6 digits: rerun with `output sig_figs=18`" in run(36, 300_000)
    assert "sig_figs" not in run(36, 3)
