#pragma once

#include <cstddef>
#include <vector>

namespace ksdmon::core {

// Each series has a positive measure of misfit for each stage of a run, in order of time. Returns
// how many stages to drop: none unless the first one is surely worse than the latest half, and
// never more than half. A stray excursion later on is no reason to drop what came before it.
std::size_t burn_in_stages(const std::vector<std::vector<double>>& misfits);

}  // namespace ksdmon::core
