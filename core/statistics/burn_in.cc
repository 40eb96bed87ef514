#include "core/statistics/burn_in.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace ksdmon::core {
namespace {

// How many stages from the start on are worse than the latest half, if the first surely is.
std::size_t transient_length(std::vector<double> logs) {
  for (double& value : logs) {
    value = std::log(std::max(value, 1e-300));
  }
  const auto later = std::span(logs).subspan(logs.size() / 2);
  const auto count = static_cast<double>(later.size());
  const double mean = std::accumulate(later.begin(), later.end(), 0.0) / count;
  double variance = 0;
  for (const double value : later) {
    variance += (value - mean) * (value - mean) / (count - 1);
  }
  const double worst = std::ranges::max(later);
  const double margin = std::clamp(mean + (6 * std::sqrt(variance)) - worst, 0.8, 2.5);
  if (!(logs.front() > worst + margin)) {
    return 0;
  }
  return static_cast<std::size_t>(
      std::ranges::find_if(logs, [=](double value) { return value <= worst; }) - logs.begin());
}

}  // namespace

std::size_t burn_in_stages(const std::vector<std::vector<double>>& misfits) {
  std::size_t longest = 0;
  for (const std::vector<double>& series : misfits) {
    longest = std::max(longest, transient_length(series));
  }
  // A transient goes on for a while below the noise of one stage.
  return std::min(longest + (longest / 2), misfits.front().size() / 2);
}

}  // namespace ksdmon::core
