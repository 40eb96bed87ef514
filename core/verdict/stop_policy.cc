#include "core/verdict/stop_policy.h"

#include <utility>

namespace ksdmon::core {

bool limits_apply(const Settings& settings, const Outcome& outcome) {
  return !settings.advisory && outcome.stop_cause == StopCause::none;
}

void stop_on_verdict(const Settings& settings, Outcome& outcome) {
  const auto asked = [&](Verdict verdict, StopOn alone) {
    return outcome.verdict == verdict &&
           (settings.stop_on == StopOn::either || settings.stop_on == alone);
  };
  if (!settings.advisory &&
      (asked(Verdict::converged, StopOn::converged) || asked(Verdict::biased, StopOn::biased))) {
    outcome.stop_cause = StopCause::verdict;
    outcome.stop_message = outcome.reason;
  }
}

void stop_at(Outcome& outcome, std::uint64_t draws_per_chain, StopCause cause,
             std::string message) {
  if (outcome.stop_cause != StopCause::none) {
    return;
  }
  if (outcome.verdict == Verdict::running) {
    outcome.verdict = Verdict::stopped;
    outcome.reason = message;
    outcome.decided_at = draws_per_chain;
    if (!outcome.last_look) {
      outcome.blockers.clear();  // They were about a moment, not about these draws.
    }
  }
  outcome.stop_cause = cause;
  outcome.stop_message = std::move(message);
}

}  // namespace ksdmon::core
