// A run's turns on the pool. Each is one slice of work, after which the run goes to the back of the
// queue, so a huge run delays a small one by a slice at most, or by the pool's longest wait.
#include <chrono>
#include <exception>
#include <utility>

#include "platform/system.h"
#include "server/engine/run.h"

namespace ksdmon::server {

bool Run::wants_work() const {
  const Summary& latest = *gate_.latest();
  const bool behind = !latest.settled || latest.report.draws < stored_draws_;
  return state_ == State::live && !closing_ && !turns_.stalled && behind;
}

bool Run::wants_release() const {
  if (!turns_.in_memory) {
    return false;
  }
  if (state_ != State::live || closing_) {
    return true;
  }
  // Loading costs time, so the sums stay for a slow sampler, and for a client that reconnects.
  const bool memory_is_tight = services_.memory.used() > services_.memory.left();
  const int seconds = open_streams_ > 0 ? 600 : (memory_is_tight ? 0 : 2);
  return Clock::now() - last_activity_ >= std::chrono::seconds(seconds);
}

void Run::schedule() {
  if (!turns_.scheduled) {
    // Without the memory, as after a restart with a lower limit, the run waits for a later tick.
    turns_.scheduled = wants_work() ? turns_.in_memory || budget_.try_reserve_sums(accepted_draws_)
                                    : wants_release();
    if (turns_.scheduled) {
      services_.pool.submit([self = shared_from_this()] { self->take_turn(); });
    }
  }
  trim_memory();
}

// Advances the sums from `known`, or lets them go if that is null.
Run::TurnResult Run::work_on_sums(std::vector<std::uint64_t> lengths, const Summary* known) {
  TurnResult result;
  try {
    if (known == nullptr) {
      result.checkpoint = sums_ && !gone() ? sums_->last_checkpoint() : core::Checkpoint();
      sums_.reset();
      return result;
    }
    const auto start = Clock::now();
    if (!sums_) {
      sums_ = std::make_unique<Sums>(identity_, lengths, services_.storage, services_.pool);
      // Sums that fail twice from the same checkpoint may be failing because of it.
      result.checkpoint_fault =
          failures_since_checkpoint_ < 2 ? sums_->restore() : "the sums have failed from it twice";
    }
    result.summary = sums_->advance(std::move(lengths), *known);
    result.checkpoint = sums_->periodic_checkpoint();
    if (!result.checkpoint.empty()) {
      failures_since_checkpoint_ = 0;
    }
    services_.telemetry.compute.observe(Clock::now() - start);
  } catch (const std::exception&) {
    sums_.reset();
    ++failures_since_checkpoint_;
    result = {.failure = current_refusal()};
  }
  return result;
}

void Run::take_turn() {
  platform::lower_thread_priority(platform::Priority::sums);
  SummaryPtr known;
  std::vector<std::uint64_t> lengths;
  {
    const Lock lock(mutex_);
    if (wants_work()) {
      known = gate_.latest();
      lengths = lengths_locked();
      turns_.in_memory = true;
    }
  }
  TurnResult result = work_on_sums(std::move(lengths), known.get());

  const Guard guard(*this);
  turns_.scheduled = false;
  turns_.in_memory = sums_ != nullptr;
  if (!result.checkpoint_fault.empty()) {
    log_.fault(Level::warning, "checkpoint_ignored", result.checkpoint_fault);
  }
  if (result.summary) {
    if (!same_decision(gate_.latest()->report, known->report)) {
      // A person's stop came during the slice, and stands. The sums adopt it in their next turn.
      auto summary = std::make_shared<Summary>(*result.summary);
      static_cast<Outcome&>(summary->report) = static_cast<const Outcome&>(gate_.latest()->report);
      result.summary = std::move(summary);
    }
    gate_.offer(std::move(result.summary));
    grant_credit();
    announce();
    store_final_reports();
  }
  if (result.failure && state_ == State::live) {
    turns_.stalled = true;
    log_.fault(Level::error, "sums_failed", result.failure->what());
    end_chain_streams(*result.failure);
  }
  if (!turns_.in_memory) {
    services_.memory_freed = true;
  }
  if (!turns_.in_memory || !result.checkpoint.empty()) {
    gate_.flush();
  }
  if (!result.checkpoint.empty() &&
      result.checkpoint.size() < services_.storage.disk_usage().room) {
    commits_.checkpoint = std::move(result.checkpoint);
  }
  if (state_ == State::live) {
    commit_summary_if_due();
    if (!commits_.checkpoint.empty()) {
      request_commit();
    }
  }
  schedule();
  changed_.notify_all();
}

}  // namespace ksdmon::server
