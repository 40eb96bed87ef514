// Hill (1975), "A simple general approach to inference about the tail of a distribution". From an
// index of 1/2 on a variance is infinite, and from 1 on a mean.
#pragma once

#include <vector>

#include "core/draws/chain_sample.h"

namespace ksdmon::core {

// Of n positive values, from the largest `reach` sqrt(n), and at most from a fifth.
double tail_index(std::vector<double> values, double reach);

double weight_tail_index(const ChainSample& sample);

}  // namespace ksdmon::core
