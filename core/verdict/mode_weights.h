// The checks that need log densities: the weights of modes, and the scores themselves.
#pragma once

#include <optional>

#include "core/verdict/evidence.h"

namespace ksdmon::core {

// Unless the draws have one mode, or each mode's share of them is shown to be its mass.
std::optional<Finding> unshown_weights(Evidence& evidence);

// The gaps between modes make the identities noisy. Where the masses are known and the means and
// variances are shown to be right within the modes, this is the run's resolution instead.
std::optional<double> resolution_by_modes(Evidence& evidence);

// If an identity fails by just as much as the scores differ from the log densities' gradient.
std::optional<Finding> scores_at_fault(Evidence& evidence);

// If they differ, though the draws follow the scores.
std::optional<Finding> other_density(Evidence& evidence);

}  // namespace ksdmon::core
