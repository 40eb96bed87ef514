#include "client/cli/output/report_view.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <numeric>
#include <optional>

#include "client/cli/options/settings_flags.h"
#include "client/views/precisions.h"
#include "core/json/json.h"

namespace ksdmon::cli {
namespace {

constexpr std::size_t most_chain_rows = 8;
constexpr std::size_t most_precision_rows = 8;

// Prose is hard to read across a very wide window.
std::size_t prose_width(const Display& display) {
  return display.is_terminal ? std::min<std::size_t>(display.width - 1, 100) : display.width;
}

Lines figure(const char* label, const std::string& text, const Display& display) {
  return wrap(fmt::format("  {:<12}", label), text, prose_width(display));
}

Lines verdict_part(const Report& report, const Display& display, bool finished) {
  std::string line = report.run.empty() ? "Verdict" : "Run " + printable(report.run);
  line = display.paint(Ink::bold, line + ": ") + verdict_label(report.verdict, display, finished);
  if (report.decided_at) {
    line += fmt::format(" at {} per chain", format_count(*report.decided_at, "draw"));
  }
  Lines lines = {line};
  if (!report.reason.empty()) {
    append(lines, wrap("  ", for_terminal(report.reason), prose_width(display)));
  }
  return lines;
}

std::string ksd_figure(const Report& report) {
  if (!report.ksd) {
    return report.draws == 0 ? "none yet" : "undefined: the draws have no weight";
  }
  std::string text = format_ksd(report.ksd) + (report.exact ? "" : ", approximate (from a sketch)");
  if (report.independent_ksd) {
    text += "; independent draws would give " + format_ksd(report.independent_ksd);
  }
  return text;
}

Lines ess_figures(const Report& report, const Display& display) {
  std::vector<Lines> rows;
  const auto add = [&](const char* label, std::optional<double> ess, double target) {
    if (ess) {
      const std::string bar =
          display.bar(*ess / target, display.width < 64 ? 10 : 20,
                      report.verdict == Verdict::converged ? Ink::green : Ink::cyan);
      rows.push_back(
          {fmt::format("{:<10}", label), bar, format_ess(ess), "target " + format_ess(target)});
    }
  };
  add("Stein ESS", report.stein_ess, report.target_ess);
  add("Mixing ESS", report.mixing_ess, report.target_mixing_ess);
  return align_columns(rows, "<<><", "  ");
}

Lines figures_part(const Report& report, const Display& display, bool finished) {
  std::string draws = fmt::format("{} in {}", format_count(report.draws),
                                  format_count(report.chains.size(), "chain"));
  if (report.backlog > 0) {
    draws += fmt::format("; {} more are not yet in the sums", format_count(report.backlog));
  }
  Lines lines = figure("Draws", draws, display);
  append(lines, figure("KSD", ksd_figure(report), display));
  append(lines, ess_figures(report, display));
  if (report.max_r_hat) {
    append(lines, figure("R-hat", format_r_hat(report.max_r_hat) + " at worst", display));
  }
  if (report.resolution) {
    append(lines,
           figure("Resolution", fmt::format("{:.2f} sd in any mean", *report.resolution), display));
  }
  if (report.verdict == Verdict::biased && report.stein_ess >= report.target_ess) {
    append(lines, figure("Fit", "has a fault that Stein ESS alone would miss", display));
  }
  if (const auto burn_in = report.first_kept_draw) {
    append(lines, figure("Burn-in",
                         *burn_in == 0 ? "none"
                                       : fmt::format("discard the first {} of each chain",
                                                     format_count(*burn_in, "draw")),
                         display));
  }
  if (report.draws_needed && report.verdict == Verdict::running) {
    const std::uint64_t length = report.last_look.value_or(0) + *report.draws_needed;
    append(lines,
           figure(finished ? "Would need" : "Needs",
                  fmt::format("about {} per chain in all", format_count(length, "draw")), display));
  }
  if (!report.draws_needed && report.verdict == Verdict::running && finished) {
    append(lines, figure("Would need", "no estimate: more draws alone may not decide it", display));
  }
  if (report.stop_cause != StopCause::none && report.stop_cause != StopCause::verdict &&
      report.stop_message != report.reason) {
    append(lines, figure("Stop", for_terminal(report.stop_message), display));
  }
  return lines;
}

Lines blockers_part(const Report& report, const Display& display) {
  Lines items;
  for (const Notice& blocker : report.blockers) {
    if (blocker.message != report.reason) {
      append(items, wrap("  - ", for_terminal(blocker.message), prose_width(display)));
    }
  }
  if (!items.empty()) {
    const bool running = report.verdict == Verdict::running;
    items.insert(items.begin(), display.paint(Ink::bold, running ? "Also in the way of a verdict"
                                                                 : "Not met at the last look"));
  }
  return items;
}

Lines heading_row(const Lines& titles, const Display& display) {
  Lines row;
  for (const std::string& title : titles) {
    row.push_back(display.paint(Ink::bold, title));
  }
  return row;
}

// Descriptions may be long, so they come last, where they can wrap.
Lines modes_part(const Report& report, const Display& display) {
  if (report.modes.empty()) {
    return {};
  }
  std::vector<Lines> rows = {heading_row({"Mode", "Share", "Mass", "Std. error"}, display)};
  for (const Mode& mode : report.modes) {
    rows.push_back({fmt::format("  {}", rows.size()), format_share(mode.share),
                    format_share(mode.mass), format_share(mode.mass_se)});
  }
  const Lines figures = align_columns(rows, "<>>>");
  Lines lines = {figures.front() + "  " + display.paint(Ink::bold, "Where")};
  for (std::size_t index = 0; index < report.modes.size(); ++index) {
    append(lines, wrap(figures[index + 1] + "  ", printable(report.modes[index].description),
                       prose_width(display)));
  }
  return lines;
}

Lines parameters_part(const Report& report, const Display& display) {
  if (report.worst_parameters.empty()) {
    return {};
  }
  std::vector<Lines> rows = {
      heading_row({"Worst parameters", "Check", "Error", "Std. error", "Tolerance"}, display)};
  for (const ParameterError& worst : report.worst_parameters) {
    const std::string error = format_error(worst.moment, worst.error);
    const bool is_ess = worst.moment == "mixing";
    rows.push_back({"  " + printable(worst.parameter),
                    is_ess ? "mixing ESS" : printable(worst.moment),
                    out_of_tolerance(worst) ? display.paint(Ink::yellow, error) : error,
                    is_ess ? "" : format_amount(worst.moment, worst.standard_error),
                    (is_ess ? "needs " : "") + format_amount(worst.moment, worst.tolerance)});
  }
  return align_within(display.width - 1, rows, "<<>>>");
}

// Of many chains, the shortest and those with the highest KSD, in their own order.
std::vector<std::size_t> chains_to_show(const std::vector<ChainReport>& chains) {
  std::vector<std::size_t> shown(chains.size());
  std::iota(shown.begin(), shown.end(), 0);
  if (shown.size() > most_chain_rows) {
    std::iter_swap(shown.begin(), std::ranges::min_element(shown, {}, [&](std::size_t chain) {
                     return chains[chain].draws;
                   }));
    std::partial_sort(shown.begin() + 1, shown.begin() + most_chain_rows, shown.end(),
                      [&](std::size_t a, std::size_t b) { return chains[a].ksd > chains[b].ksd; });
    shown.resize(most_chain_rows);
    std::ranges::sort(shown);
  }
  return shown;
}

Lines chains_part(const Report& report, const Display& display) {
  if (report.chains.size() < 2) {
    return {};
  }
  std::vector<Lines> rows = {heading_row({"Chain", "Draws", "KSD", "Divergent"}, display)};
  for (const std::size_t index : chains_to_show(report.chains)) {
    const ChainReport& chain = report.chains[index];
    rows.push_back({fmt::format("  {}", index), format_count(chain.draws), format_ksd(chain.ksd),
                    format_count(chain.divergent)});
  }
  Lines lines = align_columns(rows, "<>>>");
  if (report.chains.size() > most_chain_rows) {
    append(lines, wrap("  ",
                       fmt::format("The shortest and those of highest KSD; --json has all {}.",
                                   format_count(report.chains.size())),
                       prose_width(display)));
  }
  return lines;
}

std::int64_t unix_milliseconds(std::chrono::system_clock::time_point time) {
  return std::chrono::duration_cast<std::chrono::milliseconds>(time.time_since_epoch()).count();
}

}  // namespace

ReportView::ReportView(const Report& report, const Display& display, bool finished)
    : verdict(verdict_part(report, display, finished)),
      figures(figures_part(report, display, finished)),
      precisions(precisions_part(report, display)),
      blockers(blockers_part(report, display)),
      warnings(warnings_part(report.warnings, display, report.reason)),
      modes(modes_part(report, display)),
      parameters(parameters_part(report, display)),
      chains(chains_part(report, display)) {}

ReportView::ReportView(const RunInfo& run, const Display& display)
    : ReportView(run.report, display, is_finished(run)) {
  std::string activity = format_count(run.open_streams, "chain") + " connected";
  if (run.report.draws + run.report.backlog > 0) {
    activity += fmt::format("; last draw {} ago",
                            format_duration(std::chrono::system_clock::now() - run.updated));
  }
  append(figures, figure("Created", format_date(run.created), display));
  append(figures, figure("Activity", activity, display));
  if (const std::string flags = as_flags(run.spec.settings); !flags.empty()) {
    append(figures, figure("Settings", flags, display));
  }
}

Lines ReportView::all() const {
  return join_parts({verdict, figures, precisions, blockers, warnings, modes, parameters, chains});
}

Lines warnings_part(const std::vector<Notice>& warnings, const Display& display,
                    std::string_view said) {
  if (warnings.empty()) {
    return {};
  }
  Lines lines = {display.paint(Ink::bold, "Warnings")};
  for (const Notice& warning : warnings) {
    const std::string code = display.paint(Ink::yellow, printable(warning.code) + ":");
    const std::string message =
        warning.message == said ? "as above" : for_terminal(warning.message);
    append(lines, wrap("  ! ", fmt::format("{} {}", code, message), prose_width(display)));
  }
  return lines;
}

Lines precisions_part(const Report& report, const Display& display) {
  if (report.precisions.empty()) {
    return {};
  }
  std::vector<Lines> rows = {
      heading_row({"Precision", "Estimate", "Std. error", "Target"}, display)};
  for (const TargetPrecision& precision : furthest_of(report.precisions, most_precision_rows)) {
    Lines& row = rows.emplace_back(Lines{"  " + printable(precision.name)});
    append(row, precision_figures(precision));
    append(row, {display.bar(way_to(precision), 10,
                             report.verdict == Verdict::converged ? Ink::green : Ink::cyan),
                 precision.is_met() ? "met" : ""});
  }
  Lines lines = align_within(display.width - 1, rows, "<>>><<");
  if (report.precisions.size() > most_precision_rows) {
    lines.push_back("  " + targets_met(report.precisions) +
                    ". These are the furthest; --json has all.");
  }
  return lines;
}

Lines join_parts(const std::vector<Lines>& parts) {
  Lines lines;
  for (const Lines& part : parts) {
    if (!part.empty() && !lines.empty()) {
      lines.emplace_back();
    }
    append(lines, part);
  }
  return lines;
}

bool is_finished(const RunInfo& run) {
  return run.report.draws > 0 && run.report.backlog == 0 && run.open_streams == 0;
}

std::string verdict_label(Verdict verdict, const Display& display, bool finished) {
  const std::array inks = {finished ? Ink::yellow : Ink::cyan, Ink::green, Ink::red, Ink::yellow};
  return display.paint(inks.at(static_cast<std::size_t>(verdict)), verdict_word(verdict, finished));
}

std::string for_terminal(std::string_view sentence) { return printable(with_flags(sentence)); }

std::string summary_line(const Report& report, bool finished) {
  std::string precision;
  for (const TargetPrecision& furthest : furthest_of(report.precisions, 1)) {
    const Lines figures = precision_figures(furthest);
    precision = ", " + targets_met(report.precisions);
    if (!furthest.is_met()) {
      precision += fmt::format(", error of {} {} (target {})", printable(furthest.name), figures[1],
                               figures[2]);
    }
  }
  return fmt::format("{}: {}, {}, KSD {}{}, Stein ESS {} of {}, mixing ESS {} of {}{}",
                     printable(report.run), verdict_word(report.verdict, finished),
                     format_count(report.draws, "draw"), format_ksd(report.ksd),
                     report.exact ? "" : " (approximate)", format_ess(report.stein_ess),
                     format_ess(report.target_ess), format_ess(report.mixing_ess),
                     format_ess(report.target_mixing_ess), precision);
}

nlohmann::json run_json(const RunInfo& run) {
  nlohmann::json json = run.report;
  json["run"] = run.spec.name;
  json["spec"] = run.spec;
  json["open_streams"] = run.open_streams;
  json["created_unix_ms"] = unix_milliseconds(run.created);
  json["updated_unix_ms"] = unix_milliseconds(run.updated);
  return json;
}

void print_report(const Report& report, bool json) {
  if (json) {
    print_json(report);
  } else {
    print_lines(ReportView(report, Display::of(stdout), report.backlog == 0).all());
  }
}

}  // namespace ksdmon::cli
