"""The verdict as attributes of ArviZ data, in types that survive `to_netcdf`."""

from typing import Any, TypeVar

from ksdmon._report import Report

InferenceData = TypeVar("InferenceData")


def attach(idata: Any, report: Report | None) -> None:
    attributes = idata.posterior.attrs
    if report is None:
        attributes["ksdmon_verdict"] = "unmonitored"
        return
    attributes["ksdmon_report"] = report.to_json()
    for key in ("run", "verdict", "reason", "decided_at", "first_kept_draw"):
        if (value := getattr(report, key)) is not None:
            attributes[f"ksdmon_{key}"] = value


def report_of(idata: Any) -> Report | None:
    """The report that an adapter attached to its draws. None if they were not monitored."""
    text = idata.posterior.attrs.get("ksdmon_report")
    return None if text is None else Report.from_json(text)


def without_burn_in(idata: InferenceData) -> InferenceData:
    """An adapter's draws from `first_kept_draw` on: those that the verdict is about."""
    data: Any = idata
    first = int(data.posterior.attrs.get("ksdmon_first_kept_draw", 0))
    groups = [
        group
        for group in data.groups()
        if not group.startswith(("warmup_", "prior")) and "draw" in data[group].dims
    ]
    kept: InferenceData = data.sel(groups=groups, draw=slice(first, None))
    return kept
