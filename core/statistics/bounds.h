// Plain bounds, which raw draws show before they have mixed. edges.h finds fainter ones.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/draws/chain_sample.h"
#include "core/statistics/marginals.h"

namespace ksdmon::core {

struct ScoredValue {
  double x;
  double score;
  double weight = 1;
};

enum class Rise : std::uint8_t { none, wall, pole };

// How the score grows toward the lowest of these sorted draws. At a bound where the density falls
// like a small power it has a pole, and grows ever faster. At a smooth wall it grows by equal
// factors.
Rise rise_of(std::span<const ScoredValue> lowest);

// The parameters whose draws pile up against a bound that their scores do not explain.
std::vector<std::size_t> bounded_parameters(const ChainSample& sample, const Marginals& marginals);

}  // namespace ksdmon::core
