#pragma once

#include <ksdmon/report.h>
#include <ksdmon/settings.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "core/draws/draw_source.h"
#include "core/verdict/look.h"

namespace ksdmon::core {

struct Judgement {
  Outcome outcome;  // With no stop: that is stop_policy.h's business.
  std::vector<Notice> warnings;
};

// The verdict on the first n draws of every chain; docs/verdicts.md states the rule.
Judgement judge(const RunSpec& spec, const DrawSource& source, std::uint64_t n,
                const std::optional<Look>& look);

// The outcome of a run that the rule has not looked at.
Outcome unjudged_outcome(const RunSpec& spec, const std::vector<std::uint64_t>& lengths);

}  // namespace ksdmon::core
