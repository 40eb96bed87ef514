#include "core/verdict/checks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/statistics/bounds.h"
#include "core/statistics/clumps.h"
#include "core/statistics/score_signs.h"
#include "core/verdict/mode_weights.h"
#include "core/verdict/precision.h"

namespace ksdmon::core {
namespace {

using Result = std::optional<Finding>;

template <typename Found, auto Find>
Result listed(const Inspection& run) {
  auto all = Find(run);
  return all.empty() ? Result() : Finding{Found{std::move(all)}};
}

Indices stuck(const Inspection& run) { return stuck_chains(run.sample, usual_first_look); }
std::vector<CopiedChain> copied(const Inspection& run) { return copied_chains(run.sample); }
Indices constant(const Inspection& run) { return constant_parameters(run.sample, run.marginals); }
Indices rounded(const Inspection& run) { return rounded_parameters(run.sample, run.marginals); }
Indices unscored(const Inspection& run) { return unscored_parameters(run.marginals); }
Indices bounded(const Inspection& run) { return bounded_parameters(run.sample, run.marginals); }

Result negated(const Inspection& run) {
  return scores_point_outward(run.sample, run.spec.dimension) ? Finding{found::NegatedScores{}}
                                                              : Result();
}

Result in_modes(const Inspection& run) {
  return run.disagreement && !run.disagreement->modes.empty() ? Finding{*run.disagreement}
                                                              : Result();
}

Result chains_apart(const Inspection& run) {
  if (run.disagreement) {
    return Finding{*run.disagreement};
  }
  const std::optional<OddChain> odd = find_odd_chain(run.sample, run.marginals);
  return odd ? Finding{*odd} : Result();
}

// A funnel's shape alone is no fault, if the sampler copes with it.
Result troubled_funnel(const Inspection& run) {
  const Funnel funnel = steepest_funnel(run.sample, run.marginals).value_or(Funnel());
  const Settings& settings = run.spec.settings;
  const bool diverges = funnel.divergent_share > settings.max_divergent_share;
  const bool lags = funnel.slowness > threshold::funnel_slowness &&
                    funnel.effective_draws < threshold::funnel_ess_share * settings.target_ess;
  const bool is_troubled = (funnel.slope > threshold::steep_funnel && (lags || diverges)) ||
                           (funnel.slope > threshold::mild_funnel && diverges &&
                            funnel.divergent_share > threshold::mild_funnel_divergences);
  return is_troubled ? Finding{funnel} : Result();
}

Result ess_below(found::LowEss low, double least) {
  const double growth = low.needed / std::max(low.ess, 1.0);
  return low.ess >= least ? Result() : Finding{std::move(low), growth};
}

Result r_hat_above(found::HighRHat::Of of, const OfParameter& r_hat, double limit) {
  return r_hat.value < limit ? Result()
                             : Finding{found::HighRHat{of, r_hat.parameter, r_hat.value, limit},
                                       (std::pow(r_hat.value, 2) - 1) / (std::pow(limit, 2) - 1)};
}

Result weights_above(Evidence& evidence, double limit) {
  const double index = evidence.weight_tails();
  return index < limit ? Result() : Finding{found::HeavyWeights{index}};
}

Result roughly_mixed(Evidence& evidence) {
  return ess_below(evidence.mixing_ess(), threshold::rough_ess_share * evidence.target_ess());
}

// Weights with no variance explain a low ESS.
Result weights_usable(Evidence& evidence) {
  const bool is_short = evidence.is_weighted() && roughly_mixed(evidence);
  return weights_above(evidence, is_short ? threshold::heavy_weights : threshold::useless_weights);
}

Result single_chains_mixed(Evidence& evidence) {
  return r_hat_above(found::HighRHat::Of::chains, evidence.mixing().chain_r_hat,
                     threshold::rough_r_hat);
}

// Short chains need not mix one by one, where the scores show how the mass is shared between them.
Result chains_cover(Evidence& evidence) {
  if (evidence.order != Order::short_chains) {
    return single_chains_mixed(evidence);
  }
  const auto& all = evidence.moments().parameters;
  return std::ranges::min(all, {}, &ParameterMoments::linearity).linearity >
                 threshold::one_mode_linearity
             ? Result()
             : r_hat_above(found::HighRHat::Of::chains, evidence.mixing().chain_r_hat,
                           threshold::gross_r_hat);
}

Result fully_mixed(Evidence& evidence) {
  const bool is_nested = evidence.order == Order::walkers || evidence.order == Order::short_chains;
  return r_hat_above(is_nested ? found::HighRHat::Of::pools : found::HighRHat::Of::chains,
                     evidence.mixing().r_hat, threshold::r_hat);
}

// Unordered draws may come sorted, and then only all of them are a sample of the target.
Result settled(Evidence& evidence) {
  if (evidence.order == Order::none && evidence.occasion.is_only_look) {
    return std::nullopt;
  }
  return r_hat_above(found::HighRHat::Of::drift, {drift_r_hat(evidence.inspection().sample)},
                     threshold::rough_r_hat);
}

Result sorted_behind_misfit(Evidence& evidence) {
  Result drift = evidence.order == Order::none ? settled(evidence) : Result();
  return drift && !evidence.misfits().empty() ? Finding{std::move(drift->what)} : Result();
}

// As in nested sampling.
Result weights_settled(Evidence& evidence) {
  const bool is_short =
      evidence.is_weighted() && evidence.order != Order::none && roughly_mixed(evidence);
  return is_short ? r_hat_above(found::HighRHat::Of::drift,
                                {drift_r_hat(evidence.inspection().sample)}, threshold::gross_r_hat)
                  : Result();
}

// Wrong shares of modes that touch break the identities too, and are their cause.
Result shares_surely_wrong(Evidence& evidence) {
  if (!evidence.occasion.seeks_bias || !evidence.sample().has_log_density()) {
    return std::nullopt;
  }
  Result found = unshown_weights(evidence);
  const bool is_cause =
      found && found->is_sure && !single_chains_mixed(evidence) &&
      (evidence.modes().touch ||
       std::ranges::count(evidence.misfits(), Misfit::Standing::sure, &Misfit::standing) == 0);
  return is_cause ? found : Result();
}

// Without a search for bias there is no accusation.
Result shares_shown(Evidence& evidence) {
  // They are then the other variables' probabilities, which only the chains' mixing vouches for.
  if (evidence.spec.settings.conditional_scores) {
    return std::nullopt;
  }
  Result found = unshown_weights(evidence);
  if (found && found->is_sure) {
    return Finding{found::ModeWeights{evidence.modes(), found::ModeWeights::Are::suspected}, 1.1};
  }
  return found;
}

Result precise_enough(Evidence& evidence) {
  Result found = least_precise(evidence);
  return found && !resolution_by_modes(evidence) ? found : Result();
}

Result combinations_mixed(Evidence& evidence, double share) {
  // No more can be asked than the sample of the draws can show.
  const double shown = evidence.sample().effective_draws() / 2;
  const bool is_all = evidence.sample().size() == evidence.look.kept_draws;
  const double needed = share * std::min(evidence.target_ess(), is_all ? 1e300 : shown);
  const SlowDirection& slowest = evidence.search().slowest;
  return ess_below({.subject = slowest.subject, .ess = slowest.ess, .needed = needed}, needed);
}

// A direction that is merely slow looks shifted or narrow.
Result slowness_ruled_out(Evidence& evidence) {
  const bool may_be_slow = std::ranges::all_of(evidence.misfits(), [](const Misfit& misfit) {
    return misfit.standing != Misfit::Standing::sure ||
           (!misfit.subject.parameter && !misfit.other.parameter &&
            (misfit.aspect == Aspect::mean ||
             (misfit.aspect == Aspect::variance && misfit.sign < 0)));
  });
  const double for_width = threshold::draws_to_find_slowness *
                           static_cast<double>(evidence.spec.dimension) /
                           static_cast<double>(evidence.sample().size());
  const double for_length =
      threshold::least_correlation_times * evidence.search().slowest.correlation_time /
      static_cast<double>(evidence.look.draws - evidence.look.first_kept_draw);
  const double growth =
      std::max(may_be_slow ? for_width : 0, evidence.order == Order::short_chains ? for_length : 0);
  return growth <= 1 ? Result() : Finding{found::Excused{evidence.misfits().front()}, growth};
}

// Particles that were moved after resampling, or shuffled chains, do not show who is related.
Result ancestry_ruled_out(Evidence& evidence) {
  // Chains that agree have different ancestors, unless they share copies.
  const double scatter = evidence.spec.chains == 1 ? evidence.search().scatter : 1;
  const double clumps = evidence.may_be_shuffled() ? scatter_of_clumps(evidence.sample()) : 1;
  const double at_worst = std::sqrt(evidence.mixing_ess().ess / threshold::fewest_ancestors);
  const double as_resampled =
      evidence.repeats().are_resampled
          ? at_worst
          : std::min(clumps > 1 ? clumps * threshold::scatter_margin : 1, std::max(at_worst, 1.0));
  const bool stands = std::ranges::any_of(evidence.misfits(), [&](const Misfit& misfit) {
    const bool may_be_a_family =
        scatter > 1 && !misfit.is_moment && misfit.origin != Misfit::Origin::lost;
    const double inflation =
        std::max(scatter * (may_be_a_family ? threshold::scatter_margin : 1), as_resampled);
    return misfit.standing == Misfit::Standing::sure &&
           (inflation == 1 || std::abs(misfit.estimate.value) >
                                  threshold::beyond_ancestry * inflation * misfit.estimate.error);
  });
  return stands ? Result()
                : Finding{found::Excused{evidence.misfits().front(), found::Excused::By::ancestry}};
}

// Beside a bound, right draws fail the identities.
Result edge_behind_misfit(Evidence& evidence) {
  const auto fails = [](const Misfit& misfit) {
    return misfit.standing >= Misfit::Standing::likely;
  };
  const bool has_misfit = std::ranges::any_of(evidence.moment_misfits(), fails) ||
                          ((evidence.has_searched() || !least_precise(evidence)) &&
                           std::ranges::any_of(evidence.misfits(), fails));
  return has_misfit && evidence.edge() && !evidence.edge()->is_wall ? Finding{*evidence.edge()}
                                                                    : Result();
}

Result wall_behind_misfit(Evidence& evidence) {
  const std::optional<Edge>& edge = evidence.edge();
  return edge ? Finding{found::Imprecise{Aspect::mean, edge->subject,
                                         found::Imprecise::Why::rough_scores},
                        2}
              : Result();
}

// A bound makes right draws look narrow. A live run has later looks, in which it would show.
Result edge_ruled_out(Evidence& evidence) {
  const Estimate& average = evidence.moments().pooled_variance;
  return evidence.occasion.is_only_look || average.value > -threshold::ruled_out * average.error ||
                 !may_hide_edge(evidence.sample())
             ? Result()
             : Finding{found::Excused{evidence.misfits().front(), found::Excused::By::edge}, 2};
}

// Draws that are merely too narrow still have scores that follow them.
Result scores_follow(Evidence& evidence) {
  const Moments& moments = evidence.moments();
  if (moments.pooled_variance.value < -1.3) {
    return Finding{found::NegatedScores{}};
  }
  for (std::size_t j = 0;
       j < moments.parameters.size() && !evidence.spec.settings.has_noisy_scores(); ++j) {
    const ParameterMoments& of = moments.parameters[j];
    if (of.variance_excess < -0.85 && of.linearity < 0.02 &&
        std::abs(of.mean_identity.value) < of.deviation && of.variance_identity.error < 0.2) {
      return Finding{found::UnrelatedScores{j, of.variance_excess < -1.3}};
    }
  }
  return std::nullopt;
}

// The cause alone is reported, by the check of its kind.
template <Aspect First, Aspect Last>
Result cause_among(Evidence& evidence) {
  if (evidence.misfits().empty()) {
    return std::nullopt;
  }
  const Misfit& cause = evidence.misfits().front();
  const bool is_of_moments =
      cause.aspect <= Aspect::variance && cause.subject.parameter.has_value();
  const Aspect aspect =
      cause.aspect <= Aspect::variance && !is_of_moments ? Aspect::correlation : cause.aspect;
  // Either chance shrinks the error to its tolerance, or it proves to be a bias.
  const double growth = std::min(std::pow(cause.estimate.value / cause.tolerance, 2),
                                 std::pow(threshold::sure / std::max(cause.excess(), 1e-3), 2));
  return aspect >= First && aspect <= Last ? Finding{cause, growth} : Result();
}

Result enough_stein_ess(Evidence& evidence) {
  return ess_below(
      {found::LowEss::Limit::stein, {}, evidence.look.stein_ess, evidence.target_ess()},
      evidence.target_ess());
}

Result few_divergences(Evidence& evidence) {
  const double share = evidence.look.divergent_share;
  return share <= evidence.spec.settings.max_divergent_share ? Result()
                                                             : Finding{found::TooDivergent{share}};
}

Result late_enough(Evidence& evidence) {
  const double growth = static_cast<double>(evidence.spec.settings.min_draws) /
                        static_cast<double>(evidence.look.draws);
  return growth <= 1 ? Result() : Finding{found::TooEarly{}, growth};
}

Result targets_met(Evidence& evidence) {
  Result found;
  std::size_t unmet = 0;
  double farthest = 0;
  for (const TargetEstimate& target : evidence.targets) {
    const TargetPrecision& of = target.precision;
    if (of.is_met()) {
      continue;
    }
    std::optional<double> growth;
    if (!target.unknown_quantity) {
      growth = of.standard_error ? std::pow(*of.standard_error / of.target, 2)
                                 : threshold::growth_to_an_error;
    }
    if (const double distance = growth.value_or(HUGE_VAL); unmet++ == 0 || distance > farthest) {
      farthest = distance;
      found = Finding{found::ShortOfTarget{target}, growth};
    }
    std::get<found::ShortOfTarget>(found->what).others = unmet - 1;
  }
  return found;
}

Result conditional(const Inspection& run) {
  return run.spec.settings.conditional_scores ? Finding{found::ConditionalScores{}} : Result();
}

// A look that ends before the ranks has not read the quantities.
Result quantities_known(Evidence& evidence) {
  return evidence.has_ranked() && !evidence.mixing().partly_unknown.empty()
             ? Finding{found::UnknownQuantities{evidence.mixing().partly_unknown}}
             : Result();
}

using enum Effect;
using enum Supersedes;
constexpr double usual_target = 400;
constexpr double usual_unit = 0.05;
constexpr double witness_tolerance = (threshold::per_root_ess::witness_margin + 1) * usual_unit;
constexpr bool warning = true;

// clang-format off
constexpr auto all_checks = std::to_array<Check>({
  {Stage::draws, "negated_scores", "The scores point outward", {},
   warns, nothing, negated, warning},
  {Stage::draws, "conditional_scores", "The scores are given other variables, whose bias is unchecked", {},
   warns, nothing, conditional, warning},
  {Stage::draws, "unknown_quantities", "A quantity is NaN, infinite or missing at some draws", {},
   warns, nothing, quantities_known, warning},
  {Stage::draws, "stuck_chain", "A chain has not moved in its latest half", {},
   withholds_any, later_stages, listed<found::StuckChains, stuck>, warning},
  {Stage::draws, "duplicate_chains", "A chain repeats another", {},
   withholds_any, later_stages, listed<found::CopiedChains, copied>, warning},
  {Stage::draws, "constant_parameter", "A parameter never changes", {},
   withholds_any, later_stages, listed<found::ConstantParameters, constant>, warning},
  {Stage::draws, "rounded_draws", "A parameter has too few digits to match its scores", {},
   withholds_biased, nothing, listed<found::RoundedParameters, rounded>, warning},

  {Stage::sampler, "zero_scores", "A parameter moves, but its score is always 0", {},
   withholds_any, all_later, listed<found::UnscoredParameters, unscored>},
  {Stage::sampler, "chains_disagree", "The chains have settled in different modes", {},
   withholds_any, all_later, in_modes, warning},
  {Stage::sampler, "funnel", "The slope of a funnel in which the sampler lags or diverges", threshold::steep_funnel,
   withholds_any, all_later, troubled_funnel, warning},
  {Stage::sampler, "chains_disagree", "The chains' means or spreads lie far apart", {},
   withholds_any, all_later, chains_apart, warning},
  {Stage::sampler, "bounded_support", "A parameter's draws pile up against an edge", {},
   withholds_any, all_later, listed<found::BoundedParameters, bounded>, warning},

  {Stage::rough_mixing, "heavy_weights", "The weights' tail index", threshold::useless_weights,
   withholds_any, all_later, weights_usable},
  {Stage::rough_mixing, "chains_not_mixed", "R-hat of the weights, while the mixing ESS is low", threshold::gross_r_hat,
   withholds_any, all_later, weights_settled},
  {Stage::rough_mixing, "mixing_ess", "Mixing ESS", threshold::rough_ess_share * usual_target,
   withholds_any, all_later, roughly_mixed},
  {Stage::rough_mixing, "chains_not_mixed", "R-hat of single chains, unless they are short", threshold::rough_r_hat,
   withholds_any, all_later, chains_cover},
  {Stage::rough_mixing, "mode_weights", "A mode's share of the draws is surely not its mass", threshold::per_root_ess::mean * usual_unit / 2,
   accuses, all_later, shares_surely_wrong},

  {Stage::bias, "wrong_scores", "The draws fit the log densities, and the scores are not their gradient", {},
   withholds_any, all_later, scores_at_fault},
  {Stage::bias, "heavy_weights", "The weights' tail index", threshold::heavy_weights,
   withholds_any, all_later, +[](Evidence& all) { return weights_above(all, threshold::heavy_weights); }},
  {Stage::bias, "chains_not_mixed", "R-hat of single chains, short ones too", threshold::rough_r_hat,
   withholds_any, all_later, single_chains_mixed},
  {Stage::bias, "chains_not_mixed", "R-hat of the weights, and of the scores' inward pull", threshold::rough_r_hat,
   withholds_any, all_later, settled},
  {Stage::bias, "combination_not_mixed", "ESS along the directions that the search found", threshold::rough_ess_share * usual_target,
   withholds_any, all_later, +[](Evidence& all) { return combinations_mixed(all, threshold::rough_ess_share); }},
  {Stage::bias, "combination_not_mixed", "Draws for each parameter, if the fault looks like slowness", threshold::draws_to_find_slowness,
   withholds_any, all_later, slowness_ruled_out},
  {Stage::bias, "few_ancestors", "Standard errors of the fault, if resampled draws descend from few", threshold::beyond_ancestry,
   withholds_any, all_later, ancestry_ruled_out},
  {Stage::bias, "bounded_support", "The draws end abruptly in some direction", {},
   withholds_any, all_later, edge_behind_misfit, warning},
  {Stage::bias, "imprecise", "The draws end at a wall, whose huge scores may be yet to come", {},
   withholds_any, all_later, wall_behind_misfit},
  {Stage::bias, "imprecise", "At a live look, narrow draws are too few to rule out a bound around them", {},
   withholds_any, all_later, edge_ruled_out},
  {Stage::bias, "wrong_scores", "The scores do not follow the draws", {},
   accuses, all_later, scores_follow},

  {Stage::mixing, "mixing_ess", "Mixing ESS", usual_target,
   withholds_converged, all_later, +[](Evidence& all) { return ess_below(all.mixing_ess(), all.target_ess()); }},
  {Stage::mixing, "r_hat", "R-hat", threshold::r_hat,
   withholds_converged, all_later, fully_mixed},
  {Stage::mixing, "mode_weights", "The share of the draws that may lie in a wrong mode", threshold::per_root_ess::resolved_shares * usual_unit,
   withholds_converged, all_later, shares_shown},
  {Stage::mixing, "chains_not_mixed", "An identity fails, and `unordered` draws come sorted", threshold::rough_r_hat,
   withholds_converged, all_later, sorted_behind_misfit},
  {Stage::mixing, "bounded_support", "An identity fails, and the draws end abruptly", {},
   withholds_converged, all_later, edge_behind_misfit, warning},
  {Stage::mixing, "imprecise", "Resolution, and its like for the variances", threshold::per_root_ess::resolved_mean * usual_unit,
   withholds_converged, all_later, precise_enough},
  {Stage::mixing, "combination_not_mixed", "ESS along the directions that the search found", threshold::direction_ess_share * usual_target,
   withholds_converged, all_later, +[](Evidence& all) { return combinations_mixed(all, threshold::direction_ess_share); }},

  {Stage::fit, "wrong_scores", "The same as in stage 4, while no identity surely fails", {},
   withholds_any, all_later, scores_at_fault},
  {Stage::fit, "other_density", "The draws fit the scores, which are not the gradient of the log densities", {},
   warns, nothing, other_density, warning},
  {Stage::fit, "moment_error", "The identity of a parameter's mean or variance", threshold::per_root_ess::mean * usual_unit,
   accuses, all_later, cause_among<Aspect::mean, Aspect::variance>},
  {Stage::fit, "shape_error", "A witness of skew, peak or tails", witness_tolerance,
   accuses, all_later, cause_among<Aspect::skew, Aspect::radial>},
  {Stage::fit, "correlation_error", "A witness of correlations, or of a combination's mean or variance", witness_tolerance,
   accuses, all_later, cause_among<Aspect::correlation, Aspect::correlation>},
  {Stage::fit, "dependence_error", "A witness of dependence that is not linear", witness_tolerance,
   accuses, all_later, cause_among<Aspect::bend, Aspect::joint_tails>},
  {Stage::fit, "stein_ess", "Stein ESS", usual_target,
   withholds_converged, nothing, enough_stein_ess},

  {Stage::limits, "divergences", "The divergent share, against `max_divergent_share`", Settings().max_divergent_share,
   withholds_converged, nothing, few_divergences},
  {Stage::limits, "target_mcse", "The standard error of each estimate that `target_mcse` names", {},
   withholds_converged, nothing, targets_met},
  {Stage::limits, "min_draws", "The draws of each chain, against `min_draws`", {},
   withholds_any, nothing, late_enough},
});
// clang-format on

}  // namespace

std::span<const Check> checks() { return all_checks; }

}  // namespace ksdmon::core
