"""Finished draws of a Stan model."""

import collections
import contextlib
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import stanio

from ksdmon._adapters import finished, rounding
from ksdmon._adapters.finished import Array
from ksdmon._adapters.stan_csv import StanCsv
from ksdmon._adapters.stan_model import (
    Points,
    StanError,
    has_unit_length,
    points_at,
    without_rounding,
)
from ksdmon._adapters.stan_names import variable_of
from ksdmon._client import FilePath
from ksdmon._errors import printable_errors
from ksdmon._report import Report
from ksdmon._scored import ScoredDraws
from ksdmon._settings import Settings

Data = Mapping[str, Any] | FilePath | None

_APPROXIMATIONS = ("variational", "pathfinder", "laplace")


@printable_errors()
def check(
    fit: Any,
    model: Any,
    data: Data = None,
    *,
    quantities: Iterable[str] = (),
    settings: Settings | None = None,
    name: str = "",
) -> Report:
    """Judges all draws of `fit` against `model`, a CmdStanModel or the path of its program.

    `fit` is what cmdstanpy's `sample`, `variational`, `pathfinder` or `laplace_sample` returned,
    paths of Stan's output files, or ArviZ data. `data` are those of the fit, as a dict or a file.
    `quantities` name variables of the fit that must mix too.
    Raises ValueError, with the variable's name, for draws that have no unconstrained values.
    """
    return finished.judge(
        lambda: scored(fit, model, data, quantities=quantities, settings=settings, name=name)
    )


@printable_errors()
def scored(
    fit: Any,
    model: Any,
    data: Data = None,
    *,
    quantities: Iterable[str] = (),
    settings: Settings | None = None,
    name: str = "",
) -> ScoredDraws:
    """The draws that `check` judges, with their scores: for `ksdmon.summary` and the others."""
    if finished.is_arviz(fit):
        draws, run = finished.from_arviz(fit), dict[str, str]()
    else:
        draws, run = _read(_paths(fit))
    program = os.path.abspath(getattr(model, "exe_file", model))
    if not (os.path.isfile(program) and os.access(program, os.X_OK)):
        raise ValueError(f"{program} is not a compiled model; pass a cmdstanpy.CmdStanModel")
    with _data_arguments(data) as arguments:
        # The fit's seed, for random numbers in transformed data.
        command = [program, *arguments, "random", f"seed={run.get('seed', 0)}"]
        points = _unconstrain(command, draws)
    leading = next(iter(draws.values.values())).shape[:2]
    return finished.with_scores(
        replace(draws, unordered=draws.unordered or run.get("method") in _APPROXIMATIONS),
        points.positions.reshape(*leading, -1),
        points.scores.reshape(*leading, -1),
        points.log_density.reshape(leading),
        stored=[draws.values[each] for each in set(map(variable_of, points.coordinates))],
        quantities=quantities,
        names=points.names(),
        settings=settings,
        name=name,
    )


def _paths(fit: Any) -> list[FilePath]:
    if isinstance(fit, str | os.PathLike):
        return [fit]
    if isinstance(fit, Sequence):
        return list(fit)
    own = dir(fit)  # Without the Stan variables, which are attributes too.
    if "csv_files" in own or "csv_file" in own:
        return list(fit.csv_files) if "csv_files" in own else [fit.csv_file]
    raise TypeError(f"ksdmon needs a cmdstanpy fit, output files or ArviZ data, not {type(fit)}")


def _read(paths: Sequence[FilePath]) -> tuple[finished.Draws, dict[str, str]]:
    if not (files := list(map(StanCsv, paths))):
        raise ValueError("there are no output files to check")
    tables = [file.table() for file in files]
    first = files[0]
    for file in files:
        if file.columns != first.columns:
            raise ValueError(f"{first.path} and {file.path} have different columns")
    method = first.settings.get("method", "sample")
    if method not in ("sample", "sampling", *_APPROXIMATIONS):
        raise ValueError(f"{first.path} is of Stan's method {method}, which makes no draws")
    if {f"p_{first.columns[-1][2:]}", f"g_{first.columns[-1][2:]}"} <= set(first.columns):
        raise ValueError(f"{first.path} is a diagnostic file; `ksdmon eval` judges it as it is")
    if method in _APPROXIMATIONS:  # ADVI's first row is its mean.
        table = np.concatenate([each[int(method == "variational") :] for each in tables])[None]
    else:
        table = np.stack([each[: min(map(len, tables))] for each in tables])
    try:
        values = _variables(first.columns, table)
    except ValueError as error:
        raise ValueError(f"the columns of {first.path} are not in Stan's order: {error}") from None
    stats = {name: values.pop(name) for name in list(values) if name.endswith("__")}
    divergent = stats.get("divergent__", stats.get("n_divergent__"))
    log_density = None if method in _APPROXIMATIONS else stats.get("lp__")
    labels = {name: [range(1, size + 1) for size in values[name].shape[2:]] for name in values}
    draws = finished.Draws(
        values, labels, None if divergent is None else divergent > 0, log_density
    )
    return draws, first.settings


