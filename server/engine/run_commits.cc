// How a run's changes reach the disk, and what follows when they do or do not.
#include <algorithm>
#include <utility>

#include "server/engine/run.h"
#include "text/text.h"

namespace ksdmon::server {

template <typename Done>
void Run::wait_for_commit(Guard& guard, const Done& done) {
  const std::uint64_t begun = commits_.begun;
  while (!done()) {
    if (commits_.last_failed > begun) {
      throw commits_.failure->at(run_place(identity_->spec.name));
    }
    if (closing_ || state_ == State::gone) {
      check_live();
    }
    request_commit();
    guard.lock.wait(changed_);
  }
}

void Run::create() {
  Guard guard(*this);
  wait_for_commit(guard, [this]() KSDMON_REQUIRES(mutex_) { return state_ == State::live; });
}

RunSnapshot Run::stop(std::string_view note) {
  constexpr std::size_t most_note_bytes = 1000;
  Guard guard(*this);
  check_live();
  const SummaryPtr latest = gate_.latest();
  const std::uint64_t shortest = std::ranges::min_element(chains_, {}, &Chain::stored)->stored;
  const Outcome outcome =
      core::stopped_on_request(latest->report, shortest, printable(note, most_note_bytes));
  if (!same_decision(outcome, latest->report)) {
    auto summary = std::make_shared<Summary>(*latest);
    static_cast<Outcome&>(summary->report) = outcome;
    gate_.offer(std::move(summary));
  }
  wait_for_commit(guard, [this]() KSDMON_REQUIRES(mutex_) { return !gate_.holding_decision(); });
  return snapshot_locked();
}

void Run::remove() {
  Guard guard(*this);
  check_live();
  commits_.remove = true;
  wait_for_commit(guard, [this]() KSDMON_REQUIRES(mutex_) { return state_ == State::gone; });
}

bool Run::remove_if_idle_since(std::int64_t unix_ms) {
  Guard guard(*this);
  if (state_ != State::live || closing_ || open_streams_ > 0 ||
      std::max(updated_unix_ms_, commits_.received_unix_ms) > unix_ms) {
    return false;
  }
  commits_.remove = true;
  wait_for_commit(guard, [this]() KSDMON_REQUIRES(mutex_) { return state_ == State::gone; });
  return true;
}

void Run::request_commit() {
  if (!std::exchange(commits_.requested, true)) {
    services_.committer.enqueue(shared_from_this());
  }
}

bool Run::gathers() const {
  return gathering_.applies() && gate_.latest()->report.stop_cause == StopCause::none;
}

void Run::commit_draws() {
  if (commits_.oldest_queued) {
    commits_.draws_due = true;
    request_commit();
  }
}

// A mere point of history can wait for the next tick.
void Run::commit_summary_if_due() {
  if (gate_.to_store() && (!gathering_.applies() || gate_.is_urgent())) {
    request_commit();
  }
}

void Run::commit_what_waits() {
  if (gate_.to_store()) {
    commits_.summary_due = true;
    request_commit();
  }
  if (commits_.oldest_queued && Clock::now() - *commits_.oldest_queued >= gathering_.patience()) {
    commit_draws();
  }
}

RunChanges Run::take_changes() {
  const Guard guard(*this);
  commits_.requested = false;
  ++commits_.begun;
  RunChanges changes{.run = identity_};
  if (state_ == State::gone) {
    return changes;
  }
  if (std::exchange(commits_.remove, false)) {
    changes.remove = true;
    return changes;
  }
  changes.create = state_ == State::creating;
  if (std::exchange(commits_.summary_due, false) || !gathering_.applies() || gate_.is_urgent()) {
    changes.summary = gate_.to_store();
  }
  if (changes.create) {
    changes.summary = gate_.latest();
  }
  changes.checkpoint = std::exchange(commits_.checkpoint, {});
  if (!std::exchange(commits_.draws_due, false) && gathers()) {
    return changes;
  }
  changes.received_unix_ms = commits_.received_unix_ms;
  commits_.queued_bytes = commits_.queued_chains = 0;
  for (std::size_t index = 0; index < chains_.size(); ++index) {
    Chain& chain = chains_[index];
    if (chain.queued.count > 0) {
      changes.draws.push_back({index, chain.stored, std::exchange(chain.queued, {})});
    }
  }
  commits_.oldest_in_commit =
      std::exchange(commits_.oldest_queued, std::nullopt).value_or(Clock::now());
  return changes;
}

void Run::changes_done(const RunChanges& changes, const std::optional<Refusal>& failure) {
  const Guard guard(*this);
  if (failure) {
    commit_failed(changes, *failure);
  } else {
    commit_succeeded(changes);
  }
  std::uint64_t queued_bytes = 0;
  for (const Chain& chain : chains_) {
    queued_bytes += batch_bytes(chain.queued);
  }
  budget_.set_unstored(queued_bytes);
  announce();
  store_final_reports();
  wake_streams(/*only_finishing=*/true);
  schedule();
  changed_.notify_all();
}

void Run::commit_succeeded(const RunChanges& changes) {
  if (changes.remove) {
    state_ = State::gone;
    budget_.run_removed();
    services_.memory_freed = true;
    end_everything({Cause::unknown_run, "the run was deleted"});
    return;
  }
  if (changes.create) {
    state_ = State::live;
  }
  if (changes.summary) {
    gate_.stored(changes.summary);
    commit_summary_if_due();
  }
  for (const ChainDraws& draws : changes.draws) {
    Chain& chain = chains_[draws.chain];
    chain.stored += draws.batch.count;
    stored_draws_ += draws.batch.count;
    services_.telemetry.stored_draws += draws.batch.count;
    if (chain.stream) {
      wakes_.push_back(chain.stream->wake_);
    }
  }
  if (!changes.draws.empty()) {
    grant_credit();
    updated_unix_ms_ = changes.received_unix_ms;
    services_.telemetry.acknowledgement.observe(Clock::now() - commits_.oldest_in_commit);
    wake_watchers();
  }
}

void Run::commit_failed(const RunChanges& changes, const Refusal& failure) {
  if (!commits_.failure || commits_.last_failed + 1 != commits_.begun) {
    log_.fault(Level::error, "write_failed", failure.what());
  }
  commits_.failure = failure;
  commits_.last_failed = commits_.begun;
  if (changes.create) {
    state_ = State::gone;
    return;
  }
  if (changes.remove) {
    request_commit();  // For what the removal was taken in place of.
    return;
  }
  for (const ChainDraws& draws : changes.draws) {
    // What is queued behind the lost draws would leave a gap.
    Chain& chain = chains_[draws.chain];
    chain.queued = {};
    accepted_draws_ -= std::exchange(chain.accepted, chain.stored) - chain.stored;
    chain_refused(draws.chain, failure);
    end_stream(chain, failure.at("draw " + std::to_string(chain.stored) + " was not stored"));
  }
  if (changes.summary) {
    gate_.not_stored();
    if (gate_.holding_decision()) {
      end_chain_streams(failure);  // They would wait for a report that cannot be shown.
    }
  }
}

}  // namespace ksdmon::server
