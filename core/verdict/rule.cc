#include "core/verdict/rule.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace ksdmon::core {
namespace {

bool is_superseded(const Check& check, const std::vector<Found>& found) {
  return std::ranges::any_of(found, [&](const Found& earlier) {
    const Supersedes what = earlier.check->supersedes;
    // A limit is told beside any other reason, but divergences follow from a broken sampler.
    const bool may_follow =
        check.stage != Stage::limits ||
        (check.effect == Effect::withholds_converged && earlier.check->stage <= Stage::sampler);
    return may_follow && (what == Supersedes::all_later ||
                          (what == Supersedes::later_stages && check.stage > earlier.check->stage));
  });
}

bool has_effect(const std::vector<Found>& found, Effect effect) {
  return std::ranges::any_of(found, [=](const Found& one) { return one.check->effect == effect; });
}

bool surely_fails(Evidence& evidence) {
  return evidence.mixing_ess().ess >=
             std::min(threshold::least_accusing_ess, 2 * evidence.target_ess()) &&
         std::ranges::count(evidence.misfits(), Misfit::Standing::sure, &Misfit::standing) > 0;
}

// While an identity surely fails, the checks of bias take the place of the finer ones of mixing.
bool applies(const Check& check, Evidence& evidence) {
  if (check.stage != Stage::bias && check.stage != Stage::mixing) {
    return true;
  }
  return (evidence.occasion.seeks_bias && surely_fails(evidence)) == (check.stage == Stage::bias);
}

std::vector<Found> examine(Evidence& evidence, std::vector<Found> found) {
  for (const Check& check : checks()) {
    const auto* find = std::get_if<Check::FromLook>(&check.find);
    if (find != nullptr && !is_superseded(check, found) && applies(check, evidence)) {
      if (std::optional<Finding> finding = (*find)(evidence)) {
        found.push_back({&check, std::move(*finding)});
      }
    }
  }
  return found;
}

}  // namespace

std::vector<Found> inspect(const Inspection& run) {
  std::vector<Found> found;
  for (const Check& check : checks()) {
    const auto* find = std::get_if<Check::FromDraws>(&check.find);
    if (find != nullptr && !is_superseded(check, found)) {
      if (std::optional<Finding> finding = (*find)(run)) {
        found.push_back({&check, std::move(*finding)});
      }
    }
  }
  return found;
}

Decision decide(Evidence& evidence, bool inspects_draws) {
  const std::vector<Found> of_draws =
      inspects_draws ? inspect(evidence.inspection()) : std::vector<Found>();
  std::vector<Found> found = examine(evidence, of_draws);
  if (!evidence.occasion.seeks_bias && evidence.has_searched() && surely_fails(evidence)) {
    evidence.occasion.seeks_bias = true;
    found = examine(evidence, of_draws);
  }

  Decision decision;
  std::ranges::copy_if(found, std::back_inserter(decision.warnings),
                       [](const Found& one) { return one.check->is_warning; });
  const bool is_excused = has_effect(found, Effect::withholds_biased);
  const auto is_beside = [&](const Found& one) { return one.check->stage == Stage::limits; };
  std::erase_if(found, [](const Found& one) { return one.check->effect == Effect::warns; });
  // What withholds only `biased` is the reason for any other failure, and otherwise none.
  const bool fails = std::ranges::any_of(found, [&](const Found& one) {
    return one.check->stage > Stage::sampler && !is_beside(one);
  });
  std::erase_if(found, [&](const Found& one) {
    return one.check->effect == Effect::withholds_biased
               ? !fails
               : is_excused && one.check->stage > Stage::sampler && !is_beside(one);
  });
  if (found.empty()) {
    decision.verdict = Verdict::converged;
  } else if (has_effect(found, Effect::accuses) && !has_effect(found, Effect::withholds_any) &&
             (found.front().finding.is_sure || surely_fails(evidence))) {
    decision.verdict = Verdict::biased;
  }
  decision.reasons = std::move(found);
  return decision;
}

std::vector<std::string_view> check_warning_codes() {
  std::vector<std::string_view> codes;
  for (const Check& check : checks()) {
    if (check.is_warning && std::ranges::count(codes, check.code) == 0) {
      codes.push_back(check.code);
    }
  }
  return codes;
}

}  // namespace ksdmon::core
