#include "core/statistics/quantity_values.h"

#include <algorithm>
#include <cmath>

#include "core/frame/frame.h"

namespace ksdmon::core {

QuantityState fill_unknown(std::span<double> values) {
  const auto is_number = [](double value) { return std::abs(value) <= max_magnitude; };
  const auto known = static_cast<double>(std::ranges::count_if(values, is_number));
  QuantityState state{1 - (known / std::max(static_cast<double>(values.size()), 1.0))};
  if (!state.is_known()) {
    return state;
  }
  double last = *std::ranges::find_if(values, is_number);
  for (double& value : values) {
    last = value = is_number(value) ? value : last;
  }
  constexpr double rounding = 1e-14;
  const auto [least, most] = std::ranges::minmax(values);
  state.is_constant = most - least <= rounding * std::abs(most);
  return state;
}

}  // namespace ksdmon::core
