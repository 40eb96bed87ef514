// Each parameter's raw draws, summed up in one pass for the checks that need no frame.
#pragma once

#include <cstddef>
#include <limits>
#include <vector>

#include "core/draws/chain_sample.h"

namespace ksdmon::core {

// Over all chains, without weights.
struct Marginal {
  double mean = 0;
  double variance = 0;
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -std::numeric_limits<double>::infinity();
  double score_mean = 0;
  double score_variance = 0;
  double push = 0;  // -Cov(x, s), which is 1 under the target.
  // How many draws tell as much as one independent draw, from the correlation at lag 1.
  double correlation_time = 1;
  double least_step = std::numeric_limits<double>::infinity();  // But for steps of 0.
};

struct MeanAndVariance {
  double mean = 0;
  double variance = 0;
};

struct Marginals {
  // Of a parameter in a whole chain, which is an index into the sample.
  [[nodiscard]] MeanAndVariance in_chain(std::size_t chain, std::size_t j) const {
    const MeanAndVariance& a = in_half(2 * chain, j);
    const MeanAndVariance& b = in_half((2 * chain) + 1, j);
    const double gap = (a.mean - b.mean) / 2;
    return {b.mean + gap, ((a.variance + b.variance) / 2) + (gap * gap)};
  }
  [[nodiscard]] const MeanAndVariance& in_half(std::size_t half, std::size_t j) const {
    return halves[(half * parameters.size()) + j];
  }

  std::vector<Marginal> parameters;
  std::vector<MeanAndVariance> halves;  // Of each chain's two halves, by half and parameter.
  std::size_t chains = 0;
  std::size_t draws = 0;
};

Marginals marginals_of(const ChainSample& sample, std::size_t dimension);

}  // namespace ksdmon::core
