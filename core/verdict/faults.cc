#include "core/verdict/faults.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "core/epoch/block_layout.h"
#include "core/statistics/agreement.h"
#include "core/statistics/broken_chains.h"
#include "core/statistics/edges.h"
#include "core/statistics/funnel.h"
#include "core/statistics/score_signs.h"
#include "core/wording/warnings.h"

namespace ksdmon::core {
namespace {

struct Inspected {
  const RunSpec& spec;
  const ChainSample& sample;
  const Marginals& marginals;
  std::optional<Disagreement> disagreement = find_disagreement(sample, marginals);
};

using Words = std::optional<std::string>;

struct FaultCheck {
  std::string_view code;
  Withholds withholds;
  Words (*find)(const Inspected&);
  bool may_follow = false;  // From any earlier one, so it is looked for only if there is none.
  bool is_warning = true;
};

template <typename Found, typename Say>
Words if_any(const Inspected& run, const Found& found, const Say& say) {
  if constexpr (is_optional<Found>) {
    return found ? Words(say(run.spec, *found)) : std::nullopt;
  } else {
    return found.empty() ? std::nullopt : Words(say(run.spec, found));
  }
}

// A funnel's shape alone is no fault, if the sampler copes with it.
bool is_troubled(const Funnel& funnel, const Settings& settings) {
  const bool diverges = funnel.divergent_share > settings.max_divergent_share;
  const bool lags = funnel.slowness > 2.5 && funnel.effective_draws < 10 * settings.target_ess;
  return (funnel.slope > 0.42 && (lags || diverges)) ||
         (funnel.slope > 0.27 && diverges && funnel.divergent_share > 0.02);
}

constexpr auto fault_checks = std::to_array<FaultCheck>({
    {"negated_scores", Withholds::nothing,
     [](const Inspected& run) {
       return scores_point_outward(run.sample, run.spec.dimension) ? Words(say::negated_scores())
                                                                   : std::nullopt;
     }},
    {"stuck_chain", Withholds::any_verdict,
     [](const Inspected& run) {
       return if_any(run, stuck_chains(run.sample, first_look), say::stuck);
     }},
    {"duplicate_chains", Withholds::any_verdict,
     [](const Inspected& run) { return if_any(run, copied_chains(run.sample), say::copied); }},
    {"constant_parameter", Withholds::any_verdict,
     [](const Inspected& run) {
       return if_any(run, constant_parameters(run.sample, run.marginals), say::constant);
     }},
    {"rounded_draws", Withholds::biased,
     [](const Inspected& run) {
       return if_any(run, rounded_parameters(run.sample, run.marginals), say::rounded);
     }},
    {.code = "zero_scores",
     .withholds = Withholds::any_verdict,
     .find =
         [](const Inspected& run) {
           return if_any(run, unscored_parameters(run.marginals), say::unscored);
         },
     .may_follow = true,
     .is_warning = false},
    {.code = "chains_disagree",
     .withholds = Withholds::any_verdict,
     .find =
         [](const Inspected& run) {
           const std::optional<Disagreement>& found = run.disagreement;
           return found && !found->modes.empty() ? Words(say::modes(run.spec, *found))
                                                 : std::nullopt;
         },
     .may_follow = true},
    {.code = "funnel",
     .withholds = Withholds::any_verdict,
     .find =
         [](const Inspected& run) {
           const std::optional<Funnel> found = steepest_funnel(run.sample, run.marginals);
           return found && is_troubled(*found, run.spec.settings)
                      ? Words(say::funnel(run.spec, *found))
                      : std::nullopt;
         },
     .may_follow = true},
    {.code = "chains_disagree",
     .withholds = Withholds::any_verdict,
     .find =
         [](const Inspected& run) {
           const Words apart = if_any(run, run.disagreement, say::apart);
           return apart ? apart
                        : if_any(run, find_odd_chain(run.sample, run.marginals), say::odd_chain);
         },
     .may_follow = true},
    {.code = "bounded_support",
     .withholds = Withholds::any_verdict,
     .find =
         [](const Inspected& run) {
           return if_any(run, bounded_parameters(run.sample, run.marginals), say::bounded);
         },
     .may_follow = true},
});

}  // namespace

std::vector<Fault> find_faults(const RunSpec& spec, const ChainSample& sample,
                               const Marginals& marginals) {
  std::vector<Fault> faults;
  bool explained = false;
  const Inspected run{spec, sample, marginals};
  for (const FaultCheck& check : fault_checks) {
    if (const Words words = check.may_follow && explained ? std::nullopt : check.find(run)) {
      faults.push_back({{std::string(check.code), *words}, check.withholds, check.is_warning});
      explained = explained || check.withholds == Withholds::any_verdict;
    }
  }
  return faults;
}

std::vector<std::string_view> fault_codes() {
  std::vector<std::string_view> codes;
  for (const FaultCheck& check : fault_checks) {
    if (check.is_warning && std::ranges::count(codes, check.code) == 0) {
      codes.push_back(check.code);
    }
  }
  return codes;
}

}  // namespace ksdmon::core
