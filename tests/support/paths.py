"""Where the programs and the test data are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN_DIR = Path(os.environ.get("KSDMON_BIN_DIR", ROOT / "build" / "bin")).resolve()
DATA = ROOT / "tests" / "data"
GOLDEN = DATA / "golden"
CMDSTAN = DATA / "cmdstan"


def program(name: str) -> Path:
    path = BIN_DIR / name
    assert path.exists(), f"{path} is missing: run scripts/build, or set KSDMON_BIN_DIR"
    return path


def cmdstan_chains(model: str) -> list[Path]:
    return [CMDSTAN / f"{model}_{chain}.csv" for chain in range(1, 5)]
