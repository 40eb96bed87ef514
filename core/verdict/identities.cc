#include "core/verdict/identities.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>

namespace ksdmon::core {
namespace {

// Scores of the wrong sign imply a variance below 0.
double error_of(const Look& look, const Identity& identity) {
  return identity.kind == Identity::Kind::variance
             ? std::max(look.parameters[identity.parameter].variance_excess, -1.0)
             : identity.estimate.value;
}

std::string variance_fault(double excess) {
  if (excess >= 1.5) {
    return fmt::format("about {:.2g} times too large", excess + 1);
  }
  if (excess <= -0.95) {
    return "far too small";
  }
  // No more digits than the estimate has.
  const double step = std::abs(excess) < 0.2 ? 1 : 5;
  return fmt::format("about {:.0f}% too {}", step * std::round(100 * std::abs(excess) / step),
                     excess > 0 ? "large" : "small");
}

std::string mean_fault(const std::string& name, double error) {
  return fmt::format("the mean of {} is about {:.2g} standard deviations too {}", name,
                     std::abs(error), error > 0 ? "high" : "low");
}

std::string describe_parameter(const RunSpec& spec, const Look& look, const Identity& identity) {
  const std::string name = parameter_name(spec, identity.parameter);
  const ParameterLook& parameter = look.parameters[identity.parameter];
  // A wrong mean breaks the variance's identity too.
  if (identity.kind == Identity::Kind::mean ||
      std::abs(parameter.variance_excess) < std::abs(identity.estimate.value) / 3) {
    return mean_fault(name, parameter.mean_identity.value);
  }
  return fmt::format("the variance of {} is {}", name, variance_fault(parameter.variance_excess));
}

}  // namespace

std::vector<Identity> ranked_identities(const Look& look, double target_ess) {
  // Three standard errors of T independent Gaussian draws, and one for the average.
  std::vector<Identity> identities{
      {Identity::Kind::all_variances, 0, look.pooled_identity, std::sqrt(2 / target_ess)}};
  for (std::size_t j = 0; j < look.parameters.size(); ++j) {
    const ParameterLook& parameter = look.parameters[j];
    identities.push_back(
        {Identity::Kind::mean, j, parameter.mean_identity, std::sqrt(9 / target_ess)});
    identities.push_back(
        {Identity::Kind::variance, j, parameter.variance_identity, std::sqrt(18 / target_ess)});
  }
  std::sort(identities.begin(), identities.end(),
            [](const Identity& a, const Identity& b) { return a.excess() > b.excess(); });
  return identities;
}

std::vector<ParameterError> worst_parameters(const RunSpec& spec, const Look& look,
                                             const std::vector<Identity>& identities) {
  std::vector<Identity> ranked = identities;
  std::erase_if(ranked, [](const Identity& identity) {
    return identity.kind == Identity::Kind::all_variances;
  });
  // Errors beyond their tolerance by how sure they are, then the others by their share of it.
  std::ranges::sort(ranked, std::greater<>(), [&look](const Identity& identity) {
    const double beyond = std::abs(error_of(look, identity)) - identity.tolerance;
    return beyond / (beyond > 0 ? identity.estimate.error : identity.tolerance);
  });
  std::vector<ParameterError> worst;
  for (const Identity& identity :
       std::span(ranked).first(std::min<std::size_t>(ranked.size(), 5))) {
    worst.push_back({.parameter = parameter_name(spec, identity.parameter),
                     .moment = identity.kind == Identity::Kind::mean ? "mean" : "variance",
                     .error = error_of(look, identity),
                     .standard_error = identity.estimate.error,
                     .tolerance = identity.tolerance});
  }
  return worst;
}

std::string describe_worst(const RunSpec& spec, const Look& look,
                           const std::vector<Identity>& identities) {
  if (identities.front().kind != Identity::Kind::all_variances) {
    return describe_parameter(spec, look, identities.front());
  }
  double excess = 0;
  for (const ParameterLook& parameter : look.parameters) {
    excess += parameter.variance_excess / static_cast<double>(look.parameters.size());
  }
  if (std::abs(excess) < std::abs(look.pooled_identity.value) / 3) {
    return describe_parameter(spec, look, identities[1]);
  }
  // The parameter that pulls the average furthest.
  const auto worst =
      std::max_element(look.parameters.begin(), look.parameters.end(),
                       [excess](const ParameterLook& a, const ParameterLook& b) {
                         return a.variance_excess * excess < b.variance_excess * excess;
                       });
  const std::string example =
      fmt::format("the variance of {} is {}",
                  parameter_name(spec, static_cast<std::size_t>(worst - look.parameters.begin())),
                  variance_fault(worst->variance_excess));
  return look.parameters.size() == 1 ? example
                                     : fmt::format("{}, and the variances are {} on average",
                                                   example, variance_fault(excess));
}

}  // namespace ksdmon::core
