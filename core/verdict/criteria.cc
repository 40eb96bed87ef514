#include "core/verdict/criteria.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/statistics/agreement.h"
#include "core/statistics/shape.h"
#include "core/statistics/weight_tails.h"
#include "core/verdict/cause.h"
#include "core/wording/blockers.h"

namespace ksdmon::core {
namespace {

using Effect = Finding::Effect;
using Result = std::optional<Finding>;

Result heavy_weights(Evidence& evidence) {
  constexpr double heavy = 0.42;  // 1/2, less the estimate's noise.
  const double index = evidence.is_weighted() ? weight_tail_index(evidence.sample()) : 0;
  return index < heavy ? Result() : Finding{Effect::blocks, say::heavy_weights(index)};
}

Result parameters_mixed(Evidence& evidence) {
  const double ess = evidence.mixing_ess();
  const double needed = target_mixing_ess(evidence.spec.settings);
  if (ess >= needed) {
    return std::nullopt;
  }
  const std::size_t slowest = evidence.look.slowest;
  return Finding{Effect::waits,
                 ess < evidence.look.moments.parameters[slowest].mixing_ess
                     ? say::few_weighty_draws(ess, needed)
                     : say::not_mixed(parameter_name(evidence.spec, slowest), ess, needed),
                 needed / std::max(ess, 1.0)};
}

Result weights_can_mix(Evidence& evidence) {
  return parameters_mixed(evidence) ? heavy_weights(evidence) : std::nullopt;
}

// Batches that pool several chains average their differences away.
Result single_chains_mixed(Evidence& evidence) {
  constexpr double largest = 1.1;
  const RunSpec& spec = evidence.spec;
  const bool pooled = spec.chains > (spec.settings.ensemble ? 1 : max_chain_groups);
  const RHat r_hat = pooled ? largest_split_r_hat(evidence.marginals()) : RHat();
  if (r_hat.value <= largest) {
    return std::nullopt;
  }
  return Finding{Effect::waits, say::chains_not_mixed(spec, r_hat, largest),
                 (std::pow(r_hat.value, 2) - 1) / (std::pow(largest, 2) - 1)};
}

Result stein_ess(Evidence& evidence) {
  const double ess = evidence.look.stein_ess;
  const double target = evidence.target_ess();
  if (ess >= target) {
    return std::nullopt;
  }
  const Estimate& bias = evidence.look.relative_bias;
  return Finding{bias.value - (4 * bias.error) > 1 / target ? Effect::biased : Effect::waits,
                 say::stein_ess(ess, target), target / ess};
}

// Either chance shrinks the error to its tolerance, or it proves to be a bias.
Result hold(Evidence& evidence, const Identities& identities) {
  if (identities.empty() || !identities.front().fails()) {
    return std::nullopt;
  }
  const bool sure = std::ranges::any_of(identities, &Identity::surely_fails);
  const Identity& worst = identities.front();
  return Finding{sure ? Effect::biased : Effect::waits,
                 describe(evidence, worst) + say::doubt(worst),
                 std::min(std::pow(worst.estimate.value / worst.tolerance, 2),
                          std::pow(worst.sure / worst.excess(), 2))};
}

Result moments_precise(Evidence& evidence) {
  // Far outliers, which the scores of a heavy-tailed target do not show.
  const std::vector<ParameterMoments>& parameters = evidence.look.moments.parameters;
  const auto loosest = std::ranges::max_element(parameters, {}, &ParameterMoments::square_error);
  double shortfall = loosest->square_error * std::sqrt(evidence.target_ess()) / 5;
  auto parameter = static_cast<std::size_t>(loosest - parameters.begin());
  // Noise in the scores could hide an error, or by luck cancel it.
  for (const Identity& identity : evidence.moments) {
    const double noise = 2 * identity.estimate.error / identity.tolerance;
    if (evidence.spec.settings.noisy_scores && noise > shortfall) {
      shortfall = noise;
      parameter = identity.subject == Identity::pooled ? parameter : identity.subject;
    }
  }
  if (shortfall <= 1) {
    return std::nullopt;
  }
  return Finding{Effect::waits, say::imprecise(evidence.spec, parameter), shortfall * shortfall};
}

Result combinations_mixed(Evidence& evidence, double share) {
  if (evidence.spec.dimension == 1) {
    return std::nullopt;
  }
  // No more can be asked than the sample of the draws can show.
  const bool sampled = evidence.framed().size() < evidence.look.kept_draws;
  const double needed = share * std::min(target_mixing_ess(evidence.spec.settings),
                                         sampled ? evidence.framed().effective_draws() / 4 : 1e300);
  const Suspect& slowest = *std::ranges::min_element(evidence.suspects(), {}, &Suspect::mixing_ess);
  if (slowest.mixing_ess >= needed) {
    return std::nullopt;
  }
  return Finding{
      Effect::waits,
      say::not_mixed(say::combination(evidence.spec, loadings_of(slowest, evidence.frame)),
                     slowest.mixing_ess, needed),
      needed / std::max(slowest.mixing_ess, 1.0)};
}

// A direction that is merely slow looks shifted or narrow, and finding it takes several draws for
// each dimension.
Result slowness_ruled_out(Evidence& evidence) {
  const Identities faults = evidence.known_faults();
  const bool is_shifted =
      std::ranges::count(faults, Identity::Kind::combination_mean, &Identity::kind) > 0;
  const bool may_be_slow = std::ranges::all_of(faults, [&](const Identity& fault) {
    return !fault.surely_fails() || fault.kind == Identity::Kind::combination_mean ||
           (fault.kind == Identity::Kind::combination_variance && fault.estimate.value < 0) ||
           (fault.kind == Identity::Kind::covariances && is_shifted);
  });
  const double growth = 3 * static_cast<double>(evidence.spec.dimension) /
                        static_cast<double>(evidence.framed().size());
  if (!may_be_slow || growth <= 1) {
    return std::nullopt;
  }
  const bool can_grow = evidence.framed().size() == evidence.look.kept_draws;
  return Finding{
      can_grow ? Effect::waits : Effect::blocks,
      say::perhaps_slow(faults.empty() ? say::unnamed_bias() : describe(evidence, faults.front())),
      growth};
}

Result scores_steady(Evidence& evidence) {
  const std::vector<bool> ruled = ruled_by_one_score(evidence.framed());
  const std::optional<Identity> cause = cause_of_bias(evidence);
  const auto first = static_cast<std::size_t>(std::ranges::find(ruled, true) - ruled.begin());
  if (cause && is_of_one_parameter(*cause) && ruled[cause->subject]) {
    return Finding{Effect::waits, say::imprecise(evidence.spec, cause->subject), 2};
  }
  if (4 * std::ranges::count(ruled, true) >= std::ssize(ruled)) {
    return Finding{Effect::waits, say::imprecise(evidence.spec, first), 2};
  }
  return std::nullopt;
}

Result few_divergences(Evidence& evidence) {
  const double most = evidence.spec.settings.max_divergent_share;
  const double share = evidence.look.divergent_share;
  return share <= most ? Result() : Finding{Effect::blocks, say::too_divergent(share, most)};
}

constexpr auto all_criteria = std::to_array<Criterion>({
    {"heavy_weights", Stage::mixing, weights_can_mix},
    {"chains_not_mixed", Stage::mixing, single_chains_mixed},
    {"mixing_ess", Stage::mixing, parameters_mixed},
    {"moment_error", Stage::fit, [](Evidence& all) { return hold(all, all.moments); }},
    {"stein_ess", Stage::fit, stein_ess},
    {"imprecise", Stage::fit, moments_precise},
    {"combination_not_mixed", Stage::hidden_mixing,
     [](Evidence& all) { return combinations_mixed(all, 0.25); }},
    {"shape_error", Stage::close_fit, [](Evidence& all) { return hold(all, all.shape_faults()); }},
    {"correlation_error", Stage::close_fit,
     [](Evidence& all) { return hold(all, all.combination_faults()); }},
    {"heavy_weights", Stage::accusation, heavy_weights},
    {"combination_not_mixed", Stage::accusation,
     [](Evidence& all) { return combinations_mixed(all, 1); }},
    {"combination_not_mixed", Stage::accusation, slowness_ruled_out},
    {"imprecise", Stage::accusation, scores_steady},
    {"divergences", Stage::always, few_divergences},
});

}  // namespace

std::span<const Criterion> criteria() { return all_criteria; }

}  // namespace ksdmon::core
