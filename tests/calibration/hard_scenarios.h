// Rows on which means and variances alone give the wrong verdict, or the wrong cause.
#pragma once

#include <vector>

#include "tests/calibration/scenarios.h"

namespace ksdmon::calibration {

std::vector<Scenario> subtle_rows();
std::vector<Scenario> awkward_rows();
std::vector<Scenario> wide_rows();
std::vector<Scenario> model_rows();

}  // namespace ksdmon::calibration
