#pragma once

#include <ksdmon/remedies.h>

#include <cstddef>

#include "core/remedies/control_variates.h"

namespace ksdmon::core {

// The means and standard deviations of one quantity, with their errors. Each is corrected by as
// many of the first `usable` controls as lower its error on the draws that they were not fitted to.
// `variance_factor` makes the raw variance unbiased.
SummaryRow corrected_moments(const TermSums& terms, std::size_t quantity, const CellLayout& layout,
                             std::size_t usable, double variance_factor);

}  // namespace ksdmon::core
