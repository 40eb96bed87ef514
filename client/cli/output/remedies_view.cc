#include "client/cli/output/remedies_view.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>
#include <optional>
#include <span>
#include <vector>

#include "client/cli/options/settings_flags.h"
#include "client/cli/output/report_view.h"

namespace ksdmon::cli {
namespace {

std::string kept_draws(std::uint64_t draws, std::uint64_t first_kept_draw) {
  return format_count(draws, "draw") +
         (first_kept_draw == 0
              ? ""
              : fmt::format(", after a burn-in of {} per chain", format_count(first_kept_draw)));
}

Lines with_bold_titles(const std::vector<Lines>& cells, std::string_view alignment,
                       const Display& display) {
  Lines lines = align_columns(cells, alignment);
  lines.front() = display.paint(Ink::bold, lines.front());
  return lines;
}

std::string with_error(double value, std::optional<double> error, const Display& display) {
  return format_estimate(value, error, 1, display.unicode ? "{} ± {}" : "{} +/- {}");
}

Lines modes_part(const std::vector<Mode>& modes, const Display& display) {
  if (modes.empty()) {
    return {};
  }
  std::vector<Lines> cells = {{"Mode", "Share of draws", "Mass"}};
  for (const Mode& mode : modes) {
    cells.push_back({printable(mode.description), to_place(mode.share, -3),
                     mode.mass ? with_error(*mode.mass, mode.mass_se, display) : "unknown"});
  }
  return with_bold_titles(cells, "<>>", display);
}

Lines evidence_part(const PosteriorSummary& summary, const Display& display) {
  std::string text = printable(summary.log_evidence_note);
  if (summary.log_evidence) {
    text = fmt::format("{} ({})",
                       with_error(*summary.log_evidence, summary.log_evidence_se, display), text);
  }
  return text.empty() ? Lines() : wrap("Log evidence: ", text, display.width);
}

std::string summary_note(const PosteriorSummary& summary) {
  std::string note =
      summary.unconstrained ? "Parameters are on the sampler's unconstrained scale. " : "";
  if (std::ranges::any_of(summary.parameters,
                          [](const SummaryRow& row) { return row.q50_se.has_value(); })) {
    note += "Standard errors are in brackets. ";
  }
  note += "Mean and SD are corrected by the scores where that helps.";
  Lines shown;
  for (const SummaryRow& row :
       std::span(summary.constants).first(std::min<std::size_t>(summary.constants.size(), 3))) {
    shown.push_back(fmt::format("{} = {:g}", printable(row.name), row.mean));
  }
  if (!shown.empty()) {
    const std::size_t more = summary.constants.size() - shown.size();
    note += fmt::format(" Left out, since they never varied: {}{}.", fmt::join(shown, ", "),
                        more > 0 ? " and " + format_count(more) + " more" : "");
  }
  return note;
}

std::vector<Lines> summary_cells(const PosteriorSummary& summary) {
  // Without an error, nothing says that the corrected figure is the better one.
  const bool with_raw = std::ranges::any_of(summary.parameters, [](const SummaryRow& row) {
    return !row.mean_se && row.order + row.sd_order > 0;
  });
  const double tail = 50 * (1 - summary.interval);
  std::vector<Lines> cells = {{"Variable", "Mean", "SD", "Raw mean", "Raw SD",
                               fmt::format("{:g}%", tail), "50%", fmt::format("{:g}%", 100 - tail),
                               "R-hat", "Bulk ESS", "Tail ESS"}};
  for (const SummaryRow& row : summary.parameters) {
    const double scale = row.q95 > row.q5 ? std::min(row.raw_sd, row.q95 - row.q5) : row.raw_sd;
    const auto cell = [&](double value, std::optional<double> error) {
      return format_estimate(value, error, scale);
    };
    cells.push_back({printable(row.name), cell(row.mean, row.mean_se), cell(row.sd, row.sd_se),
                     cell(row.raw_mean, row.raw_mean_se), cell(row.raw_sd, row.raw_sd_se),
                     cell(row.lower, row.lower_se), cell(row.q50, row.q50_se),
                     cell(row.upper, row.upper_se), format_r_hat(row.r_hat),
                     format_ess(row.bulk_ess), format_ess(row.tail_ess)});
  }
  for (Lines& line : cells) {
    line.erase(line.begin() + 3, line.begin() + (with_raw ? 3 : 5));
  }
  return cells;
}

}  // namespace

TextTable summary_in_words(const PosteriorSummary& summary) {
  Lines notes = {"Of " + kept_draws(summary.draws, summary.first_kept_draw) + ". " +
                 summary_note(summary)};
  append(notes, evidence_part(summary, {.unicode = true}));
  return {.title = "Summary",
          .rows = summary_cells(summary),
          .notes = notes,
          .warnings = summary.warnings};
}

Lines summary_view(const PosteriorSummary& summary, const Display& display) {
  const std::vector<Lines> cells = summary_cells(summary);
  Lines table = with_bold_titles(cells, "<" + std::string(cells.front().size() - 1, '>'), display);
  append(table, wrap("", summary_note(summary), display.width));
  return join_parts({{fmt::format("{}: {}", verdict_label(summary.verdict, display, true),
                                  kept_draws(summary.draws, summary.first_kept_draw))},
                     table,
                     modes_part(summary.modes, display),
                     evidence_part(summary, display),
                     warnings_part(summary.warnings, display)});
}

Lines comparison_view(const Comparison& comparison, const Display& display) {
  std::vector<Lines> cells = {{"Rank", "Run", "Draws", "KSD", "Bias", "Noise", "Tied with"}};
  const auto cell = [](double value, double error) {
    return fmt::format("{} ({:.2g})", format_ksd(value), error);
  };
  for (const RankedRun& run : comparison.runs) {
    std::vector<std::uint32_t> ties;
    for (const RankedRun& other : comparison.runs) {
      if (std::ranges::count(run.tied_with, other.name) > 0) {
        ties.push_back(other.rank);
      }
    }
    cells.push_back({fmt::to_string(run.rank), printable(run.name), format_count(run.draws),
                     cell(run.ksd, run.ksd_se), cell(run.bias, run.bias_se),
                     cell(run.noise, run.noise_se),
                     ties.empty() ? "-" : fmt::format("{}", fmt::join(ties, ", "))});
  }
  Lines table = with_bold_titles(cells, "><>>>><", display);
  const std::string frame = comparison.frame_of.empty()
                                ? "unscaled"
                                : "in the frame of " + printable(comparison.frame_of);
  append(table, wrap("",
                     fmt::format("Of the kept draws, {}{}, with standard errors in brackets. More "
                                 "draws remove the noise and leave the bias.",
                                 frame, comparison.exact ? "" : " and from a sketch"),
                     display.width));
  return join_parts({wrap("", printable(comparison.conclusion), display.width), table,
                     warnings_part(comparison.warnings, display)});
}

void print_ksd_change(const KsdChange& change, const std::string& done, const std::string& output,
                      const Settings& settings) {
  std::FILE* stream = output == "-" ? stderr : stdout;
  const Display display = Display::of(stream);
  const std::string flags = as_flags(settings);
  Lines lines =
      align_columns({{"From", kept_draws(change.draws, change.first_kept_draw)},
                     {"Wrote", done + (output == "-" ? "" : " to " + printable(output))},
                     {"KSD before", format_ksd(change.ksd_before) +
                                        (change.exact ? "" : ", approximate (from a sketch)")},
                     {"KSD after", format_ksd(change.ksd_after)}},
                    "<<");
  append(lines, wrap("",
                     "The KSD was minimised, so neither it nor a verdict on the table is "
                     "evidence of convergence." +
                         (flags.empty() ? "" : " The settings were " + flags),
                     display.width));
  for (const std::string& line : join_parts({lines, warnings_part(change.warnings, display)})) {
    fmt::print(stream, "{}\n", line);
  }
}

}  // namespace ksdmon::cli
