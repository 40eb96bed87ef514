#pragma once

#include <ksdmon/report.h>

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "tests/calibration/scenarios.h"

namespace ksdmon::calibration {

struct TrialResult {
  Outcome outcome;
  std::set<std::string> warnings;  // The codes seen at any time.
  // Over all chains, where each rule stopped. The usual rule: split R-hat < 1.01, bulk ESS > 400.
  std::optional<std::uint64_t> draws;
  std::optional<std::uint64_t> usual_draws;
  // Of the kept draws at our stop, in the worst parameter.
  double mean_error = 0;      // In standard deviations.
  double variance_error = 0;  // Relative.
};

// Runs the sampler against a core::Monitor, look by look, until both rules have stopped it.
TrialResult run_trial(const Scenario& scenario, Shape shape, std::uint64_t seed, bool usual_rule);

}  // namespace ksdmon::calibration
