// What a look must meet; docs/verdicts.md states the rule.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/verdict/evidence.h"

namespace ksdmon::core {

// A criterion passes, or else gives one of these.
struct Finding {
  enum class Effect : std::uint8_t {
    waits,   // More draws should settle it.
    blocks,  // They may never.
    biased,
  };

  Effect effect = Effect::waits;
  std::string message;
  double growth = 1;  // By what factor the run must grow, if it waits.
};

// In order. What a stage finds would follow from a failure in an earlier one.
enum class Stage : std::uint8_t {
  mixing,
  fit,
  hidden_mixing,  // This and the next read the draws again.
  close_fit,
  accusation,  // Only before `biased`.
  always,
};

struct Criterion {
  std::string_view code;
  Stage stage;
  std::optional<Finding> (*check)(Evidence&);
};

std::span<const Criterion> criteria();

// The mixing ESS that every parameter needs.
inline double target_mixing_ess(const Settings& settings) { return settings.target_ess / 2; }

}  // namespace ksdmon::core
