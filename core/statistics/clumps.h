// Relatives that are not copies, such as moved particles or the shuffled draws of a slow chain, lie
// in clumps. Clumps fail the identities of short waves, which a smooth fault leaves alone.
#pragma once

#include "core/statistics/split_sample.h"

namespace ksdmon::core {

// By what factor those identities scatter more than their errors say. 1 unless they surely do.
double scatter_of_clumps(const SplitSample& sample);

}  // namespace ksdmon::core
