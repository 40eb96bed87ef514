#pragma once

#include <ksdmon/remedies.h>

#include <vector>

#include "core/remedies/kept_run.h"

namespace ksdmon::core {

// The KSD is blind to the weights of modes. So each run's shares are held against the masses from
// the run that knows most, and the squared error counts as it would for an indicator with the size
// of one draw's noise. The comparison's runs are still in the order of `runs`.
void count_wrong_shares(const std::vector<KeptRun>& runs, Comparison& comparison);

}  // namespace ksdmon::core
