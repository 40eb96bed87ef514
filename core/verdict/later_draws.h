#pragma once

#include <ksdmon/report.h>

#include "core/checks/checks.h"
#include "core/epoch/epoch_sums.h"

namespace ksdmon::core {

// A verdict is final, but draws that come after `converged` may belie it.
Finding find_later_misfit(const EpochSums& sums, const Report& report);

}  // namespace ksdmon::core
