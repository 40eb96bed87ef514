// What `summary` shares with `eval --html`.
#pragma once

#include <ksdmon/remedies.h>

#include "client/cli/options/remedy_input.h"

namespace ksdmon::cli {

struct SummaryFlags : RemedyFlags {
  TableOptions table;
  bool unconstrained = false;
};

// On the model's own scale where Stan's output files give that. It cuts chains that they lack the
// end of.
PosteriorSummary summary_of_input(const SummaryFlags& flags, RemedyInput& input);

}  // namespace ksdmon::cli
