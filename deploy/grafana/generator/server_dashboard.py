"""The dashboard of one server, or of all shards together."""

from grafana_foundation_sdk.builders.dashboard import Dashboard
from grafana_foundation_sdk.models.common import BigValueTextMode
from grafana_foundation_sdk.models.dashboard import VariableSort

from . import panels

# Other programs export process_* too.
SERVERS = '{job="ksdmon", instance=~"$instance"}'


def rate(metric: str) -> str:
    return f"rate({metric}{SERVERS}[$__rate_interval])"


def add_figures(board: Dashboard) -> None:
    servers = {"Up": f"sum(up{SERVERS})", "Down": f"sum(1 - up{SERVERS})"}
    board.with_panel(panels.figure("Servers", "As Prometheus last found them.", servers))
    runs = panels.figure(
        "Runs",
        "Every stored run.",
        {"{{verdict}}": f"sum by (verdict) (ksdmon_runs{SERVERS})"},
        8,
    )
    board.with_panel(panels.by_verdict(runs).text_mode(BigValueTextMode.VALUE_AND_NAME))
    load = {
        "Runs in memory": f"sum(ksdmon_runs_in_memory{SERVERS})",
        "Streams": f"sum(ksdmon_streams{SERVERS})",
    }
    board.with_panel(panels.figure("Load", "Streams are of chains and of watchers.", load))
    warned = panels.figure(
        "Warnings",
        "How many of the recent runs have each warning.",
        {"{{code}}": f"sum by (code) (ksdmon_warning{SERVERS}) > 0"},
        8,
    )
    board.with_panel(warned.text_mode(BigValueTextMode.VALUE_AND_NAME).no_value("none"))


def add_throughput(board: Dashboard) -> None:
    for title, about, query in (
        ("Draws per second", "Written to disk.", rate("ksdmon_stored_draws_total")),
        ("CPU", "Cores in use.", rate("process_cpu_seconds_total")),
    ):
        board.with_panel(panels.over_time(title, about, {"{{instance}}": query}).min(0))
    largest = {"{{run}}": f"topk(5, sum by (run) (ksdmon_backlog_draws{SERVERS}))"}
    board.with_panel(
        panels.over_time("Backlog", "The five runs with most draws to be summed.", largest).min(0)
    )


def add_latency(board: Dashboard) -> None:
    for title, about, metric in (
        ("Acknowledgement latency", "From arrival to disk.", "ksdmon_acknowledgement_seconds"),
        ("Compute latency", "One slice of one run's sums.", "ksdmon_compute_seconds"),
    ):
        buckets = f"sum by (le) ({rate(metric + '_bucket')})"
        quantiles = {
            "Median": f"histogram_quantile(0.5, {buckets})",
            "99th percentile": f"histogram_quantile(0.99, {buckets})",
        }
        board.with_panel(panels.over_time(title, about, quantiles).unit("s").min(0))
    refusals = {"{{cause}}": f"60 * sum by (cause) ({rate('ksdmon_refusals_total')})"}
    board.with_panel(
        panels.over_time("Refusals per minute", "The log has their details.", refusals).min(0)
    )


def add_room(board: Dashboard) -> None:
    memory = {
        "Resident {{instance}}": f"process_resident_memory_bytes{SERVERS}",
        "Reserved {{instance}}": f"ksdmon_memory_reserved_bytes{SERVERS}",
    }
    board.with_panel(
        panels.over_time("Memory", "In use, and set aside for runs.", memory).unit("bytes").min(0)
    )
    store = {"{{instance}}": f"ksdmon_store_bytes{SERVERS}"}
    board.with_panel(panels.over_time("Store", "Size on disk.", store).unit("bytes").min(0))
    shares = {
        "Memory {{instance}}": f"ksdmon_memory_reserved_bytes{SERVERS} / ksdmon_memory_limit_bytes",
        "Store {{instance}}": f"ksdmon_store_bytes{SERVERS} / ksdmon_store_limit_bytes",
    }
    board.with_panel(
        panels.over_time("Share of the limits", "Of --max-memory and --max-disk.", shares)
        .unit("percentunit")
        .min(0)
        .max(1)
    )


def server_dashboard() -> Dashboard:
    variable = panels.variable("instance", 'label_values(up{job="ksdmon"}, instance)')
    variable.sort(VariableSort.NATURAL_ASC).multi(True).include_all(True)
    board = panels.board("ksdmon: server", "ksdmon-server").with_variable(variable.all_value(".+"))
    for add_row in (add_figures, add_throughput, add_latency, add_room):
        add_row(board)
    return board
