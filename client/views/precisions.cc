#include "client/views/precisions.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "client/views/figures.h"

namespace ksdmon {

double way_to(const TargetPrecision& precision) {
  if (!precision.standard_error) {
    return 0;
  }
  return precision.is_met() ? 1 : std::pow(precision.target / *precision.standard_error, 2);
}

std::vector<TargetPrecision> furthest_of(const std::vector<TargetPrecision>& precisions,
                                         std::size_t most) {
  std::vector<std::size_t> places(precisions.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::sort(places, {},
                    [&](std::size_t place) { return std::pair(way_to(precisions[place]), place); });
  places.resize(std::min(most, places.size()));
  std::ranges::sort(places);
  std::vector<TargetPrecision> furthest(places.size());
  std::ranges::transform(places, furthest.begin(),
                         [&](std::size_t place) { return precisions[place]; });
  return furthest;
}

// An estimate without an error has no digits that could be trusted.
std::vector<std::string> precision_figures(const TargetPrecision& precision) {
  const auto& [name, estimate, error, target] = precision;
  return {estimate && error ? format_estimate(*estimate, error, 0, "{0}") : "-",
          error ? fmt::format("{:.3g}", *error) : "-", fmt::format("{:.3g}", target)};
}

std::string targets_met(const std::vector<TargetPrecision>& precisions) {
  return fmt::format("{} of {} met", std::ranges::count_if(precisions, &TargetPrecision::is_met),
                     format_count(precisions.size(), "target"));
}

}  // namespace ksdmon
