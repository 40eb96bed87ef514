#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/checks/checks.h"
#include "core/draws/window.h"

namespace ksdmon::core {

// Hill's estimate of the weights' tail index, from the largest 3 sqrt(n). From 1/2 on their
// variance is infinite; the bound is lower by the estimate's noise.
Finding find_heavy_weights(const ChainSample& sample) {
  constexpr double heavy = 0.42;
  std::vector<double> logs;
  for (const ChainWindow& window : sample) {
    const std::vector<double> own = log_weights_of(window.draws);
    std::copy_if(own.begin(), own.end(), std::back_inserter(logs),
                 [](double log_weight) { return std::isfinite(log_weight); });
  }
  const auto tail = std::min(logs.size() / 5, static_cast<std::size_t>(3 * std::sqrt(logs.size())));
  if (tail == 0) {
    return std::nullopt;
  }
  std::nth_element(logs.begin(), logs.begin() + static_cast<std::ptrdiff_t>(tail), logs.end(),
                   std::greater<>());
  double index = 0;
  for (std::size_t i = 0; i < tail; ++i) {
    index += (logs[i] - logs[tail]) / static_cast<double>(tail);
  }
  if (index < heavy) {
    return std::nullopt;
  }
  return Notice{"heavy_weights",
                fmt::format("the weights are heavy-tailed (tail index {:.2g}), so errors cannot be "
                            "trusted: a large weight may be yet to come; widen the proposal",
                            index)};
}

}  // namespace ksdmon::core
