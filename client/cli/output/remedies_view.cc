#include "client/cli/output/remedies_view.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <optional>
#include <vector>

#include "client/cli/options/settings_flags.h"
#include "client/cli/output/report_view.h"

namespace ksdmon::cli {
namespace {

// With the digits that its error leaves, or else those that matter beside the deviation `sd`.
std::string estimate_cell(double value, std::optional<double> error, double sd) {
  const double step = error ? std::max(*error / 10, 1e-6 * sd) : sd / 100;
  const auto power_of = [](double size) { return static_cast<int>(std::floor(std::log10(size))); };
  const int power = value == 0 ? 0 : power_of(std::abs(value));
  const int digits = step == 0 ? 6 : power - power_of(step) + 1;
  const std::string text =
      fmt::format("{:.{}g}", value, std::clamp(std::max(digits, power < 6 ? power + 1 : 2), 2, 15));
  return error ? fmt::format("{} ({:.2g})", text, *error) : text;
}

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

}  // namespace

Lines summary_view(const PosteriorSummary& summary, const Display& display) {
  std::vector<Lines> cells = {
      {"Parameter", "Mean", "SD", "Order", "Raw mean", "Raw SD", "5%", "50%", "95%"}};
  for (const SummaryRow& row : summary.parameters) {
    const auto cell = [&](double value, std::optional<double> error = std::nullopt) {
      return estimate_cell(value, error, row.raw_sd);
    };
    cells.push_back({printable(row.name), cell(row.mean, row.mean_se), cell(row.sd, row.sd_se),
                     fmt::format("{}, {}", row.order, row.sd_order),
                     cell(row.raw_mean, row.raw_mean_se), cell(row.raw_sd, row.raw_sd_se),
                     cell(row.q5), cell(row.q50), cell(row.q95)});
  }
  Lines table = with_bold_titles(cells, "<>>>>>>>>", display);
  append(table,
         wrap("",
              fmt::format(
                  "{}Mean and SD are corrected by the scores, to the orders shown; "
                  "the other columns are the draws' own.",
                  summary.parameters.front().mean_se ? "Standard errors are in brackets. " : ""),
              display.width));
  return join_parts({{fmt::format("{}: {}", verdict_label(summary.verdict, display, true),
                                  kept_draws(summary.draws, summary.first_kept_draw))},
                     table,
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
