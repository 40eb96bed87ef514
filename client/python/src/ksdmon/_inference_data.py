"""The verdict as attributes of a sampler's result, in types that survive `to_netcdf`.

A result is ArviZ 0's InferenceData, the DataTree of ArviZ 1, or a cmdstanpy fit.
"""

from collections.abc import Mapping
from typing import Any, TypeVar

from ksdmon._errors import printable_errors
from ksdmon._report import Report

InferenceData = TypeVar("InferenceData")


def groups_of(idata: Any) -> dict[str, Any]:
    """Its xarray Datasets by name."""
    if hasattr(idata, "children"):
        return {group: node.to_dataset() for group, node in idata.children.items()}
    return {group: idata[group] for group in idata.groups()}


def with_groups(idata: Any, groups: Mapping[str, Any]) -> Any:
    """A result of the type and attributes of `idata`, of these Datasets."""
    kind = type(idata)
    result = kind.from_dict(groups) if hasattr(idata, "children") else kind(**groups)
    result.attrs = dict(idata.attrs)
    return result


def from_arrays(posterior: Mapping[str, Any], sample_stats: Mapping[str, Any]) -> Any:
    """The installed ArviZ's kind of result, of arrays with the axes (chain, draw, ...)."""
    import arviz

    groups = {"posterior": posterior, "sample_stats": sample_stats}
    if arviz.__version__.startswith("0."):
        return arviz.from_dict(**groups)
    return arviz.from_dict(groups, sample_dims=["chain", "draw"])


def select_draws(groups: Mapping[str, Any], draws: slice) -> dict[str, Any]:
    """By draw number, in every group that has one value for each draw of the posterior."""
    return {
        group: data.sel(draw=draws)
        if "draw" in data.dims and not group.startswith(("warmup_", "prior", "sample_stats_prior"))
        else data
        for group, data in groups.items()
    }


def _is_stan_fit(result: Any) -> bool:
    return any(kind.__module__.startswith("cmdstanpy.") for kind in type(result).__mro__)


def _attributes(result: Any) -> Any:
    if _is_stan_fit(result):
        return vars(result).setdefault("_ksdmon", {})
    return result.posterior.attrs


def attach(result: Any, report: Report | None) -> None:
    values: dict[str, object] = {"ksdmon_verdict": "unmonitored"}
    if report is not None:
        values["ksdmon_report"] = report.to_json()
        for key in ("run", "verdict", "reason", "decided_at", "first_kept_draw"):
            if (value := getattr(report, key)) is not None:
                values[f"ksdmon_{key}"] = value
    _attributes(result).update(values)


@printable_errors()
def report_of(idata: Any) -> Report | None:
    """The report that an adapter attached to its result. None if that was not monitored."""
    text = _attributes(idata).get("ksdmon_report")
    return None if text is None else Report.from_json(text)


@printable_errors()
def without_burn_in(idata: InferenceData) -> InferenceData:
    """An adapter's draws from `first_kept_draw` on: those that the verdict is about."""
    first = int(_attributes(idata).get("ksdmon_first_kept_draw", 0))
    if _is_stan_fit(idata):
        raise TypeError(f"a cmdstanpy fit cannot be cut: use fit.draws()[{first}:]")
    kept: InferenceData = with_groups(idata, select_draws(groups_of(idata), slice(first, None)))
    return kept
