#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/checks/checks.h"

namespace ksdmon::core {
namespace {

struct Spread {
  double ratio = 0;  // The variance of the pieces' means over the variance within pieces.
  std::size_t parameter = 0;
};

// The largest over the parameters, with each chain's window cut into `pieces`.
Spread widest_spread(std::size_t d, const ChainSample& sample, std::size_t pieces) {
  std::vector<double> means;
  std::vector<double> within(d);
  for (const ChainWindow& window : sample) {
    const std::vector<double>& x = window.draws.positions;
    const std::size_t length = window.draws.count / pieces;
    for (std::size_t first = 0; first < pieces * length; first += length) {
      const std::vector<double> mean = column_means(x, d, first, first + length);
      means.insert(means.end(), mean.begin(), mean.end());
      for (std::size_t i = first; i < first + length; ++i) {
        for (std::size_t j = 0; j < d; ++j) {
          within[j] += std::pow(x[(i * d) + j] - mean[j], 2) / static_cast<double>(length - 1);
        }
      }
    }
  }
  const std::size_t count = means.size() / d;
  const std::vector<double> centre = column_means(means, d, 0, count);
  Spread widest;
  for (std::size_t j = 0; j < d; ++j) {
    double between = 0;
    for (std::size_t k = 0; k < count; ++k) {
      between += std::pow(means[(k * d) + j] - centre[j], 2) / static_cast<double>(count - 1);
    }
    const double ratio = within[j] > 0 ? between * static_cast<double>(count) / within[j] : 0;
    if (ratio > widest.ratio) {
      widest = {ratio, j};
    }
  }
  return widest;
}

}  // namespace

Finding find_disagreement(const RunSpec& spec, const ChainSample& sample) {
  if (sample.size() < 2) {
    return std::nullopt;
  }
  const auto shortest =
      std::min_element(sample.begin(), sample.end(),
                       [](const ChainWindow& a, const ChainWindow& b) { return a.span < b.span; });
  const Spread spread = widest_spread(spec.dimension, sample, 1);
  // Short stretches of healthy chains differ too.
  if (spread.ratio <= 0.5 + (128 / static_cast<double>(shortest->span))) {
    return std::nullopt;
  }
  return Notice{
      "chains_disagree",
      fmt::format("the chains disagree about {}: their means spread {:.2g} times as "
                  "widely as one chain's draws; they are in different modes, or mix slowly",
                  parameter_name(spec, spread.parameter), std::sqrt(spread.ratio))};
}

Finding find_unmixed_chains(const RunSpec& spec, const ChainSample& sample) {
  constexpr double largest_r_hat = 1.1;
  const Spread spread = widest_spread(spec.dimension, sample, 2);
  const double r_hat =
      std::sqrt(1 - (2 / static_cast<double>(sample.front().draws.count)) + spread.ratio);
  if (r_hat <= largest_r_hat) {
    return std::nullopt;
  }
  return Notice{"chains_not_mixed",
                fmt::format("single chains have not yet covered the range of {} (split R-hat "
                            "{:.2f}, which must be at most {})",
                            parameter_name(spec, spread.parameter), r_hat, largest_r_hat)};
}

}  // namespace ksdmon::core
