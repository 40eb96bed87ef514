// Means of autocorrelated, weighted draws, with their standard errors.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/stein/grouping.h"

namespace ksdmon::core {

struct Estimate {
  double value = 0;
  double error = 0;  // The standard error, erring on the large side.
};

struct BatchMean : Estimate {
  double likely_error = 0;  // Without that margin, for effective sample sizes.
};

// Sums of `width` quantities over short cells of draws. Cell c is of the group of chains
// c % groups, and the next in time is c + groups.
struct Cells {
  std::size_t groups = 1;
  std::size_t width = 0;
  std::vector<double> weights;
  std::vector<const double*> sums;  // Null where a cell is empty.
};

// Gathers the cells of each group into equal batches, at least 16 in all.
Grouping batches_of(std::size_t groups, std::size_t cells);

// Batches see slow drifts but give noisy errors. Cells with their correlation at lag 1 give steady
// ones. The error is the larger.
std::vector<BatchMean> batch_means(const Cells& cells);

// How many independent draws of this variance would give that error.
double effective_size(double variance, const BatchMean& mean);

// The standard errors beyond which the largest of so many estimates is hardly chance.
double chance_limit(double tests);

}  // namespace ksdmon::core
