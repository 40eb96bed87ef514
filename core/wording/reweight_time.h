// What reweight says before a long search.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <cstddef>
#include <string>

namespace ksdmon::core::say {

inline std::string rough_time(double seconds) {
  if (seconds < 100) {
    return fmt::format("{:.0f} seconds", 10 * std::round(seconds / 10));
  }
  if (seconds < 100 * 60) {
    return fmt::format("{:.0f} minutes", seconds / 60);
  }
  return seconds < 48 * 3600 ? fmt::format("{:.0f} hours", seconds / 3600)
                             : fmt::format("{:.0f} days", seconds / (24 * 3600));
}

// One draw in `stride` would take about a minute.
inline std::string long_reweighting(std::size_t draws, double least_seconds, double most_seconds,
                                    std::size_t stride) {
  return fmt::format(
      "reweighting {} distinct draws will probably take from {} to {} here. The time grows with "
      "the square of their number, so one draw in {} would take about a minute. For means, summary "
      "is quick on all of them, and so is thin for picking a few",
      draws, rough_time(least_seconds), rough_time(most_seconds), stride);
}

}  // namespace ksdmon::core::say
