#pragma once

#include <ksdmon/report.h>

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "tests/calibration/scenarios.h"

namespace ksdmon::calibration {

struct TrialResult {
  Report outcome;
  std::set<std::string> warnings;  // The codes seen at any time.
  // Over all chains, where each rule stopped. The usual rule: rank-normalised and folded R-hat
  // < 1.01, bulk and tail ESS > 400.
  std::optional<std::uint64_t> draws;
  std::optional<std::uint64_t> usual_draws;
  std::string late_because;  // Our reason, at the last look within 1.5 times those draws.
  // Of the kept draws at our stop, in the worst parameter.
  std::optional<double> mean_error;      // In standard deviations.
  std::optional<double> variance_error;  // Relative.
};

// Whether the report has the scenario's warning, or else one of its causes.
bool has_right_cause(const Scenario& scenario, const Report& report);

// Runs the sampler against a core::Monitor, look by look, until both rules have stopped it.
TrialResult run_trial(const Scenario& scenario, Shape shape, std::uint64_t seed, bool usual_rule);

}  // namespace ksdmon::calibration
