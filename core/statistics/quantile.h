#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace ksdmon::core {

// The value with this share of the others below it. The share is less than 1.
inline double quantile_of(std::vector<double> values, double share) {
  const auto place =
      values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, place);
  return *place;
}

}  // namespace ksdmon::core
