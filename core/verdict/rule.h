// Goes through the table of checks to a verdict.
#pragma once

#include <ksdmon/report.h>

#include <string_view>
#include <vector>

#include "core/verdict/checks.h"

namespace ksdmon::core {

struct Found {
  const Check* check;
  Finding finding;
};

struct Decision {
  Verdict verdict = Verdict::running;
  std::vector<Found> reasons;  // The cause first. None for `converged`.
  std::vector<Found> warnings;
};

// The checks of the raw draws only ever withhold a verdict. So a look that is not shown may first
// be taken without them.
Decision decide(Evidence& evidence, bool inspects_draws);

// What those checks find, with no look.
std::vector<Found> inspect(const Inspection& run);

// Of the warnings that the table can give.
std::vector<std::string_view> check_warning_codes();

}  // namespace ksdmon::core
