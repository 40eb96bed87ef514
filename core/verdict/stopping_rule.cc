#include "core/verdict/stopping_rule.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "core/statistics/agreement.h"
#include "core/statistics/broken_chains.h"
#include "core/verdict/cause.h"
#include "core/verdict/criteria.h"
#include "core/verdict/faults.h"
#include "core/wording/blockers.h"
#include "core/wording/warnings.h"

namespace ksdmon::core {
namespace {

struct Blocker {
  std::string code;
  Finding finding;
};

using Blockers = std::vector<Blocker>;

Blockers unmet(Stage stage, Evidence& evidence) {
  Blockers blockers;
  for (const Criterion& criterion : criteria()) {
    if (auto finding = criterion.stage == stage ? criterion.check(evidence) : std::nullopt) {
      blockers.push_back({std::string(criterion.code), std::move(*finding)});
    }
  }
  return blockers;
}

void append(Blockers& to, const Blockers& more) { to.insert(to.end(), more.begin(), more.end()); }

bool finds_bias(const Blockers& blockers) {
  return std::ranges::any_of(blockers, [](const Blocker& blocker) {
    return blocker.finding.effect == Finding::Effect::biased;
  });
}

Blockers withholding(const std::vector<Fault>& faults, Withholds what) {
  Blockers blockers;
  for (const Fault& fault : faults) {
    if (fault.withholds == what) {
      blockers.push_back({fault.notice.code, {Finding::Effect::blocks, fault.notice.message}});
    }
  }
  return blockers;
}

// What the first stage that fails finds. The costly stages are skipped while the run is merely
// short of draws, or held up anyway.
Blockers first_unmet(Evidence& evidence, bool held_up, bool thorough) {
  if (Blockers unmixed = unmet(Stage::mixing, evidence); !unmixed.empty()) {
    return unmixed;
  }
  Blockers misfits = unmet(Stage::fit, evidence);
  const bool suspicious =
      finds_bias(misfits) || evidence.look.stein_ess < evidence.mixing_ess() / 2;
  if ((held_up || !misfits.empty()) && !suspicious && !thorough) {
    return misfits;
  }
  if (Blockers unmixed = unmet(Stage::hidden_mixing, evidence); !unmixed.empty()) {
    return unmixed;
  }
  Blockers all = unmet(Stage::close_fit, evidence);
  append(all, misfits);
  if (finds_bias(all)) {
    if (Blockers doubts = unmet(Stage::accusation, evidence); !doubts.empty()) {
      return {doubts.front()};
    }
  }
  return all;
}

std::optional<std::uint64_t> draws_needed(const Blockers& blockers, std::uint64_t draws) {
  double growth = 1;
  for (const Blocker& blocker : blockers) {
    if (blocker.finding.effect == Finding::Effect::blocks) {
      return std::nullopt;
    }
    growth = std::max(growth, blocker.finding.growth);
  }
  const double length = std::min(growth * static_cast<double>(draws), 1e15);
  return look_after(std::max(static_cast<std::uint64_t>(std::ceil(length)) - 1, draws)) - draws;
}

void wait_for(const Blockers& blockers, Outcome& outcome) {
  for (const Blocker& blocker : blockers) {
    outcome.blockers.push_back({blocker.code, blocker.finding.message});
  }
  outcome.reason = outcome.blockers.front().message;
  outcome.draws_needed = draws_needed(blockers, *outcome.last_look);
}

void decide(Outcome& outcome, Verdict verdict, std::string reason) {
  outcome.verdict = verdict;
  outcome.reason = std::move(reason);
  outcome.decided_at = outcome.last_look;
  outcome.draws_needed = 0;
}

std::optional<Identity> decide_bias(Evidence& evidence, Judgement& judgement) {
  if (evidence.look.moments.pooled_variance.value < -1.3) {
    std::erase_if(judgement.warnings,
                  [](const Notice& other) { return other.code == "negated_scores"; });
    judgement.warnings.push_back({"negated_scores", say::negated_scores()});
    decide(judgement.outcome, Verdict::biased, say::negated_scores());
    return evidence.moments.front();
  }
  const std::optional<Identity> cause = cause_of_bias(evidence);
  decide(judgement.outcome, Verdict::biased,
         cause ? describe(evidence, *cause) : say::unnamed_bias());
  return cause;
}

Blockers blockers_of(Evidence& evidence, const std::vector<Fault>& faults, bool thorough) {
  const std::uint64_t least = evidence.spec.settings.min_draws;
  const bool too_early = evidence.look.draws < least;
  Blockers blockers = withholding(faults, Withholds::any_verdict);
  if (blockers.empty()) {
    const Blockers others = unmet(Stage::always, evidence);
    blockers = first_unmet(evidence, too_early || !others.empty(), thorough);
    if (Blockers excuses = withholding(faults, Withholds::biased);
        !excuses.empty() && !blockers.empty()) {
      blockers = std::move(excuses);
    }
    append(blockers, others);
  }
  if (too_early) {
    blockers.push_back({"min_draws",
                        {Finding::Effect::waits, say::min_draws(least, look_after(least - 1)),
                         static_cast<double>(least) / static_cast<double>(evidence.look.draws)}});
  }
  return blockers;
}

Outcome blocked_by(Notice blocker) {
  return {.reason = blocker.message, .blockers = {std::move(blocker)}};
}

}  // namespace

Judgement judge(const RunSpec& spec, const DrawSource& source, const EpochSums& sums,
                const Question& question) {
  // One parameter that has not mixed is enough to end a passing look.
  const std::optional<Look> look =
      take_look(sums, question.lengths, question.first_kept_draw,
                question.is_passing ? target_mixing_ess(spec.settings) : 0);
  if (!look) {
    Judgement none{.outcome = blocked_by({"no_weight", say::no_weight()})};
    none.outcome.last_look = shortest_of(question.lengths);
    return none;
  }
  Evidence evidence(spec, source, sums, *look, question.is_only_look);
  Judgement judgement{.outcome = {.last_look = look->draws,
                                  .first_kept_draw = look->first_kept_draw,
                                  .stein_ess = look->stein_ess,
                                  .mixing_ess = evidence.mixing_ess()},
                      .typical_diagonal = look->typical_diagonal};
  Outcome& outcome = judgement.outcome;
  if (question.is_passing) {
    // Faults only ever withhold a verdict.
    if (const Blockers blockers = blockers_of(evidence, {}, question.thorough);
        !blockers.empty() && !finds_bias(blockers)) {
      wait_for(blockers, outcome);
      judgement.is_brief = true;
      return judgement;
    }
  }
  const std::vector<Fault> faults = find_faults(spec, evidence.sample(), evidence.marginals());
  for (const Fault& fault : faults) {
    if (fault.is_warning) {
      judgement.warnings.push_back(fault.notice);
    }
    if (fault.notice.code == "stuck_chain" || fault.notice.code == "constant_parameter") {
      outcome.mixing_ess = 0;
    }
  }

  const Blockers blockers = blockers_of(evidence, faults, question.thorough);
  std::optional<Identity> cause;
  if (blockers.empty()) {
    outcome.effective_draws = std::min(look->stein_ess, evidence.mixing_ess());
    decide(outcome, Verdict::converged, say::converged(*outcome.effective_draws));
  } else if (finds_bias(blockers) && look->draws >= spec.settings.min_draws) {
    cause = decide_bias(evidence, judgement);
  } else {
    wait_for(blockers, outcome);
  }
  outcome.max_r_hat = largest_rank_r_hat(evidence.sample(), evidence.marginals());
  outcome.worst_parameters = worst_errors(evidence, cause);
  return judgement;
}

Outcome unjudged_outcome(const RunSpec& spec, const std::vector<std::uint64_t>& lengths) {
  if (spec.settings.scale == Scale::none) {
    return blocked_by({"unscaled", say::unscaled()});
  }
  if (const Indices missing = missing_chains(lengths, first_look); !missing.empty()) {
    return blocked_by({"missing_chains", say::missing(spec, missing)});
  }
  const auto shortest = std::ranges::min_element(lengths);
  Outcome outcome = blocked_by(
      {"too_few_draws",
       say::too_few_draws(first_look, static_cast<std::size_t>(shortest - lengths.begin()),
                          *shortest)});
  // What independent draws would need.
  const double at_best = std::ceil(spec.settings.target_ess / static_cast<double>(spec.chains));
  outcome.draws_needed =
      std::max({first_look, spec.settings.min_draws, static_cast<std::uint64_t>(at_best)});
  return outcome;
}

}  // namespace ksdmon::core
