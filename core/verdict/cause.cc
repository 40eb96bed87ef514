#include "core/verdict/cause.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <utility>

#include "core/verdict/criteria.h"
#include "core/wording/errors.h"

namespace ksdmon::core {
namespace {

// From this squared correlation of u and t on, a target is as good as Gaussian.
constexpr double linear = 0.98;

bool is_moment(const Identity& identity) {
  return identity.kind == Identity::Kind::mean || identity.kind == Identity::Kind::variance;
}

bool is_tail(const Identity& identity) {
  return identity.kind == Identity::Kind::lower_tail || identity.kind == Identity::Kind::upper_tail;
}

double mean_variance_excess(const Moments& moments) {
  double sum = 0;
  for (const ParameterMoments& parameter : moments.parameters) {
    sum += parameter.variance_excess;
  }
  return sum / static_cast<double>(moments.parameters.size());
}

double linearity_of(const Evidence& evidence, const Identity& identity) {
  const std::vector<ParameterMoments>& all = evidence.look.moments.parameters;
  return identity.subject == Identity::pooled
             ? std::ranges::min(all, {}, &ParameterMoments::linearity).linearity
             : all[identity.subject].linearity;
}

// The part of an identity's value that is its own. A wrong mean breaks the variance's identity too,
// and wrong variances that of every combination.
double own_error(Evidence& evidence, const Identity& identity) {
  const Moments& moments = evidence.look.moments;
  if (identity.kind == Identity::Kind::variance) {
    // Scores of the wrong sign imply a variance below 0.
    return std::max(identity.subject == Identity::pooled
                        ? mean_variance_excess(moments)
                        : moments.parameters[identity.subject].variance_excess,
                    -1.0);
  }
  if (identity.kind == Identity::Kind::combination_variance) {
    std::vector<double> errors(moments.parameters.size());
    std::ranges::transform(moments.parameters, errors.begin(), &ParameterMoments::variance_excess);
    return identity.estimate.value -
           variance_error_implied(evidence.suspects()[identity.subject], evidence.frame, errors);
  }
  return identity.estimate.value;
}

bool is_one_of_many(Evidence& evidence, double pair_error) {
  return std::ranges::any_of(evidence.combination_faults(), [&](const Identity& other) {
    return other.kind == Identity::Kind::covariances &&
           (other.estimate.value - (2 * other.estimate.error)) *
                   static_cast<double>(evidence.spec.dimension) >
               8 * pair_error * pair_error;
  });
}

bool is_due_to_one(Evidence& evidence, const Identity& average) {
  const double sum = average.estimate.value * static_cast<double>(evidence.spec.dimension);
  return std::ranges::any_of(evidence.shape_faults(), [&](const Identity& other) {
    return other.kind == average.kind && other.subject != Identity::pooled &&
           other.estimate.value / sum > 0.7;
  });
}

// The size of its own error that is beyond doubt, in units of one Gaussian draw's noise.
double weight_as_cause(Evidence& evidence, const Identity& identity) {
  const double own = std::abs(own_error(evidence, identity));
  if (own <= identity.allowance) {
    return 0;
  }
  const double size =
      own - ((identity.subject == Identity::pooled ? 0 : 1.5) * identity.estimate.error);
  switch (identity.kind) {
    case Identity::Kind::variance:
    case Identity::Kind::combination_variance:
      return size / std::numbers::sqrt2;
    case Identity::Kind::pair:
      // The plainer way to say the same, unless it is one of many.
      return is_one_of_many(evidence, own) ? 1e-5 : 1.3 * size;
    case Identity::Kind::combination_mean:
      return 1e-3;  // Only if no single mean shows it.
    case Identity::Kind::covariances:
      return 1e-4;
    case Identity::Kind::lower_tail:
    case Identity::Kind::upper_tail:
      return 1e-6;
    case Identity::Kind::skew:
    case Identity::Kind::peak:
      return identity.subject == Identity::pooled && is_due_to_one(evidence, identity) ? 0 : size;
    case Identity::Kind::mean:
      break;
  }
  return size;
}

// The identities give true sizes if the scores are linear in the draws, as on a Gaussian target.
// If they nearly are, a figure is a fair guide unless another fault spills into it: into a mean's,
// wrong correlations; into a variance's, also a wrong shape or mean.
bool is_fair_guide(Evidence& evidence, std::size_t parameter, Identity::Kind kind) {
  const ParameterMoments& of = evidence.look.moments.parameters[parameter];
  const bool is_mean = kind == Identity::Kind::mean;
  if (of.linearity > linear ||
      (of.linearity < (is_mean ? 0.75 : 0.85) && !evidence.spec.settings.noisy_scores)) {
    return of.linearity > linear;
  }
  const auto is_a_cause = [&](const Identity& other) {
    return weight_as_cause(evidence, other) > 0.01;
  };
  return std::ranges::none_of(evidence.combination_faults(), is_a_cause) &&
         (is_mean || (std::ranges::none_of(evidence.shape_faults(), is_a_cause) &&
                      std::abs(of.mean_identity.value) < 0.1 + (3 * of.mean_identity.error)));
}

// A fair guide is close only for a small error in a mean.
bool size_is_true(Evidence& evidence, std::size_t parameter, bool of_mean) {
  const ParameterMoments& of = evidence.look.moments.parameters[parameter];
  return of.linearity > linear ||
         (of_mean && std::abs(of.mean_identity.value) < 0.5 && evidence.is_examined() &&
          is_fair_guide(evidence, parameter, Identity::Kind::mean));
}

std::string describe_moment(Evidence& evidence, const Identity& identity) {
  const std::vector<ParameterMoments>& parameters = evidence.look.moments.parameters;
  const double error = own_error(evidence, identity);
  const bool is_pooled = identity.subject == Identity::pooled;
  const bool follows_mean = std::abs(error) < std::abs(identity.estimate.value) / 3;
  // Of an average, the parameter that pulls it furthest.
  const auto pull = [&](const ParameterMoments& of) {
    return follows_mean ? std::abs(of.mean_identity.value) : of.variance_excess * error;
  };
  const std::size_t j =
      is_pooled ? static_cast<std::size_t>(std::ranges::max_element(parameters, {}, pull) -
                                           parameters.begin())
                : identity.subject;
  const bool is_mean = identity.kind == Identity::Kind::mean || follows_mean;
  // Draws that are merely too narrow still have scores that follow them.
  if (!is_mean && parameters[j].variance_excess < -0.85 && parameters[j].linearity < 0.02 &&
      !evidence.spec.settings.noisy_scores) {
    return say::scores_do_not_follow(parameter_name(evidence.spec, j),
                                     parameters[j].variance_excess < -1.3);
  }
  const bool sized = size_is_true(evidence, j, is_mean);
  // Without correlations in the frame, the scores tell of each parameter given the others.
  const bool conditional = parameters.size() > 1 && !evidence.frame.undoes_correlations();
  const std::string name =
      parameter_name(evidence.spec, j) + (conditional ? say::given_the_others() : "");
  if (is_mean) {
    return say::wrong_mean(name, parameters[j].mean_identity.value, sized);
  }
  return is_pooled && parameters.size() > 1
             ? say::wrong_variances(name, parameters[j].variance_excess, error, sized)
             : say::wrong_variance(name, parameters[j].variance_excess, sized);
}

std::string subject_of(Evidence& evidence, const Identity& identity) {
  const RunSpec& spec = evidence.spec;
  if (identity.subject == Identity::pooled) {
    return say::all_parameters(spec);
  }
  if (is_of_one_parameter(identity)) {
    return parameter_name(spec, identity.subject);
  }
  return identity.kind == Identity::Kind::pair
             ? say::names(spec, {evidence.pair()->first, evidence.pair()->second})
             : say::combination(spec,
                                loadings_of(evidence.suspects()[identity.subject], evidence.frame));
}

ParameterError entry_for(Evidence& evidence, const Identity& identity) {
  return {.parameter = subject_of(evidence, identity),
          .moment = std::string(say::moment_of(identity.kind)),
          .error = is_moment(identity) ? own_error(evidence, identity) : identity.estimate.value,
          .standard_error = identity.estimate.error,
          .tolerance = identity.allowance};
}

Identities ranked_identities(Evidence& evidence, const std::optional<Identity>& cause) {
  const auto is_cause = [&](const Identity& identity) {
    return cause && identity.kind == cause->kind && identity.subject == cause->subject;
  };
  // A cause breaks other identities too, whose figures would mislead.
  Identities ranked = evidence.moments;
  std::erase_if(ranked, [&](const Identity& identity) {
    return identity.subject == Identity::pooled ||
           (cause && !is_cause(identity) &&
            (!is_moment(*cause) ||
             (cause->kind == Identity::Kind::mean && identity.kind != cause->kind)) &&
            !is_fair_guide(evidence, identity.subject, identity.kind));
  });
  for (const Identity& fault : evidence.known_faults()) {
    if (!is_moment(fault) && weight_as_cause(evidence, fault) > (cause ? 0.01 : 0)) {
      ranked.push_back(fault);
    }
  }
  if (cause && !is_moment(*cause) && std::ranges::none_of(ranked, is_cause)) {
    ranked.push_back(*cause);
  }
  // Errors beyond their tolerance by how sure they are, then the others by their share of it.
  std::ranges::sort(ranked, std::greater<>(), [&](const Identity& identity) {
    const double error =
        is_moment(identity) ? own_error(evidence, identity) : identity.estimate.value;
    const double beyond = std::abs(error) - identity.allowance;
    return std::pair(is_cause(identity),
                     beyond / (beyond > 0 ? identity.estimate.error : identity.allowance));
  });
  return ranked;
}

}  // namespace

bool is_of_one_parameter(const Identity& identity) {
  return identity.kind < Identity::Kind::pair && identity.subject != Identity::pooled;
}

std::optional<Identity> cause_of_bias(Evidence& evidence) {
  const Identities faults = evidence.known_faults();
  std::optional<Identity> cause;
  double heaviest = 0;
  for (const Identity& fault : faults) {
    // A fault that all parameters share is told as such, though chance makes one look worse. On a
    // target far from Gaussian, any fault breaks the moments' identities too.
    const double weight = weight_as_cause(evidence, fault) *
                          (fault.subject == Identity::pooled ? 1.6 : 1) *
                          (is_moment(fault) && linearity_of(evidence, fault) <= linear ? 0.5 : 1) *
                          (fault.excess() > 2 ? 1 : 1e-6);
    if (weight > heaviest) {
      heaviest = weight;
      cause = fault;
    }
  }
  return cause || faults.empty() ? cause : faults.front();
}

std::string describe(Evidence& evidence, const Identity& identity) {
  std::string words = is_moment(identity) ? describe_moment(evidence, identity)
                                          : say::wrong(identity, subject_of(evidence, identity));
  if (is_of_one_parameter(identity) && !is_tail(identity) &&
      identity.kind != Identity::Kind::peak) {
    const Identities faults = evidence.known_faults();
    const auto is_its_tail = [&](const Identity& other) {
      // Too little mass on one side moves the mean and the skew to the other.
      const bool explains =
          identity.kind == Identity::Kind::variance
              ? identity.estimate.value < 0
              : (other.kind == Identity::Kind::lower_tail) == (identity.estimate.value > 0);
      return is_tail(other) && other.subject == identity.subject && explains;
    };
    if (std::ranges::count_if(faults, is_its_tail) == 1) {
      words += say::and_tail(*std::ranges::find_if(faults, is_its_tail));
    }
  }
  return words;
}

std::vector<ParameterError> worst_errors(Evidence& evidence, const std::optional<Identity>& cause) {
  constexpr std::size_t most = 5;
  std::vector<ParameterError> worst;
  const std::size_t slowest = evidence.look.slowest;
  const double ess = evidence.look.moments.parameters[slowest].mixing_ess;
  const double needed = target_mixing_ess(evidence.spec.settings);
  bool has_slowest = ess < needed;
  if (has_slowest) {
    worst.push_back({parameter_name(evidence.spec, slowest), "mixing", ess, 0, needed});
  }

  for (const Identity& identity : ranked_identities(evidence, cause)) {
    const bool is_slowest = is_of_one_parameter(identity) && identity.subject == slowest;
    if (worst.size() + (has_slowest || is_slowest ? 0 : 1) < most) {
      const ParameterError entry = entry_for(evidence, identity);
      // Two searches may find one combination.
      if (std::ranges::none_of(worst, [&](const ParameterError& other) {
            return other.parameter == entry.parameter && other.moment == entry.moment;
          })) {
        worst.push_back(entry);
      }
      has_slowest = has_slowest || is_slowest;
    }
  }
  return worst;
}

}  // namespace ksdmon::core
