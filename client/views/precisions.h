// The way to the targets of `target_mcse`. Python and the live page show it as these do.
#pragma once

#include <ksdmon/report.h>

#include <cstddef>
#include <string>
#include <vector>

namespace ksdmon {

// The share of the draws that the target needs, since an error falls as the root of their number.
// From 0, while there is no error, to 1.
double way_to(const TargetPrecision& precision);

// The `most` that are furthest from their targets, in their own order.
std::vector<TargetPrecision> furthest_of(const std::vector<TargetPrecision>& precisions,
                                         std::size_t most);

// The estimate, its standard error and the target.
std::vector<std::string> precision_figures(const TargetPrecision& precision);

std::string targets_met(const std::vector<TargetPrecision>& precisions);  // 1 of 3 targets met

}  // namespace ksdmon
