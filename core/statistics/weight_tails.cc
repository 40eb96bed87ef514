#include "core/statistics/weight_tails.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <vector>

#include "core/draws/window.h"

namespace ksdmon::core {

double weight_tail_index(const ChainSample& sample) {
  std::vector<double> logs;
  for (const ChainWindow& window : sample) {
    const std::vector<double> own = log_weights_of(window.draws);
    std::copy_if(own.begin(), own.end(), std::back_inserter(logs),
                 [](double log_weight) { return std::isfinite(log_weight); });
  }
  const auto tail = std::min(logs.size() / 5, static_cast<std::size_t>(3 * std::sqrt(logs.size())));
  if (tail == 0) {
    return 0;
  }
  std::nth_element(logs.begin(), logs.begin() + static_cast<std::ptrdiff_t>(tail), logs.end(),
                   std::greater<>());
  double index = 0;
  for (std::size_t i = 0; i < tail; ++i) {
    index += (logs[i] - logs[tail]) / static_cast<double>(tail);
  }
  return index;
}

}  // namespace ksdmon::core
