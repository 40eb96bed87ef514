// Which of the failing identities is the cause of the others, and which sizes are true.
#pragma once

#include <ksdmon/report.h>

#include <optional>
#include <string>
#include <vector>

#include "core/verdict/evidence.h"

namespace ksdmon::core {

bool is_of_one_parameter(const Identity& identity);

// Empty if only the KSD shows the bias.
std::optional<Identity> cause_of_bias(Evidence& evidence);

// In plain words: "the variance of tau is about 40% too large".
std::string describe(Evidence& evidence, const Identity& identity);

// The few errors that are furthest from their tolerance: the cause first, if there is one, and one
// of the slowest parameter among them.
std::vector<ParameterError> worst_errors(Evidence& evidence, const std::optional<Identity>& cause);

}  // namespace ksdmon::core
