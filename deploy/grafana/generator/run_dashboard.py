"""The dashboard of one run."""

from grafana_foundation_sdk.builders.dashboard import Dashboard
from grafana_foundation_sdk.models.common import BigValueTextMode
from grafana_foundation_sdk.models.dashboard import VariableSort

from . import panels

# A raw string, in which only a backtick is special. Each of Grafana's own ways of escaping a
# value misses either double quotes or backslashes.
RUN = "{run=`${run:raw}`}"

# Grafana selects the first of these. Its label_values() would list deleted runs too.
NEWEST_FIRST = "query_result(sort_desc(max by (run) (ksdmon_created_timestamp_seconds)))"
# Grafana prints each result as {run="NAME"} VALUE TIME, and escapes nothing.
NAME_WITHOUT_BACKTICKS = r'/^\{run="([^`]+)"\} \S+ \S+$/'

R_HAT_LIMIT = 1.01  # Of the usual rule.


def of_run(metric: str, *labels: str) -> str:
    """Without `instance`, so that it does not matter which shard has the run."""
    return f"max by ({', '.join(('run', *labels))}) ({metric}{RUN})"


def framed(query: str) -> str:
    """From the rule's first look on. An earlier KSD may be off by orders of magnitude."""
    chains = of_run("ksdmon_chains")
    first_look = f"clamp(2 ^ floor(log2(2047 / {chains})), 8, 64)"
    return f"{query} and on (run) ({of_run('ksdmon_draws_total')} >= {first_look} * {chains})"


def add_figures(board: Dashboard) -> None:
    verdict = panels.figure(
        "Verdict",
        "Final once it is not running. The live page and `ksdmon status` give the reason.",
        {"{{verdict}}": of_run("ksdmon_verdict", "verdict") + " == 1"},
    )
    board.with_panel(panels.by_verdict(verdict).text_mode(BigValueTextMode.NAME))

    raised = of_run("ksdmon_warning", "code") + " == 1"
    none = f'label_replace({of_run("ksdmon_warning")} == 0, "code", "none", "", "")'
    board.with_panel(
        panels.figure(
            "Warnings", "The codes of the run's warnings.", {"{{code}}": f"{raised} or {none}"}, 8
        )
        .text_mode(BigValueTextMode.NAME)
        .color_scheme(panels.fixed_color("orange"))
        .override_by_name("none", panels.colored("text"))
    )

    board.with_panel(
        panels.figure(
            "Draws", "In the sums, over all chains.", {"Draws": of_run("ksdmon_draws_total")}
        ).unit("locale")
    )
    chains = {"Connected": of_run("ksdmon_open_streams"), "Declared": of_run("ksdmon_chains")}
    board.with_panel(panels.figure("Chains", "Those that stream now, and all of them.", chains))
    sums = {
        "exact": of_run("ksdmon_exact") + " == 1",
        "approximate": of_run("ksdmon_exact") + " == 0",
    }
    kinds = " or ".join(f'label_replace({q}, "sums", "{kind}", "", "")' for kind, q in sums.items())
    board.with_panel(
        panels.figure(
            "Sums", "A long run moves to a sketch of fixed size.", {"{{sums}}": kinds}
        ).text_mode(BigValueTextMode.NAME)
    )


def add_ksd(board: Dashboard) -> None:
    yardstick = "Independent draws"
    ksd = {"KSD": framed(of_run("ksdmon_ksd")), yardstick: framed(of_run("ksdmon_independent_ksd"))}
    board.with_panel(
        panels.over_time("KSD", "Of all draws, beside that of as many independent ones.", ksd)
        .scale_distribution(panels.log_scale())
        .override_by_name(yardstick, panels.dashed())
    )
    board.with_panel(
        panels.over_time(
            "KSD by chain",
            "The first 16 chains. One that stands apart is stuck or elsewhere.",
            {"Chain {{chain}}": framed(of_run("ksdmon_chain_ksd", "chain"))},
        ).scale_distribution(panels.log_scale())
    )
    board.with_panel(
        panels.log_log(
            "KSD against draws",
            "A correct sampler falls in parallel with independent draws; a biased one levels off.",
            {"Draws": framed(of_run("ksdmon_draws_total")), **ksd},
        ).override_by_name(yardstick, panels.dashed())
    )


def add_progress(board: Dashboard) -> None:
    target = of_run("ksdmon_target_ess")
    mixing_target = of_run("ksdmon_target_mixing_ess")
    for title, about, metric, goal in (
        ("Stein ESS", "How well the kept draws fit the target.", "ksdmon_stein_ess", target),
        ("Mixing ESS", "Of the slowest parameter.", "ksdmon_mixing_ess", mixing_target),
    ):
        board.with_panel(
            panels.over_time(title, about, {title: of_run(metric), "Target": goal})
            .min(0)
            .override_by_name("Target", panels.dashed())
        )
    r_hat = of_run("ksdmon_max_r_hat")
    board.with_panel(
        panels.over_time(
            "Worst R-hat",
            "The largest over all parameters.",
            {"R-hat": r_hat, "Usual limit": f"0 * {target} + {R_HAT_LIMIT}"},
        )
        .decimals(3)
        .override_by_name("Usual limit", panels.dashed())
    )


def add_precision(board: Dashboard) -> None:
    worst = of_run("ksdmon_max_mcse_ratio")
    each = f"{of_run('ksdmon_mcse', 'target')} / {of_run('ksdmon_target_mcse', 'target')}"
    limit = f"0 * ({of_run('ksdmon_mcse_targets')} > 0) + 1"
    board.with_panel(
        panels.over_time(
            "Standard error over its target",
            "For the first 16 targets of target_mcse, and the worst of all. Each must fall to 1.",
            {"Of {{target}}": each, "Worst": worst, "Target": limit},
            16,
        )
        .scale_distribution(panels.log_scale())
        .override_by_name("Target", panels.dashed())
    )
    counts = {"Met": of_run("ksdmon_mcse_targets_met"), "Asked for": of_run("ksdmon_mcse_targets")}
    board.with_panel(
        panels.over_time("Targets of precision", "Convergence needs them all.", counts)
        .min(0)
        .decimals(0)
        .override_by_name("Asked for", panels.dashed())
    )


def add_flow(board: Dashboard) -> None:
    speed = f"sum by (run) (rate(ksdmon_draws_total{RUN}[$__rate_interval]))"
    board.with_panel(
        panels.over_time("Draws per second", "Into the sums.", {"All chains": speed}, 12).min(0)
    )
    backlog = {"Draws": of_run("ksdmon_backlog_draws")}
    board.with_panel(
        panels.over_time("Backlog", "Stored, and not yet in the sums.", backlog, 12).min(0)
    )


def run_dashboard() -> Dashboard:
    variable = panels.variable("run", NEWEST_FIRST)
    variable.regex(NAME_WITHOUT_BACKTICKS).sort(VariableSort.DISABLED)
    board = panels.board("ksdmon: run", "ksdmon-run").with_variable(variable)
    for add_row in (add_figures, add_ksd, add_progress, add_precision, add_flow):
        add_row(board)
    return board
