#include "core/verdict/stopping_rule.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/checks/checks.h"
#include "core/verdict/identities.h"

namespace ksdmon::core {
namespace {

// A fault must be this many standard errors beyond its tolerance to be called a bias.
constexpr double sure = 4;
constexpr double largest_r_hat = 1.1;

// One look's way to its verdict. Every condition that fails leaves a blocker, and says by what
// factor the run must grow to meet it.
class Trial {
 public:
  Trial(const RunSpec& spec, const DrawSource& source, const Look& look)
      : spec_(spec),
        source_(source),
        look_(look),
        target_(spec.settings.target_ess),
        identities_(ranked_identities(look, target_)) {
    outcome_.last_look = look.draws;
    outcome_.first_kept_draw = look.first_kept_draw;
    outcome_.stein_ess = 1 / std::max(look.relative_ksd2, 1e-18);
    outcome_.worst_parameters = worst_parameters(spec, look, identities_);
  }

  Judgement run() && {
    check_chains();
    check_mixing();
    const bool can_judge = outcome_.blockers.empty() && check_scores_apply();
    const bool fits = check_fit();
    check_divergences();
    const bool too_early = look_.draws < spec_.settings.min_draws;
    if (too_early) {
      wait_for(
          {"min_draws",
           fmt::format("min_draws is {}, and the first look from there on is at {} draws per chain",
                       spec_.settings.min_draws, look_after(spec_.settings.min_draws - 1))},
          static_cast<double>(spec_.settings.min_draws) / static_cast<double>(look_.draws));
    }

    if (outcome_.blockers.empty()) {
      decide(
          Verdict::converged,
          fmt::format("the draws are as close to the target as {:.0f} independent ones would be, "
                      "and every mean and variance fits",
                      std::floor(*outcome_.stein_ess)));
    } else if (can_judge && !fits && !too_early && is_biased() && check_weights()) {
      decide(Verdict::biased, describe_bias());
    } else {
      outcome_.reason = outcome_.blockers.front().message;
      estimate_draws_needed();
    }
    return {std::move(outcome_), std::move(warnings_)};
  }

 private:
  void wait_for(Notice blocker, double growth) {
    outcome_.blockers.push_back(std::move(blocker));
    growth_ = std::max(growth_, growth);
  }

  // For what more draws may never mend.
  void block(Notice blocker) {
    outcome_.blockers.push_back(std::move(blocker));
    foreseeable_ = false;
  }

  bool block_and_warn(const Finding& finding) {
    if (finding) {
      block(*finding);
      warnings_.push_back(*finding);
    }
    return finding.has_value();
  }

  [[nodiscard]] ChainSample sample(double skipped) const {
    return sample_chains(source_, spec_.dimension,
                         std::vector<std::uint64_t>(spec_.chains, look_.draws), skipped);
  }

  void check_chains() {
    const ChainSample latest = sample(0.5);
    const bool stuck = block_and_warn(find_stuck_chains(latest, 0));
    frozen_ = block_and_warn(find_constant_parameters(spec_, latest)) || stuck;
    block_and_warn(find_duplicate_chains(latest));
    const RHat& r_hat = look_.pooled_chains;
    if (!block_and_warn(find_disagreement(spec_, latest)) && r_hat.value > largest_r_hat) {
      wait_for({"chains_not_mixed",
                fmt::format("single chains have not yet covered the range of {}: split R-hat is "
                            "{:.2f}, and must be at most {}",
                            parameter_name(spec_, r_hat.parameter), r_hat.value, largest_r_hat)},
               (std::pow(r_hat.value, 2) - 1) / (std::pow(largest_r_hat, 2) - 1));
    }
  }

  void check_mixing() {
    const auto slowest = std::min_element(
        look_.parameters.begin(), look_.parameters.end(),
        [](const ParameterLook& a, const ParameterLook& b) { return a.mixing_ess < b.mixing_ess; });
    const double needed = target_ / 2;
    double ess = frozen_ ? 0 : slowest->mixing_ess;
    std::string cause =
        parameter_name(spec_, static_cast<std::size_t>(slowest - look_.parameters.begin())) +
        " has not mixed yet";
    // When a few draws hold the weight, batch errors collapse and would pass for fast mixing.
    const double by_weights = look_.kept.effective_draws();
    const bool weighted = by_weights < 0.999 * static_cast<double>(look_.kept.draws);
    if (weighted && by_weights < ess) {
      ess = by_weights;
      cause = "few draws hold most of the weight";
    }
    outcome_.mixing_ess = ess;
    if (ess < needed && !frozen_) {
      wait_for({"mixing_ess",
                fmt::format("{}: mixing ESS is {:.0f} of {:.0f}", cause, std::floor(ess), needed)},
               needed / std::max(ess, 1.0));
      if (weighted) {
        check_weights();
      }
    }
  }

  [[nodiscard]] ChainSample kept_sample() const {
    return sample(static_cast<double>(look_.first_kept_draw) / static_cast<double>(look_.draws));
  }

  // At an edge, or without scores, Stein's identities fail for a right sampler too.
  bool check_scores_apply() {
    const ChainSample kept = kept_sample();
    if (block_and_warn(find_bounded_support(spec_, kept))) {
      return false;
    }
    const Finding zeros = find_zero_scores(spec_, kept);
    if (zeros) {
      block(*zeros);
    }
    return !zeros;
  }

  bool check_weights() {
    const Finding heavy = find_heavy_weights(kept_sample());
    if (heavy) {
      block(*heavy);
      std::rotate(outcome_.blockers.begin(), outcome_.blockers.end() - 1, outcome_.blockers.end());
    }
    return !heavy;
  }

