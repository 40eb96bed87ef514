#include "core/statistics/moments.h"

#include <algorithm>
#include <cmath>

namespace ksdmon::core {
namespace {

double variance_from(const Estimate& first, const Estimate& second) {
  return std::max(second.value - (first.value * first.value), 0.0);
}

ParameterMoments parameter_moments(const BatchMean* of) {
  const BatchMean& t = of[Moment::t];
  const BatchMean& ut = of[Moment::ut];
  const BatchMean& u = of[Moment::u];
  const BatchMean& square = of[Moment::u_squared];
  const double u_variance = variance_from(u, square);
  const double t_variance = variance_from(t, of[Moment::t_squared]);
  const double covariance = ut.value - (u.value * t.value);
  // Draws that are too wide raise the variances of u and t and their covariance alike.
  const double width = std::max(covariance, 1.0);
  // Off a Gaussian the frame's scale is below the target's. Outliers raise u's variance alone.
  const double usual_variance = std::min(u_variance, std::max(t_variance, 3.0));
  const bool varies = u_variance > 0 && t_variance > 0 && covariance > 0;
  return {
      .mean_identity = t,
      .variance_identity = {ut.value - 1, ut.error},
      .variance_excess = covariance - 1,
      .mean_noise = std::sqrt(t_variance / width),
      .variance_noise =
          std::sqrt(variance_from(ut, of[Moment::ut_squared]) / 2) / std::max(ut.value, 1.0),
      .linearity = varies ? covariance / u_variance * covariance / t_variance : 0,
      .square_error = square.likely_error / std::max(usual_variance / width, 1.0),
      .mixing_ess = std::min(effective_size(u_variance, u),
                             effective_size(variance_from(square, of[Moment::u_fourth]), square))};
}

// Of the parameters first ... end - 1.
Cells parameters_of(const Cells& cells, std::size_t first, std::size_t end) {
  Cells part = cells;
  part.width = (end - first) * Moment::count;
  for (const double*& sums : part.sums) {
    sums = sums != nullptr ? sums + (first * Moment::count) : nullptr;
  }
  return part;
}

}  // namespace

Moments moments_of(const Cells& cells) {
  constexpr std::size_t at_once = 36;  // Parameters whose cells the cache holds.
  const std::size_t d = cells.width / Moment::count;
  Moments moments;
  moments.parameters.reserve(d);
  std::vector<double> averages(cells.sums.size());  // Of ut, over the parameters.
  for (std::size_t first = 0; first < d; first += at_once) {
    const Cells part = parameters_of(cells, first, std::min(d, first + at_once));
    const std::vector<BatchMean> means = batch_means(part);
    for (std::size_t at = 0; at < part.width; at += Moment::count) {
      moments.parameters.push_back(parameter_moments(&means[at]));
      for (std::size_t cell = 0; cell < averages.size(); ++cell) {
        averages[cell] += part.sums[cell] != nullptr ? part.sums[cell][at + Moment::ut] : 0;
      }
    }
  }
  Cells pooled{.groups = cells.groups, .width = 1, .weights = cells.weights};
  for (double& average : averages) {
    average /= static_cast<double>(d);
    pooled.sums.push_back(&average);
  }
  const Estimate mean = batch_means(pooled).front();
  moments.pooled_variance = {mean.value - 1, mean.error};
  return moments;
}

}  // namespace ksdmon::core
