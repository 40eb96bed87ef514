// Whether and why the chains are told to stop. The first cause stands.
#pragma once

#include <ksdmon/report.h>
#include <ksdmon/settings.h>

#include <cstdint>
#include <string>

namespace ksdmon::core {

// Whether max_ksd or max_draws may still stop the run.
bool limits_apply(const Settings& settings, const Outcome& outcome);

// After a look: stops the run if its verdict asks for that.
void stop_on_verdict(const Settings& settings, Outcome& outcome);

// A stop for another cause than a verdict. A run with no verdict gets `stopped`.
void stop_at(Outcome& outcome, std::uint64_t draws_per_chain, StopCause cause, std::string message);

}  // namespace ksdmon::core
