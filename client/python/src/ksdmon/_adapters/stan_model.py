"""A compiled Stan model's unconstrained space, through its own program.

CmdStan's `log_prob` method gives gradients, but not the points that they belong to. So each draw
starts a chain that takes one step too small to move it. That chain's diagnostic file has the
unconstrained point and its gradient, and its output has the draw after the round trip.
"""

import json
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ksdmon._adapters.finished import Array
from ksdmon._adapters.stan_csv import StanCsv, diagnostic_layout
from ksdmon._adapters.stan_names import NAMING_DRAWS, element_name, stan_names, variable_of

# Each chain holds two files open, and a process may have as few as 256.
_CHAINS_AT_ONCE = 100


class StanError(RuntimeError):
    """CmdStan failed, and this is what it said."""


@dataclass(frozen=True)
class Points:
    """Arrays with a row for each point."""

    coordinates: list[str]  # Stan's names for the columns of `positions`.
    positions: Array
    scores: Array
    log_density: Array
    columns: list[str]  # The same for `values`, which are the constrained parameters.
    values: Array
    output_columns: list[str]  # Transformed parameters and generated quantities too.

    def names(self) -> list[str]:
        rows = np.linspace(0, len(self.values) - 1, 4 * NAMING_DRAWS).astype(int)
        elements: dict[str, dict[str, Array]] = {}
        for column, values in zip(self.columns, self.values[rows].T, strict=True):
            elements.setdefault(variable_of(column), {})[element_name(column)] = values
        return stan_names(self.coordinates, self.positions[rows], elements)


def points_near_start(command: Sequence[str]) -> Points:
    """`command` is the program with its `data`, `random` and `init` arguments."""
    with tempfile.TemporaryDirectory(prefix="ksdmon-") as folder:
        return _sample(command, Path(folder), chains=1, draws=NAMING_DRAWS, step_size=1e-8)


def points_at(command: Sequence[str], values: Mapping[str, Array], rows: range) -> Points:
    """At these rows of `values`. A parameter that they lack takes random values."""
    parts = []
    with tempfile.TemporaryDirectory(prefix="ksdmon-") as name:
        folder = Path(name)
        for start in range(0, len(rows), _CHAINS_AT_ONCE):
            batch = rows[start : start + _CHAINS_AT_ONCE]
            for row, path in zip(batch, _files(folder / "init.json", len(batch)), strict=True):
                draw = {variable: array[row] for variable, array in values.items()}
                path.write_text(json.dumps(draw, default=_plain))
            start_there = [*command, f"init={folder / 'init.json'}"]
            parts.append(_sample(start_there, folder, len(batch), draws=1, step_size=1e-300))
    positions, scores, log_density, constrained = (
        np.concatenate([getattr(part, field) for part in parts])
        for field in ("positions", "scores", "log_density", "values")
    )
    first = parts[0]
    return Points(
        first.coordinates,
        positions,
        scores,
        log_density,
        first.columns,
        constrained,
        first.output_columns,
    )


def _plain(value: object) -> object:
    """For Stan's JSON, where a complex number is a pair, and a tuple an object."""
    if isinstance(value, complex):
        return [value.real, value.imag]
    assert isinstance(value, np.ndarray | np.generic)
    if (fields := value.dtype.names) is None:
        return value.tolist()
    return list(value) if value.ndim else {field: value[field] for field in fields}  # type: ignore[index,arg-type]


def _files(path: Path, chains: int) -> list[Path]:
    numbered = [path.with_stem(f"{path.stem}_{chain + 1}") for chain in range(chains)]
    return numbered if chains > 1 else [path]


def _sample(
    command: Sequence[str], folder: Path, chains: int, draws: int, step_size: float
) -> Points:
    output, diagnostic = folder / "output.csv", folder / "diagnostic.csv"
    files = [f"file={output}", f"diagnostic_file={diagnostic}", f"profile_file={folder / 'p.csv'}"]
    method = (
        f"method=sample num_warmup=0 num_samples={draws} num_chains={chains} adapt engaged=0 "
        f"algorithm=hmc engine=nuts max_depth=1 stepsize={step_size}"
    )
    arguments = [*command, "output", *files, "sig_figs=17", "refresh=0", *method.split()]
    ran = subprocess.run(
        arguments, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    if ran.returncode:
        said = list(dict.fromkeys(filter(None, map(str.strip, ran.stderr.splitlines()))))
        raise StanError(" ".join(said[:6]) or f"{command[0]} ended with status {ran.returncode}")

    def read(path: Path) -> tuple[StanCsv, list[bytes]]:
        tables = [StanCsv(each) for each in _files(path, chains)]
        return tables[0], [row for table in tables for row in table.read(-1)]

    file, rows = read(diagnostic)
    if all(column.endswith("__") for column in file.columns):
        raise ValueError("this Stan model has no parameters")
    table = file.numbers(rows)
    positions, gradients = diagnostic_layout(file.columns)
    coordinates = file.columns[positions]
    parameters = set(map(variable_of, coordinates))
    file, rows = read(output)
    kept = [at for at, column in enumerate(file.columns) if variable_of(column) in parameters]
    return Points(
        coordinates,
        table[:, positions],
        -table[:, gradients],
        table[:, 0],
        [file.columns[at] for at in kept],
        file.numbers(rows, kept),
        [column for column in file.columns if not column.endswith("__")],
    )


def without_rounding(values: Array) -> Array:
    """Restores the sums and lengths that Stan demands to 8 digits, and files keep to as few as 6.

    `values` are all draws of one variable. Only what holds in every draw is taken for a constraint.
    """
    if values.dtype.kind != "f" or not values.size or not np.isfinite(values).all():
        return values
    for axis in (-1, -2)[: values.ndim - 1]:
        total = values.sum(axis, keepdims=True)
        rounding = 1e-5 * np.abs(values).sum(axis, keepdims=True)
        if (np.abs(total) <= rounding).all():
            values = values - total / values.shape[axis]
        elif (np.abs(total - 1) <= rounding).all() and values.min() >= 0:
            values = values / total
    if values.ndim > 1 and has_unit_length(values):
        values = values / np.linalg.norm(values, axis=-1, keepdims=True)
    return values


def has_unit_length(values: Array) -> bool:
    return bool(np.allclose(np.linalg.norm(values, axis=-1), 1, rtol=1e-5, atol=0))
