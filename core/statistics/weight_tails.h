#pragma once

#include "core/draws/chain_sample.h"

namespace ksdmon::core {

// Hill's estimate of the weights' tail index, from the largest 3 sqrt(n). From 1/2 on their
// variance is infinite.
double weight_tail_index(const ChainSample& sample);

}  // namespace ksdmon::core
