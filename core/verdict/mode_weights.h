// The checks that need log densities: the weights of modes, and the scores themselves.
#pragma once

#include <optional>

#include "core/verdict/evidence.h"

namespace ksdmon::core {

// Unless the draws have one mode, or each mode's share of them is shown to be its mass.
std::optional<Finding> unshown_weights(Evidence& evidence);

// If an identity fails by just as much as the scores differ from the log densities' gradient.
std::optional<Finding> scores_at_fault(Evidence& evidence);

// If they differ, though the draws follow the scores.
std::optional<Finding> other_density(Evidence& evidence);

}  // namespace ksdmon::core
