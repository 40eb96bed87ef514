// A mean and its standard error, from weighted sums over the cells of a CellLayout.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <numeric>
#include <string>
#include <vector>

#include "core/remedies/control_variates.h"
#include "core/statistics/batch_means.h"

namespace ksdmon::core {

inline BatchMean mean_of_cells(const std::vector<double>& sums, const std::vector<double>& weights,
                               const CellLayout& layout) {
  Cells cells{.groups = layout.groups, .width = 1, .weights = weights};
  for (const double& sum : sums) {
    cells.sums.push_back(&sum);
  }
  return batch_means(cells).front();
}

// A mean of skewed terms is small, and so is its error, until their rare large values have come.
// So two standard errors on either side hold the truth too seldom, unless they are widened by this
// factor. A chain that lingers in the tails also reaches them seldom, which calls for more. The
// constants are from trials on bananas, and on targets with exponential and with polynomial tails.
inline double widening(const std::vector<double>& sums, const std::vector<double>& weights,
                       double lingering) {
  const double mean = std::accumulate(sums.begin(), sums.end(), 0.0);
  double squares = 0;
  double cubes = 0;
  for (std::size_t cell = 0; cell < sums.size(); ++cell) {
    const double deviation = sums[cell] - (weights[cell] * mean);
    squares += deviation * deviation;
    cubes += deviation * deviation * deviation;
  }
  const double skew = std::abs(cubes) / (squares * std::sqrt(squares));
  const double excess = (skew * (1 + (0.4 * lingering))) - 0.07;
  return std::isfinite(skew) ? std::clamp(1 + (4.5 * excess), 1.0,
                                          1.7 + (0.4 * lingering))
                             : 1;
}

}  // namespace ksdmon::core
