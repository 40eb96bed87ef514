#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/checks/checks.h"

namespace ksdmon::core {

Finding find_disagreement(const RunSpec& spec, const ChainSample& sample) {
  if (sample.size() < 2) {
    return std::nullopt;
  }
  const std::size_t d = spec.dimension;
  const auto chains = static_cast<double>(sample.size());
  std::vector<double> means;
  std::vector<double> within(d);
  std::size_t shortest = sample.front().draws.count;
  for (const ChainWindow& window : sample) {
    const DrawBatch& draws = window.draws;
    const std::vector<double> mean = column_means(draws.positions, d);
    means.insert(means.end(), mean.begin(), mean.end());
    const double share = 1 / (static_cast<double>(draws.count - 1) * chains);
    for (std::size_t i = 0; i < draws.count; ++i) {
      for (std::size_t j = 0; j < d; ++j) {
        within[j] += share * std::pow(draws.positions[(i * d) + j] - mean[j], 2);
      }
    }
    shortest = std::min(shortest, draws.count);
  }

  // The variance of the chains' means, over the variance within a chain.
  const std::vector<double> centre = column_means(means, d);
  std::vector<double> ratios(d);
  for (std::size_t k = 0; k < means.size(); ++k) {
    const std::size_t j = k % d;
    ratios[j] += within[j] > 0 ? std::pow(means[k] - centre[j], 2) / (chains - 1) / within[j] : 0;
  }
  const auto widest = std::max_element(ratios.begin(), ratios.end());
  // Short stretches of healthy chains differ too.
  if (*widest <= 0.5 + (128 / static_cast<double>(shortest))) {
    return std::nullopt;
  }
  return Notice{
      "chains_disagree",
      fmt::format("the chains disagree about {}: their means spread {:.2g} times as widely as one "
                  "chain's draws; they are in different modes, or mix slowly",
                  parameter_name(spec, static_cast<std::size_t>(widest - ratios.begin())),
                  std::sqrt(*widest))};
}

}  // namespace ksdmon::core
