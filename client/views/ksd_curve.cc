#include "client/views/ksd_curve.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/draws/draw_order.h"

namespace ksdmon {

std::vector<HistoryPoint> ksd_curve(const Report& report, std::span<const HistoryPoint> history) {
  const std::size_t chains = std::max<std::size_t>(report.chains.size(), 1);
  const std::uint64_t start =
      std::min<std::uint64_t>(core::first_look(chains) * chains, report.draws / 4);
  std::vector<HistoryPoint> points;
  const auto add = [&](const HistoryPoint& point) {
    const std::uint64_t after = points.empty() ? start : points.back().draws;
    if (point.ksd > 0 && point.independent_ksd > 0 && point.draws > after) {
      points.push_back(point);
    }
  };
  for (const HistoryPoint& point : history) {
    if (point.draws < report.draws) {
      add(point);
    }
  }
  add({report.draws, report.ksd.value_or(0), report.independent_ksd.value_or(0), report.stein_ess,
       report.mixing_ess});
  return points;
}

}  // namespace ksdmon
