#pragma once

#include <ksdmon/report.h>
#include <ksdmon/settings.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "core/draws/draw_source.h"
#include "core/epoch/epoch_sums.h"

namespace ksdmon::core {

struct Judgement {
  Outcome outcome;  // With no stop: that is stop_policy.h's business.
  std::vector<Notice> warnings;
  std::optional<double> typical_diagonal;
  bool is_brief = false;  // It has no warnings, R-hat or worst parameters.
};

struct Question {
  std::vector<std::uint64_t> lengths;  // As take_look() wants them.
  std::optional<std::uint64_t> first_kept_draw;
  bool thorough = false;  // Every check is made, even where cheaper ones already say to wait.
  // Another look follows at once. Unless this one may decide, it makes do with the criteria.
  bool is_passing = false;
  bool is_only_look = false;
};

// Takes a look, and goes through the faults and the criteria to its verdict.
Judgement judge(const RunSpec& spec, const DrawSource& source, const EpochSums& sums,
                const Question& question);

// The outcome of a run that the rule has not looked at.
Outcome unjudged_outcome(const RunSpec& spec, const std::vector<std::uint64_t>& lengths);

}  // namespace ksdmon::core
