#pragma once

#include <cstddef>

#include "core/draws/chain_sample.h"

namespace ksdmon::core {

// Under the target, <x - mean x, s - mean s> has mean -d, and it is negative at every draw of a
// log-concave one, mixed or not.
bool scores_point_outward(const ChainSample& sample, std::size_t dimension);

}  // namespace ksdmon::core
