#pragma once

#include <ksdmon/remedies.h>

#include <cstddef>

#include "core/remedies/control_variates.h"

namespace ksdmon::core {

// Gives a row that has its quantiles the means and standard deviations, with their errors. Each is
// corrected by as many of the first `usable` controls as lower its error on the draws that they
// were not fitted to. `variance_factor` makes the raw variance unbiased.
void add_moments(const TermSums& terms, std::size_t quantity, const CellLayout& layout,
                 std::size_t usable, double variance_factor, SummaryRow& row);

}  // namespace ksdmon::core