def _variables(columns: Sequence[str], table: Array) -> dict[str, Array]:
    return dict(stanio.stan_variables(stanio.parse_header(",".join(columns)), table, object=False))


@contextlib.contextmanager
def _data_arguments(data: Data) -> Iterator[list[str]]:
    if data is None or isinstance(data, str | os.PathLike):
        yield [] if data is None else ["data", f"file={os.fspath(data)}"]
        return
    with tempfile.TemporaryDirectory(prefix="ksdmon-") as folder:
        stanio.write_stan_json(path := str(Path(folder, "data.json")), data)
        yield ["data", f"file={path}"]


def _unconstrain(command: Sequence[str], draws: finished.Draws) -> Points:
    if not draws.values:
        raise ValueError("the draws have no variables")
    chains, length = next(iter(draws.values.values())).shape[:2]
    rows = range(chains * length)
    given = {key: each.reshape(len(rows), *each.shape[2:]) for key, each in draws.values.items()}
    values = {variable: without_rounding(each) for variable, each in given.items()}
    try:
        # Which variables are parameters shows at the first draw. The others may be far larger.
        sizes = collections.Counter(
            map(variable_of, points_at(command, values, rows[:1]).coordinates)
        )
        draws.require(sizes)
        values = {variable: values[variable] for variable in sizes}
        for variable, each in values.items():
            if each.dtype.kind == "f" and each[0].size == sizes[variable]:
                if each.ndim > 1 and has_unit_length(each):
                    raise ValueError(
                        f"ksdmon cannot check {variable}: it is a unit vector, so its draws do not "
                        "tell its unconstrained values. Monitor the sampler while it runs instead"
                    )
                # A sum that is nearly fixed is the prior's doing.
                values[variable] = given[variable]
        points = points_at(command, values, rows)
    except StanError as error:
        raise _explain(command, values, rows, length, error) from None

    variables = np.array(list(map(variable_of, points.coordinates)))
    positions = points.positions.reshape(chains, length, -1)
    back = _variables(points.columns, points.values.reshape(chains, length, -1))
    for variable in values:
        if given[variable].dtype.kind == "f":  # Complex numbers and tuples are left to Stan.
            own = positions[..., variables == variable]
            finished.require_round_trip(variable, draws.values[variable], own, back[variable])
    _require_digits(command, {variable: given[variable] for variable in values}, values, points)
    return points


def _require_digits(
    command: Sequence[str], given: Mapping[str, Array], values: Mapping[str, Array], points: Points
) -> None:
    """A round trip cannot tell: with a large offset, many points round to the same draw."""
    nudges = rounding.nudges(
        (rounding.probed(each[None]) for each in given.values()), rounding.SLIGHT_NUDGE
    )
    if not any(nudge.any() for nudge in nudges):
        return
    nudged = {}
    for (variable, each), (nudge,) in zip(values.items(), nudges, strict=True):
        nudged[variable] = start = rounding.probed(each[None])[0]
        if nudge.any():
            nudged[variable] = start + (without_rounding(start + nudge) - without_rounding(start))
    positions = points.positions[None]
    before = rounding.probed(positions)
    after = points_at(command, nudged, range(before.shape[1])).positions
    rounding.require_digits(
        (after - before) / rounding.SLIGHT_NUDGE,
        positions,
        points.scores[None],
        points.names(),
        "Run Stan with sig_figs=17, or give its diagnostic files to `ksdmon eval`",
    )


def _explain(
    command: Sequence[str], values: Mapping[str, Array], rows: range, length: int, error: StanError
) -> ValueError:
    """Stan names neither the draw nor the variable that it refuses, so both are searched for."""

    def fails(variables: Sequence[str], rows: range) -> bool:
        try:
            points_at(command, {variable: values[variable] for variable in variables}, rows)
        except StanError:
            return True
        return False

    variables = list(values)
    if not fails([], rows[:1]) or not fails(variables, rows[:1]):
        while len(rows) > 1:
            half = len(rows) // 2
            rows = rows[:half] if fails(variables, rows[:half]) else rows[half:]
        # From the first on, since a variable's bounds may depend on the earlier ones.
        for count, variable in enumerate(variables, start=1):
            if fails(variables[:count], rows):
                return finished.no_round_trip(variable, *divmod(rows[0], length), f"Stan: {error}")
    return ValueError(f"Stan cannot evaluate this model with these data and draws: {error}")
