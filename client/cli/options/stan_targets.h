// Stan's diagnostic files have unconstrained values under the model's names, and `--target-mcse`
// means the model's own scale.
#pragma once

#include "client/cli/options/input.h"

namespace ksdmon::cli {

inline constexpr const char* unconstrained_targets_note =
    "--target-mcse is about Stan's unconstrained values here, so for a positive sigma about "
    "log(sigma). The model's own scale needs finished output files beside the diagnostic ones";

// Makes quantities of the variables that the targets name, from the output files beside the
// diagnostic ones. Says so if there are none.
void add_stan_targets(const InputOptions& options, RunSpec& spec, std::vector<DrawBatch>& chains);

}  // namespace ksdmon::cli
