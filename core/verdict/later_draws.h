#pragma once

#include <ksdmon/report.h>

#include "core/checks/checks.h"
#include "core/tally/tally.h"

namespace ksdmon::core {

// A verdict is final, but draws that come after `converged` may belie it.
Finding find_later_misfit(const Tally& tally, const Report& report);

}  // namespace ksdmon::core
