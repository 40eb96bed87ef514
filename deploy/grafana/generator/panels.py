"""The kinds of panel that the dashboards are made of."""

from collections.abc import Mapping
from typing import TypeVar

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, timeseries, xychart
from grafana_foundation_sdk.models import common as common_model
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models import xychart as xychart_model

# Provisioning resolves no data source variable, so the uid is fixed.
DATASOURCE = common_model.DataSourceRef(type_val="prometheus", uid="ksdmon-prometheus")
VERDICT_COLORS = {"running": "blue", "converged": "green", "biased": "red", "stopped": "text"}

Queries = Mapping[str, str]  # PromQL by its legend.
Panel = TypeVar("Panel", stat.Panel, timeseries.Panel, xychart.Panel)


def board(title: str, uid: str) -> dashboard.Dashboard:
    others = dashboard.DashboardLink("ksdmon").type(model.DashboardLinkType.DASHBOARDS)
    # In plain sight, not in a menu. The field is optional, though the SDK's type says otherwise.
    others.build().placement = None  # type: ignore[assignment]
    return (
        dashboard.Dashboard(title)
        .uid(uid)
        .tags(["ksdmon"])
        .link(others.tags(["ksdmon"]).keep_time(True))
        .time("now-15m", "now")
        .refresh("5s")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
    )


def variable(name: str, query: str) -> dashboard.QueryVariable:
    return (
        dashboard.QueryVariable(name)
        .label(name.capitalize())
        .datasource(DATASOURCE)
        .query(query)
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
    )


def _with_queries(panel: Panel, title: str, about: str, queries: Queries, instant: bool) -> Panel:
    panel.title(title).description(about).datasource(DATASOURCE)
    for index, (legend, expression) in enumerate(queries.items()):
        query = prometheus.Dataquery().datasource(DATASOURCE).ref_id(chr(ord("A") + index))
        query.expr(expression).legend_format(legend)
        panel.with_target(query.instant() if instant else query.range())
    return panel


def _legend() -> common.VizLegendOptions:
    return common.VizLegendOptions().show_legend(True)


def _tooltip(mode: common_model.TooltipDisplayMode) -> common.VizTooltipOptions:
    return common.VizTooltipOptions().mode(mode).sort(common_model.SortOrder.NONE)


def log_scale() -> common.ScaleDistributionConfig:
    return common.ScaleDistributionConfig().type(common_model.ScaleDistribution.LOG).log(10)


def fixed_color(color: str) -> dashboard.FieldColor:
    return dashboard.FieldColor().mode(model.FieldColorModeId.FIXED).fixed_color(color)


def colored(color: str) -> list[model.DynamicConfigValue]:
    return [model.DynamicConfigValue("color", fixed_color(color).build())]


def dashed() -> list[model.DynamicConfigValue]:
    """For a line that is a yardstick rather than a measurement."""
    style = common.LineStyle().fill("dash").dash([8, 6]).build()
    return [model.DynamicConfigValue("custom.lineStyle", style), *colored("gray")]


def figure(title: str, about: str, queries: Queries, width: int = 4) -> stat.Panel:
    """The latest values."""
    return (
        _with_queries(stat.Panel(), title, about, queries, instant=True)
        .span(width)
        .height(4)
        .color_scheme(fixed_color("text"))
        .graph_mode(common_model.BigValueGraphMode.NONE)
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
    )


def by_verdict(panel: stat.Panel) -> stat.Panel:
    for verdict, color in VERDICT_COLORS.items():
        panel.override_by_name(verdict, colored(color))
    return panel


def over_time(title: str, about: str, queries: Queries, width: int = 8) -> timeseries.Panel:
    return (
        _with_queries(timeseries.Panel(), title, about, queries, instant=False)
        .span(width)
        .height(8)
        .line_width(2)
        .show_points(common_model.VisibilityMode.NEVER)
        .legend(_legend())
        .tooltip(_tooltip(common_model.TooltipDisplayMode.MULTI))
    )


def log_log(title: str, about: str, queries: Queries) -> xychart.Panel:
    """The other queries against the first."""
    first = xychart.MatcherConfig().id("byName").options(next(iter(queries)))
    panel = (
        _with_queries(xychart.Panel(), title, about, queries, instant=False)
        .span(8)
        .height(8)
        .with_transformation(
            model.DataTransformerConfig("joinByField", options={"byField": "Time", "mode": "inner"})
        )
        .mapping(xychart_model.SeriesMapping.AUTO)
        .series([xychart.XYSeriesConfig().x(xychart.XychartXYSeriesConfigX().matcher(first))])
        .show(xychart_model.XYShowMode.LINES)
        .line_width(2)
        .scale_distribution(log_scale())
        .legend(_legend())
        .tooltip(_tooltip(common_model.TooltipDisplayMode.SINGLE))
    )
    # Without a version, Grafana reads these options as those of the panel before 11.1.
    panel.build().plugin_version = "12.2.0"
    return panel
