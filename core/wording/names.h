// Findings become sentences in this folder alone, for terminal, page and Python alike. Settings
// stand in backticks, and each view spells them in its reader's terms.
#pragma once

#include <ksdmon/settings.h>

#include <cstddef>
#include <string>
#include <vector>

#include "core/statistics/subject.h"

namespace ksdmon::core::say {

// "a", "a and b", "a, b, c and 9 more".
std::string listing(const std::vector<std::string>& items);

std::string names(const RunSpec& spec, const std::vector<std::size_t>& parameters);

// "chain 1", "chains 1 and 2".
std::string chains(const std::vector<std::size_t>& indices);

std::string all_parameters(const RunSpec& spec);

// From each parameter's signed share, a unit vector: "the sum of all 30 parameters".
std::string combination(const RunSpec& spec, const std::vector<double>& loadings);

std::string subject(const RunSpec& spec, const Subject& which);

}  // namespace ksdmon::core::say
