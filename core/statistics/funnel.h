// In a funnel one parameter, a scale, sets the size of the others' scores.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "core/draws/chain_sample.h"
#include "core/statistics/marginals.h"

namespace ksdmon::core {

struct Funnel {
  std::size_t scale = 0;
  std::vector<std::size_t> governed;
  // The change in the log size of their scores, for one standard deviation of the scale.
  double slope = 0;
  double slowness = 0;         // The scale's correlation time over the typical parameter's.
  double effective_draws = 0;  // Of the scale, at best.
  double divergent_share = 0;
};

// The steepest one, however mild, that is more than chance.
std::optional<Funnel> steepest_funnel(const ChainSample& sample, const Marginals& marginals);

}  // namespace ksdmon::core
