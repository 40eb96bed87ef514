// From a look, through the rule, to an outcome in words.
#pragma once

#include <ksdmon/report.h>
#include <ksdmon/settings.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "core/draws/draw_source.h"
#include "core/epoch/epoch_sums.h"
#include "core/parallel/thread_pool.h"
#include "core/verdict/findings.h"

namespace ksdmon::core {

struct Judgement {
  Outcome outcome;  // With no stop: that is stop_policy.h's business.
  std::vector<Notice> warnings;
  std::optional<Finding> cause;
  std::optional<double> typical_diagonal;
  bool is_brief = false;  // It has no warnings, R-hat, resolution, modes or worst parameters.
};

struct Question {
  std::vector<std::uint64_t> lengths;  // As take_look() wants them.
  std::optional<std::uint64_t> first_kept_draw;
  bool seeks_bias = false;  // As in Occasion.
  // Another look follows at once. Unless this one decides, it skips what only a reader needs.
  bool is_passing = false;
  bool is_only_look = false;
  bool shows_modes =
      false;  // Even if the rule does not ask for them, as when earlier looks had some.
  // The outcome of the look before. Without it, `target_mcse` is left aside.
  const Outcome* before = nullptr;
};

Judgement judge(const RunSpec& spec, const DrawSource& source, const EpochSums& sums,
                const Question& question, ThreadPool& pool);

// Whether a look at so many draws would plainly fail for `target_mcse`, which alone held `before`
// back.
bool is_far_from_targets(const Outcome& before, std::uint64_t draws);

// The outcome of a run that the rule has not looked at.
Outcome unjudged_outcome(const RunSpec& spec, const std::vector<std::uint64_t>& lengths);

}  // namespace ksdmon::core
