// Draws that no working sampler sends. Each function returns the chains or parameters at fault.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/draws/chain_sample.h"
#include "core/statistics/marginals.h"

namespace ksdmon::core {

using Indices = std::vector<std::size_t>;

// Chains never start at quite the same moment, so none is missing until another has `lead` draws.
Indices missing_chains(const std::vector<std::uint64_t>& lengths, std::uint64_t lead);

// They have not moved in the latest half of their draws, which are at least `least_draws`.
Indices stuck_chains(const ChainSample& sample, std::uint64_t least_draws);

struct CopiedChain {
  std::size_t copy = 0;
  std::size_t original = 0;
};
std::vector<CopiedChain> copied_chains(const ChainSample& sample);

// While other parameters move.
Indices constant_parameters(const ChainSample& sample, const Marginals& marginals);

// Their values lie on a grid that is coarse beside the distance over which the scores change.
Indices rounded_parameters(const ChainSample& sample, const Marginals& marginals);

Indices unscored_parameters(const Marginals& marginals);

}  // namespace ksdmon::core