  bool check_fit() {
    const std::size_t before = outcome_.blockers.size();
    if (*outcome_.stein_ess < target_) {
      wait_for({"stein_ess", fmt::format("Stein ESS is {:.0f} of {:.0f}",
                                         std::floor(*outcome_.stein_ess), target_)},
               target_ / *outcome_.stein_ess);
    }
    if (const Identity& worst = identities_.front(); worst.excess() > 0) {
      // Either chance shrinks the error to its tolerance, or it proves to be a bias.
      wait_for({"moment_error", describe_worst(spec_, look_, identities_) +
                                    (worst.excess() > sure ? "" : ", which may be chance")},
               std::min(std::pow(worst.estimate.value / worst.tolerance, 2),
                        std::pow(sure / worst.excess(), 2)));
    }
    check_precision();
    if (spec_.dimension > max_dense_dimension) {
      block(
          {"dimension_too_high",
           fmt::format("above {} dimensions correlations are not checked, so the run can be called "
                       "biased but not converged",
                       max_dense_dimension)});
    } else if (!look_.dense && !frozen_) {
      wait_for({"frame_not_dense",
                fmt::format("checking correlations takes {} recent moves, and scores that vary",
                            (2 * spec_.dimension) + 10)},
               2);
    }
    return outcome_.blockers.size() == before;
  }

  void check_precision() {
    // Far outliers, which the scores of a heavy-tailed target do not show.
    const auto loosest = std::max_element(look_.parameters.begin(), look_.parameters.end(),
                                          [](const ParameterLook& a, const ParameterLook& b) {
                                            return a.square_error < b.square_error;
                                          });
    double shortfall = loosest->square_error * std::sqrt(target_) / 5;
    auto parameter = static_cast<std::size_t>(loosest - look_.parameters.begin());
    // Noise in the scores could hide an error, or by luck cancel it.
    for (const Identity& identity : identities_) {
      const double noise = 2 * identity.estimate.error / identity.tolerance;
      if (spec_.settings.noisy_scores && noise > shortfall) {
        shortfall = noise;
        parameter = identity.parameter;
      }
    }
    if (shortfall > 1) {
      wait_for({"imprecise", fmt::format("the moments of {} are still too uncertain",
                                         parameter_name(spec_, parameter))},
               shortfall * shortfall);
    }
  }

  void check_divergences() {
    const double share =
        static_cast<double>(look_.kept.divergent) / static_cast<double>(look_.kept.draws);
    if (share > spec_.settings.max_divergent_share) {
      block({"divergences",
             fmt::format("{:.3g}% of the kept draws are divergent, and at most {:.3g}% may be",
                         100 * share, 100 * spec_.settings.max_divergent_share)});
    }
  }

  [[nodiscard]] bool is_biased() const {
    const Estimate& bias = look_.relative_bias;
    return bias.value - (sure * bias.error) > 1 / target_ || identities_.front().excess() > sure;
  }

  std::string describe_bias() {
    if (look_.pooled_identity.value < -1) {
      warnings_.push_back(negated_scores_notice());
      return warnings_.back().message;
    }
    if (identities_.front().excess() > 0) {
      return describe_worst(spec_, look_, identities_);
    }
    return "the draws have the wrong shape: each mean and variance is within its tolerance, but "
           "together, or in their correlations, skew or tails, they do not match the scores";
  }

  void decide(Verdict verdict, std::string reason) {
    outcome_.verdict = verdict;
    outcome_.reason = std::move(reason);
    outcome_.decided_at = look_.draws;
    outcome_.draws_needed = 0;
    outcome_.blockers.clear();
  }

  void estimate_draws_needed() {
    if (foreseeable_) {
      const double length = std::min(growth_ * static_cast<double>(look_.draws), 1e15);
      const std::uint64_t before = static_cast<std::uint64_t>(std::ceil(length)) - 1;
      outcome_.draws_needed = look_after(std::max(before, look_.draws)) - look_.draws;
    }
  }

  const RunSpec& spec_;
  const DrawSource& source_;
  const Look& look_;
  double target_;
  std::vector<Identity> identities_;
  Outcome outcome_;
  std::vector<Notice> warnings_;
  double growth_ = 1;
  bool foreseeable_ = true;
  bool frozen_ = false;  // A chain or a parameter does not move.
};

Outcome blocked_by(Notice blocker) {
  return {.reason = blocker.message, .blockers = {std::move(blocker)}};
}

}  // namespace

Judgement judge(const RunSpec& spec, const DrawSource& source, std::uint64_t n,
                const std::optional<Look>& look) {
  if (look) {
    return Trial(spec, source, *look).run();
  }
  Outcome outcome = blocked_by({"no_weight", "the latest half of the draws has no weight"});
  outcome.last_look = n;
  return {.outcome = outcome};
}

Outcome unjudged_outcome(const RunSpec& spec, const std::vector<std::uint64_t>& lengths) {
  if (spec.settings.scale == Scale::none) {
    return blocked_by(
        {"unscaled", "with scale none the KSD has no yardstick, so there is no verdict"});
  }
  if (const Finding missing = find_missing_chains(lengths)) {
    return blocked_by(*missing);
  }
  const auto shortest = std::min_element(lengths.begin(), lengths.end());
  Outcome outcome =
      blocked_by({"too_few_draws",
                  fmt::format("the first look needs {} draws of every chain, and chain {} has {}",
                              first_look, shortest - lengths.begin(), *shortest)});
  // What independent draws would need.
  const double at_best = std::ceil(spec.settings.target_ess / static_cast<double>(spec.chains));
  outcome.draws_needed =
      std::max({first_look, spec.settings.min_draws, static_cast<std::uint64_t>(at_best)});
  return outcome;
}

}  // namespace ksdmon::core
