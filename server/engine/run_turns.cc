// A run's turns on the pool. Each is one slice of work, after which the run goes to the back of the
// queue, so a huge run delays a small one by a slice at most.
#include <unistd.h>

#include <utility>

#include "server/engine/run.h"

namespace ksdmon::server {
namespace {

// On busy cores, acknowledgements and /metrics come before the sums. On Linux, this affects only
// the calling thread.
void lower_thread_priority() {
#ifdef __linux__
  [[maybe_unused]] thread_local const int niceness = nice(5);
#endif
}

}  // namespace

bool Run::sums_are_behind() const {
  const Summary& latest = *gate_.latest();
  return !latest.settled || latest.report.draws < stored_draws_;
}

bool Run::wants_work() const {
  return state_ == State::live && !closing_ && !stalled_ && sums_are_behind();
}

bool Run::wants_release() const {
  if (!in_memory_) {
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
  if (!turn_scheduled_) {
    // Without the memory, as after a restart with a lower limit, the run waits for a later tick.
    turn_scheduled_ = wants_work()
                          ? in_memory_ || working_memory_.try_set(memory_needed(accepted_draws_) +
                                                                  unstored_bytes_.amount())
                          : wants_release();
    if (turn_scheduled_) {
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
    }
    result.summary = sums_->advance(std::move(lengths), *known);
    result.checkpoint = sums_->periodic_checkpoint();
    services_.telemetry.compute.observe(Clock::now() - start);
  } catch (const std::exception&) {
    sums_.reset();
    result = {.failure = current_refusal()};
  }
  return result;
}

void Run::take_turn() {
  lower_thread_priority();
  SummaryPtr known;
  std::vector<std::uint64_t> lengths;
  {
    const std::lock_guard lock(mutex_);
    if (wants_work()) {
      known = gate_.latest();
      lengths = lengths_locked();
      in_memory_ = true;
    }
  }
  TurnResult result = work_on_sums(std::move(lengths), known.get());

  const Guard guard(*this);
  turn_scheduled_ = false;
  in_memory_ = sums_ != nullptr;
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
    stalled_ = true;
    services_.telemetry.log(Level::error, "sums_failed",
                            {{"run", identity_->spec.name}, {"message", result.failure->what()}});
    end_chain_streams(*result.failure);
  }
  if (!in_memory_) {
    services_.memory_freed = true;
  }
  if (!in_memory_ || !result.checkpoint.empty()) {
    gate_.flush();
  }
  if (!result.checkpoint.empty() &&
      result.checkpoint.size() < services_.storage.disk_usage().room) {
    checkpoint_ = std::move(result.checkpoint);
  }
  if (state_ == State::live && (gate_.to_store() || !checkpoint_.empty())) {
    request_commit();
  }
  schedule();
  changed_.notify_all();
}

}  // namespace ksdmon::server
