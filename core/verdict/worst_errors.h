// The figures of a report's table. Each is a true size, or is left out.
#pragma once

#include <cstddef>
#include <vector>

#include "core/verdict/evidence.h"

namespace ksdmon::core {

struct SizedError {
  Aspect aspect = Aspect::mean;
  Subject subject;
  Subject other;
  Estimate size;
  double tolerance = 0;
};

// The cause first, if it has a size, and then those nearest to their tolerance, or furthest beyond.
std::vector<SizedError> worst_errors(Evidence& evidence, std::size_t most);

}  // namespace ksdmon::core
