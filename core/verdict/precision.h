// Whether the checks could have seen a fault.
#pragma once

#include <optional>

#include "core/verdict/evidence.h"

namespace ksdmon::core {

// The largest error of a mean, in standard deviations, that the draws do not rule out.
double resolution_of(const Moments& moments);

// The moment that is furthest from being shown to be right, for want of precision.
std::optional<Finding> least_precise(Evidence& evidence);

}  // namespace ksdmon::core
