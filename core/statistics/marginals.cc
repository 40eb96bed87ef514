#include "core/statistics/marginals.h"

#include <algorithm>
#include <cmath>

namespace ksdmon::core {
namespace {

// Adds draws first ... end - 1 to the sums in `all`, and sets `half`. Sums are relative to the draw
// `origin`, so that a constant has a variance of exactly 0.
void add_half(const DrawBatch& draws, std::size_t first, std::size_t end, const DrawBatch& origin,
              std::vector<Marginal>& all, MeanAndVariance* half) {
  const std::size_t d = all.size();
  const double* start = &draws.positions[first * d];
  for (std::size_t i = first; i < end; ++i) {
    const double* x = &draws.positions[i * d];
    const double* before = i == 0 ? x : x - d;
    for (std::size_t j = 0; j < d; ++j) {
      Marginal& sums = all[j];
      const double position = x[j] - origin.positions[j];
      const double score = draws.scores[(i * d) + j] - origin.scores[j];
      const double step = std::abs(x[j] - before[j]);
      sums.mean += position;
      sums.variance += position * position;
      sums.lowest = std::min(sums.lowest, x[j]);
      sums.highest = std::max(sums.highest, x[j]);
      sums.score_mean += score;
      sums.score_variance += score * score;
      sums.push += position * score;
      sums.correlation_time += step * step;
      sums.least_step = step > 0 ? std::min(sums.least_step, step) : sums.least_step;
      half[j].mean += x[j] - start[j];
      half[j].variance += (x[j] - start[j]) * (x[j] - start[j]);
    }
  }
  const auto count = static_cast<double>(end - first);
  for (std::size_t j = 0; j < d; ++j) {
    const double mean = half[j].mean / count;
    half[j] = {start[j] + mean, std::max((half[j].variance / count) - (mean * mean), 0.0)};
  }
}

}  // namespace

MeanAndVariance Marginals::in_chain(std::size_t chain, std::size_t j) const {
  const MeanAndVariance& a = in_half(2 * chain, j);
  const MeanAndVariance& b = in_half((2 * chain) + 1, j);
  const double gap = (a.mean - b.mean) / 2;
  return {b.mean + gap, ((a.variance + b.variance) / 2) + (gap * gap)};
}

Marginals marginals_of(const ChainSample& sample, std::size_t dimension) {
  Marginals marginals{.parameters = std::vector<Marginal>(dimension, {.correlation_time = 0}),
                      .halves = std::vector<MeanAndVariance>(2 * sample.size() * dimension),
                      .chains = sample.size(),
                      .draws = draws_in(sample)};
  const DrawBatch& origin = sample.front().draws;
  for (std::size_t half = 0; half < 2 * sample.size(); ++half) {
    const DrawBatch& draws = sample[half / 2].draws;
    add_half(draws, draws.count * (half % 2) / 2, draws.count * ((half % 2) + 1) / 2, origin,
             marginals.parameters, &marginals.halves[half * dimension]);
  }
  const auto n = static_cast<double>(marginals.draws);
  for (std::size_t j = 0; j < dimension; ++j) {
    Marginal& of = marginals.parameters[j];
    const double mean = of.mean / n;
    const double score = of.score_mean / n;
    const double steps = of.correlation_time / n;
    of.mean = origin.positions[j] + mean;
    of.variance = std::max((of.variance / n) - (mean * mean), 0.0);
    of.score_mean = origin.scores[j] + score;
    of.score_variance = std::max((of.score_variance / n) - (score * score), 0.0);
    of.push = (mean * score) - (of.push / n);
    of.correlation_time = steps > 0 ? std::clamp((4 * of.variance / steps) - 1, 1.0, n) : n;
  }
  return marginals;
}

}  // namespace ksdmon::core
