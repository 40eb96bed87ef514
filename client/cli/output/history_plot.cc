#include "client/cli/output/history_plot.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "client/views/ksd_curve.h"

namespace ksdmon::cli {
namespace {

constexpr std::size_t plot_label_width = 9;

// Maps values from `least` to `most` onto cells 0 ... cells - 1.
struct LogAxis {
  double least;
  double most;
  std::size_t cells;

  [[nodiscard]] std::size_t cell_of(double value) const {
    const double range = std::log(most) - std::log(least);
    const double share =
        range > 0 ? std::clamp((std::log(value) - std::log(least)) / range, 0.0, 1.0) : 0;
    return static_cast<std::size_t>(std::lround(share * static_cast<double>(cells - 1)));
  }

  [[nodiscard]] double value_at(std::size_t cell) const {
    return least *
           std::pow(most / least, static_cast<double>(cell) / static_cast<double>(cells - 1));
  }
};

// Along the straight line, on log-log axes, between the points on either side.
double value_between(const std::vector<HistoryPoint>& points, double draws,
                     double HistoryPoint::* series) {
  const auto draws_of = [](const HistoryPoint& point) { return static_cast<double>(point.draws); };
  const auto after =
      std::ranges::lower_bound(points.begin() + 1, points.end() - 1, draws, {}, draws_of);
  const HistoryPoint& before = *std::prev(after);
  const double share =
      std::log(draws / draws_of(before)) / std::log(draws_of(*after) / draws_of(before));
  return std::exp(std::lerp(std::log(before.*series), std::log((*after).*series), share));
}

}  // namespace

Lines history_plot(const RunInfo& run, std::size_t height, const Display& display) {
  const std::vector<HistoryPoint> points = ksd_curve(run.report, run.history);
  if (points.size() < 2 || height < 6 || display.width < 50) {
    return {};
  }
  const LogAxis across{.least = static_cast<double>(points.front().draws),
                       .most = static_cast<double>(points.back().draws),
                       .cells = std::min<std::size_t>(display.width, 100) - plot_label_width - 3};
  LogAxis up{.least = points.front().ksd, .most = points.front().ksd, .cells = height - 2};
  for (const HistoryPoint& point : points) {
    up.least = std::min({up.least, point.ksd, point.independent_ksd});
    up.most = std::max({up.most, point.ksd, point.independent_ksd});
  }

  const std::string ksd_mark = display.paint(Ink::cyan, display.unicode ? "•" : "*");
  const std::string independent_mark = display.paint(Ink::faint, display.unicode ? "·" : ".");
  std::vector<Lines> grid(up.cells, Lines(across.cells, " "));
  for (std::size_t column = 0; column < across.cells; ++column) {
    const double draws = across.value_at(column);
    grid[up.cell_of(value_between(points, draws, &HistoryPoint::independent_ksd))][column] =
        independent_mark;
    grid[up.cell_of(value_between(points, draws, &HistoryPoint::ksd))][column] = ksd_mark;
  }

  Lines lines = {fmt::format("{}  {} this run  {} independent draws",
                             display.paint(Ink::bold, "KSD, log-log"), ksd_mark, independent_mark)};
  for (std::size_t row = up.cells; row-- > 0;) {
    const bool labelled = row == 0 || row == up.cells / 2 || row == up.cells - 1;
    lines.push_back(
        fmt::format("{:>{}} {}{}", labelled ? fmt::format("{:.3g}", up.value_at(row)) : "",
                    plot_label_width, display.unicode ? "│" : "|", fmt::join(grid[row], "")));
  }
  const std::string first = format_count(points.front().draws);
  lines.push_back(fmt::format("{:{}}  {}{:>{}}", "", plot_label_width, first,
                              format_count(points.back().draws, "draw"),
                              across.cells - first.size()));
  return lines;
}

}  // namespace ksdmon::cli
