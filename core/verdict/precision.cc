#include "core/verdict/precision.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

namespace ksdmon::core {
namespace {

using Standing = Misfit::Standing;
namespace tolerance = threshold::per_root_ess;

// Rough scores and correlations make the average variance as noisy as one of fewer parameters. That
// of a single parameter is held no tighter than that of two.
double loosening_of(const Moments& moments) {
  constexpr double by_chance = 1.25;  // In a ratio of standard errors.
  const auto d = static_cast<double>(moments.parameters.size());
  double roughness = 0;
  double square_errors = 1e-300;
  for (const ParameterMoments& of : moments.parameters) {
    roughness += 1 / std::max(of.linearity * of.linearity, 0.1) / d;
    square_errors += std::pow(of.variance_identity.error / d, 2);
  }
  const double of_correlations =
      moments.pooled_variance.error / std::sqrt(square_errors) / by_chance;
  return std::clamp(roughness * std::max(of_correlations, 1.0), d == 1 ? std::numbers::sqrt2 : 1,
                    threshold::most_loosening);
}

}  // namespace

double resolution_of(const Moments& moments) {
  double largest = 0;
  for (const ParameterMoments& of : moments.parameters) {
    const Estimate& mean = of.mean_identity;
    largest = std::max(largest,
                       of.deviation * (std::abs(mean.value) + (threshold::ruled_out * mean.error)));
  }
  return std::min(largest, 1e9);
}

std::optional<Finding> least_precise(Evidence& evidence) {
  using Why = found::Imprecise::Why;
  const Moments& moments = evidence.moments();
  const std::vector<Misfit>& misfits = evidence.moment_misfits();
  std::optional<Finding> least;
  double worst = 1;
  // A plain error is a misfit's to report.
  const auto weigh = [&](const Misfit& misfit, double errors, double bound, found::Imprecise what) {
    const double reach = errors * misfit.estimate.error / (bound * evidence.unit());
    const double shortfall = reach + (std::abs(misfit.estimate.value) / (bound * evidence.unit()));
    const bool is_plain = misfit.standing != Standing::passes && (reach < 1 || misfit.excess() > 3);
    if (shortfall > worst && !is_plain) {
      worst = shortfall;
      least = Finding{std::move(what), shortfall * shortfall};
    }
  };
  for (std::size_t j = 0; j < moments.parameters.size(); ++j) {
    const ParameterMoments& of = moments.parameters[j];
    const Why otherwise = of.variance_noise > 1.5 ? Why::outliers : Why::few_draws;
    const Why why = of.linearity < threshold::true_kind_linearity ? Why::rough_scores : otherwise;
    weigh(misfits[2 * j], threshold::ruled_out, tolerance::resolved_mean / of.deviation,
          {Aspect::mean, {j}, why});
    weigh(misfits[(2 * j) + 1], threshold::ruled_out, tolerance::resolved_variance,
          {Aspect::variance, {j}, why});
    if (misfits[2 * j].standing == Standing::passes &&
        misfits[(2 * j) + 1].standing == Standing::passes) {
      weigh({.estimate = {0, of.square_error}}, 1, tolerance::square_error,
            {Aspect::variance, {j}, Why::outliers});
    }
  }
  if (!least) {
    weigh(misfits.back(), evidence.strictness().average_ruled_out,
          tolerance::resolved_average_variance * loosening_of(moments), {Aspect::variance});
  }
  return least;
}

}  // namespace ksdmon::core
