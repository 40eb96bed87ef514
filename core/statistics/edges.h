#pragma once

#include <cstddef>
#include <vector>

#include "core/draws/chain_sample.h"
#include "core/statistics/marginals.h"

namespace ksdmon::core {

// The parameters whose draws pile up against a bound that their scores do not explain.
std::vector<std::size_t> bounded_parameters(const ChainSample& sample, const Marginals& marginals);

}  // namespace ksdmon::core
