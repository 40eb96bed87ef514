// Stan's diagnostic files hold unconstrained values. Those on the model's own scale are in its
// output files, which this finds. Safe to call from any thread.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace ksdmon::readers {

// The parameters, transformed parameters and generated quantities of one chain.
struct StanOutput {
  std::string file;
  std::vector<std::string> names;
  std::vector<double>
      values;  // Draw after draw, without warm-up. It may end before the other file.
};

// The file in the same folder, or the one that the comments name, whose rows are of the same draws.
// Unset if there is none that can be read.
std::optional<StanOutput> find_stan_output(const std::string& diagnostic_file,
                                           const std::vector<std::string>& ignored_columns);

}  // namespace ksdmon::readers
