#include "core/statistics/agreement.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/statistics/batch_means.h"
#include "core/statistics/quantile.h"

namespace ksdmon::core {
namespace {

struct Variances {
  double between = 0;  // Of the parts' means.
  double within = 0;

  [[nodiscard]] double ratio() const { return within > 0 ? between / within : 0; }
};

Variances variances_of(std::size_t parts, const auto& part) {
  const auto count = static_cast<double>(parts);
  double centre = 0;
  for (std::size_t k = 0; k < parts; ++k) {
    centre += (part(k).mean - part(0).mean) / count;
  }
  Variances found;
  for (std::size_t k = 0; k < parts; ++k) {
    const double gap = part(k).mean - part(0).mean - centre;
    found.between += gap * gap / (count - 1);
    found.within += part(k).variance / count;
  }
  return found;
}

Variances of_chains(const Marginals& marginals, std::size_t j) {
  return variances_of(marginals.chains, [&](std::size_t k) { return marginals.in_chain(k, j); });
}

std::size_t shortest_window(const ChainSample& sample) {
  return std::ranges::min_element(sample, {},
                                  [](const ChainWindow& window) { return window.draws.count; })
      ->draws.count;
}

// Cuts the chains wherever a parameter leaves a gap that neither side's draws come near.
std::vector<std::vector<std::size_t>> modes_of(const Marginals& marginals, double least_gap) {
  constexpr std::size_t most_modes = 12;
  std::vector<std::vector<std::size_t>> modes(1, std::vector<std::size_t>(marginals.chains));
  std::iota(modes[0].begin(), modes[0].end(), 0);
  for (std::size_t j = 0; j < marginals.parameters.size(); ++j) {
    const auto of = [&](std::size_t chain) { return marginals.in_chain(chain, j); };
    const auto apart = [&](std::size_t a, std::size_t b) {
      return of(b).mean - of(a).mean >
             least_gap * (std::sqrt(of(a).variance) + std::sqrt(of(b).variance));
    };
    for (std::size_t k = 0; k < modes.size() && modes.size() < most_modes; ++k) {
      std::ranges::sort(modes[k], {}, [&](std::size_t chain) { return of(chain).mean; });
      if (const auto gap = std::ranges::adjacent_find(modes[k], apart); gap != modes[k].end()) {
        const std::vector<std::size_t> beyond(gap + 1, modes[k].end());
        modes[k].erase(gap + 1, modes[k].end());
        modes.push_back(beyond);
      }
    }
  }
  return modes;
}

// How many draws of one chain tell as much about its variance as one independent draw.
double square_correlation_time(const DrawBatch& draws, std::size_t d, std::size_t j,
                               const MeanAndVariance& own) {
  double squares = 0;
  double lagged = 0;
  double before = 0;
  for (std::size_t i = 0; i < draws.count; ++i) {
    const double excess = (std::pow(draws.positions[(i * d) + j] - own.mean, 2) / own.variance) - 1;
    squares += excess * excess;
    lagged += excess * before;
    before = excess;
  }
  const double rho = std::clamp(lagged / squares, 0.0, 0.99);
  return std::max(squares / static_cast<double>(draws.count) / 2, 1.0) * (1 + rho) / (1 - rho);
}

// Whether the chains have settled, in the parameter: a slow one's halves differ as well.
bool has_settled(const Marginals& marginals, std::size_t j) {
  std::vector<double> drifts;
  for (std::size_t chain = 0; chain < marginals.chains; ++chain) {
    const double gap = marginals.in_half(2 * chain, j).mean - marginals.in_chain(chain, j).mean;
    const double variance = marginals.in_chain(chain, j).variance;
    drifts.push_back(variance > 0 ? gap * gap / variance : 1);
  }
  return quantile_of(drifts, 0.5) < 0.1;
}

// Of the log of a chain's standard deviation.
double spread_error(const ChainSample& sample, const Marginals& marginals, std::size_t chain,
                    std::size_t j) {
  const DrawBatch& draws = sample[chain].draws;
  const double time =
      square_correlation_time(draws, marginals.parameters.size(), j, marginals.in_chain(chain, j));
  // Where a few outliers make up the variance, it tells nothing of the chain.
  const double share = time / static_cast<double>(draws.count);
  return share > 0.1 ? 1e9 : std::sqrt(share / 2);
}

}  // namespace

std::optional<Disagreement> find_disagreement(const ChainSample& sample,
                                              const Marginals& marginals) {
  Disagreement found;
  for (std::size_t j = 0; j < marginals.parameters.size() && sample.size() > 1; ++j) {
    if (const double ratio = std::sqrt(of_chains(marginals, j).ratio()); ratio > found.ratio) {
      found = {j, ratio};
    }
  }
  // Short stretches of healthy chains differ too.
  if (found.ratio * found.ratio <= 0.5 + (128 / static_cast<double>(shortest_window(sample)))) {
    return std::nullopt;
  }
  if (has_settled(marginals, found.parameter)) {
    found.modes = modes_of(marginals, 1.5);
  }
  for (std::vector<std::size_t>& mode : found.modes) {
    std::ranges::transform(mode, mode.begin(), [&](std::size_t k) { return sample[k].chain; });
    std::ranges::sort(mode);
  }
  std::ranges::sort(found.modes, [](const auto& a, const auto& b) {
    return a.size() != b.size() ? a.size() > b.size() : a < b;
  });
  found.modes.resize(found.modes.size() > 1 ? found.modes.size() : 0);
  return found;
}

std::optional<OddChain> find_odd_chain(const ChainSample& sample, const Marginals& marginals) {
  const std::size_t d = marginals.parameters.size();
  const double limit = chance_limit(static_cast<double>(d * sample.size())) + 2.5;
  std::optional<OddChain> odd;
  if (shortest_window(sample) < least_inspected_length) {
    return odd;
  }
  double surest = limit;
  std::vector<std::size_t> order(sample.size());
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t j = 0; j < d && sample.size() > 1; ++j) {
    const auto variance = [&](std::size_t chain) { return marginals.in_chain(chain, j).variance; };
    std::ranges::sort(order, {}, variance);
    // The narrowest and the widest, each against the middle one of the others.
    for (const auto& [chain, usual] : {std::pair(order.front(), order[order.size() / 2]),
                                       std::pair(order.back(), order[(order.size() - 1) / 2])}) {
      const double ratio = std::sqrt(variance(chain) / variance(usual));
      if (variance(order.front()) == 0 || std::abs(std::log(ratio)) < std::log(1.5)) {
        continue;
      }
      const double errors =
          std::abs(std::log(ratio)) / std::hypot(spread_error(sample, marginals, chain, j),
                                                 spread_error(sample, marginals, usual, j));
      if (errors > surest) {
        surest = errors;
        odd = {sample[chain].chain, j, ratio};
      }
    }
  }
  return odd;
}

}  // namespace ksdmon::core
