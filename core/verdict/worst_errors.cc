#include "core/verdict/worst_errors.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>

namespace ksdmon::core {
namespace {

bool is_gaussian(Evidence& evidence, const Subject& subject) {
  return subject.parameter && evidence.moments().parameters[*subject.parameter].linearity >
                                  threshold::true_size_linearity;
}

// Where the target is Gaussian, the draws' own shape is their error.
std::optional<SizedError> sized_witness(Evidence& evidence, const Misfit& misfit) {
  if (!is_gaussian(evidence, misfit.subject)) {
    return std::nullopt;
  }
  const std::size_t j = *misfit.subject.parameter;
  Estimate size;
  if (misfit.aspect == Aspect::skew || misfit.aspect == Aspect::peak) {
    const GaussianShape shape = evidence.framed().shape(j);
    size = misfit.aspect == Aspect::skew ? shape.skewness : shape.kurtosis;
  } else if (misfit.aspect == Aspect::correlation && is_gaussian(evidence, misfit.other) &&
             evidence.frame.undoes_correlations() && !evidence.spec.settings.has_noisy_scores()) {
    size = evidence.framed().correlation(j, *misfit.other.parameter);
    size.value -=
        evidence.frame.correlations()[(j * evidence.spec.dimension) + *misfit.other.parameter];
  }
  if (!(size.value * misfit.sign > 0)) {
    return std::nullopt;
  }
  return SizedError{misfit.aspect, misfit.subject, misfit.other, size,
                    std::abs(size.value) * misfit.tolerance / misfit.estimate.value};
}

// Off a Gaussian target, an identity is a fair figure only once the search has found no fault.
std::optional<SizedError> sized_moment(Evidence& evidence, const Misfit& misfit, bool all_pass) {
  if (!misfit.size && !all_pass) {
    return std::nullopt;
  }
  const ParameterMoments& of = evidence.moments().parameters[*misfit.subject.parameter];
  const bool is_mean = misfit.aspect == Aspect::mean;
  const double unit = is_mean ? of.deviation : 1;
  const double value = is_mean ? of.mean_identity.value : std::max(of.variance_excess, -1.0);
  const double error = is_mean ? of.mean_identity.error : of.variance_identity.error;
  const double by_chance = chance_limit(static_cast<double>(2 * evidence.spec.dimension)) +
                           evidence.strictness().moment_margin;
  const double allowed =
      (is_mean ? threshold::per_root_ess::mean : threshold::per_root_ess::variance);
  return SizedError{misfit.aspect,
                    misfit.subject,
                    {},
                    {misfit.size.value_or(unit * value), unit * error},
                    unit * std::max(allowed * evidence.unit(), by_chance * error)};
}

}  // namespace

std::vector<SizedError> worst_errors(Evidence& evidence, std::size_t most) {
  std::vector<SizedError> worst;
  const auto add = [&](const std::optional<SizedError>& error) {
    const auto is_same = [&](const SizedError& other) {
      return other.aspect == error->aspect &&
             std::minmax(other.subject.parameter, other.other.parameter) ==
                 std::minmax(error->subject.parameter, error->other.parameter);
    };
    if (error && worst.size() < most && std::ranges::none_of(worst, is_same)) {
      worst.push_back(*error);
    }
  };
  const std::vector<Misfit> none;
  const std::vector<Misfit>& failing = evidence.has_searched() ? evidence.misfits() : none;
  for (std::size_t k = 0; k < std::min(failing.size(), 4 * most); ++k) {
    if (failing[k].telling != Misfit::Telling::vaguely) {
      add(failing[k].is_moment ? sized_moment(evidence, failing[k], false)
                               : sized_witness(evidence, failing[k]));
    }
  }
  const std::vector<Misfit>& moments = evidence.moment_misfits();
  const bool all_pass = evidence.has_searched() && failing.empty();
  std::vector<SizedError> rest;
  for (std::size_t k = 0; k + 1 < moments.size(); ++k) {
    if (const std::optional<SizedError> error = sized_moment(evidence, moments[k], all_pass)) {
      rest.push_back(*error);
    }
  }
  std::ranges::sort(rest, std::greater<>(), [](const SizedError& error) {
    return std::abs(error.size.value) / error.tolerance;
  });
  std::ranges::for_each(rest, add);
  return worst;
}

}  // namespace ksdmon::core
