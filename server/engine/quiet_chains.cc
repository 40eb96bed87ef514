#include "server/engine/quiet_chains.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "server/engine/snapshot.h"

namespace ksdmon::server {
namespace {

// Chains that go at the same pace are never quite level.
constexpr std::uint64_t least_lag = 16;
constexpr std::size_t most_named_chains = 3;

}  // namespace

void QuietChains::note_refusal(std::size_t chain, std::uint64_t draws, std::string cause) {
  chains_[chain].draws = draws;
  chains_[chain].refusal = std::move(cause);
}

void QuietChains::note_growth(Clock::time_point now, std::span<const Sighting> seen) {
  const Clock::time_point growth_before = last_growth_;
  for (std::size_t index = 0; index < chains_.size(); ++index) {
    Chain& chain = chains_[index];
    if (seen[index].draws != chain.draws) {
      if (chain.heard && chain.refusal.empty()) {
        longest_turn_ = std::max(longest_turn_, growth_before - *chain.heard);
      }
      chain = {.draws = seen[index].draws, .heard = now};
      last_growth_ = now;
    }
    longest_ = std::max(longest_, chain.draws);
  }
}

bool QuietChains::is_quiet(Chain& chain, const Sighting& seen, Clock::time_point now) const {
  if (!chain.refusal.empty()) {
    return chain.draws < longest_;
  }
  const std::optional<std::uint64_t>& most = spec_.settings.max_draws;
  const bool bars_limit = most && chain.draws < *most && *most <= longest_;
  // One that has not begun may be warming up, or come after the others: that is `missing_chains`.
  const bool lags = chain.draws > 0 && chain.draws + least_lag <= longest_;
  if (!seen.may_send || !(lags || bars_limit)) {
    chain.behind_since.reset();
    return false;
  }
  chain.behind_since = chain.behind_since.value_or(now);
  const Clock::duration patience =
      std::max(seen.connected || chain.draws == 0 ? patience_ : patience_ / 3, 3 * longest_turn_);
  // A run that pauses or ends as a whole leaves chains of unequal length too.
  const bool left_behind = bars_limit || longest_ >= 2 * chain.draws ||
                           last_growth_ - chain.heard.value_or(now) > patience;
  return left_behind && now - *chain.behind_since > patience;
}

std::string QuietChains::held_back(const Outcome& outcome, std::uint64_t draws) const {
  const Settings& settings = spec_.settings;
  const bool limits_apply = !settings.advisory && outcome.stop_cause == StopCause::none;
  if (limits_apply && settings.max_draws && draws >= *settings.max_draws) {
    return "";
  }
  std::string held;
  const auto add = [&](const std::string& what) { held += (held.empty() ? "" : " and ") + what; };
  if (outcome.verdict == Verdict::running && settings.scale != Scale::none) {
    add("the verdict");
  }
  if (limits_apply && settings.max_ksd) {
    add("the stop at max_ksd");
  }
  if (limits_apply && settings.max_draws) {
    add("the stop at max_draws = " + std::to_string(*settings.max_draws));
  }
  return held;
}

std::string QuietChains::describe(std::span<const std::size_t> quiet) const {
  std::string text;
  for (const std::size_t index : quiet.first(std::min(quiet.size(), most_named_chains))) {
    const Chain& chain = chains_[index];
    text += (text.empty() ? "chain " : "; chain ") + std::to_string(index) +
            (chain.refusal.empty() ? " has gone quiet after " : " was refused after ") +
            std::to_string(chain.draws) + (chain.draws == 1 ? " draw" : " draws") +
            (chain.refusal.empty() ? "" : " (" + chain.refusal + ")");
  }
  if (quiet.size() > most_named_chains) {
    text += "; " + std::to_string(quiet.size()) + " chains in all send no more";
  }
  return text;
}

void QuietChains::update(Clock::time_point now, std::span<const Sighting> seen,
                         const Outcome& outcome) {
  note_growth(now, seen);
  std::vector<std::size_t> quiet;
  std::uint64_t shortest = std::numeric_limits<std::uint64_t>::max();
  for (std::size_t index = 0; index < chains_.size(); ++index) {
    Chain& chain = chains_[index];
    if (is_quiet(chain, seen[index], now) && !held_back(outcome, chain.draws).empty()) {
      quiet.push_back(index);
      shortest = std::min(shortest, chain.draws);
    }
  }
  if (quiet.empty()) {
    warning_.reset();
    return;
  }
  std::string message = describe(quiet) + ". That holds back " + held_back(outcome, shortest) +
                        ", for which every chain must go on: resume " +
                        (quiet.size() == 1 ? "it" : "them") + ", or stop the run";
  if (!warning_ || warning_->message != message) {
    warning_ = std::make_shared<Notice>(Notice{std::string(quiet_chain_code), std::move(message)});
  }
}

}  // namespace ksdmon::server
