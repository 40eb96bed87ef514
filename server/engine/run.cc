// A run's life, and what readers see of it.
#include "server/engine/run.h"

#include <algorithm>
#include <utility>

namespace ksdmon::server {

Run::Guard::~Guard() {
  const std::vector<Wake> wakes = std::exchange(run_.wakes_, {});
  lock.unlock();
  for (const Wake& wake : wakes) {
    wake();
  }
}

Run::Run(StoredRun run, bool on_disk, Clock::duration quiet_after, Services& services)
    : identity_(std::move(run.identity)),
      gathering_(identity_->spec),
      services_(services),
      state_(on_disk ? State::live : State::creating),
      updated_unix_ms_(run.updated_unix_ms),
      gate_(run.summary),
      log_(services.telemetry, identity_->spec.name, run.summary),
      quiet_(identity_->spec, quiet_after),
      budget_(identity_->spec, !on_disk, services) {
  chains_.reserve(run.lengths.size());
  for (const std::uint64_t length : run.lengths) {
    chains_.push_back({.stored = length, .accepted = length});
    stored_draws_ += length;
  }
  accepted_draws_ = stored_draws_;
  grant_credit();
}

bool Run::exists() const {
  const Lock lock(mutex_);
  return state_ == State::live;
}

bool Run::gone() const {
  const Lock lock(mutex_);
  return state_ == State::gone;
}

void Run::check_live() const {
  if (closing_) {
    throw shutting_down();
  }
  if (state_ != State::live) {
    throw unknown_run(identity_->spec.name);
  }
}

RunSnapshot Run::snapshot() const {
  const Lock lock(mutex_);
  return snapshot_locked();
}

RunSnapshot Run::snapshot_locked() const {
  return {identity_,     gate_.visible(),  stored_draws_,   updated_unix_ms_,
          open_streams_, turns_.in_memory, quiet_.warning()};
}

std::vector<std::uint64_t> Run::stored_lengths() const {
  const Lock lock(mutex_);
  return lengths_locked();
}

std::vector<std::uint64_t> Run::lengths_locked() const {
  std::vector<std::uint64_t> lengths(chains_.size());
  std::ranges::transform(chains_, lengths.begin(), &Chain::stored);
  return lengths;
}

DrawBatch Run::read(std::size_t chain, std::uint64_t first, std::uint64_t end) const {
  const std::uint64_t most =
      std::max<std::uint64_t>(1, (1 << 20) / most_draw_bytes(identity_->spec));
  try {
    const Lock turn(services_.reader_at_store);
    return services_.storage.read_draws(*identity_, chain, first, std::min(most, end - first));
  } catch (const Refusal&) {
    const Lock lock(mutex_);
    check_live();  // Draws that went with their run are no damage.
    throw;
  }
}

void Run::announce() {
  const SummaryPtr& visible = gate_.visible();
  if (const SummaryPtr before = log_.note(visible); before != visible) {
    if (!same_decision(before->report, visible->report)) {
      look_for_quiet_chains();  // They may hold nothing back any more.
    }
    wake_streams(/*only_finishing=*/visible->report.stop_cause == before->report.stop_cause);
    wake_watchers();
  }
}

void Run::look_for_quiet_chains() {
  if (chains_.size() == 1) {
    return;
  }
  std::vector<QuietChains::Sighting> seen;
  seen.reserve(chains_.size());
  for (const Chain& chain : chains_) {
    seen.push_back({chain.accepted, chain.stream != nullptr,
                    chain.accepted == chain.stored && chain.accepted < chain.credit_until});
  }
  const std::shared_ptr<const Notice> before = quiet_.warning();
  quiet_.update(Clock::now(), seen, gate_.visible()->report);
  if (quiet_.warning() != before) {
    warning_for_samplers_.reset();
    wake_watchers();
  } else if (before != warning_for_samplers_) {
    // Only now: a client that narrows down on a bad draw is refused several times in a row.
    warning_for_samplers_ = before;
    log_.warn(*before);
    wake_streams(/*only_finishing=*/false);
  }
}

void Run::trim_memory() {
  budget_.trim(accepted_draws_, turns_.in_memory || turns_.scheduled || open_streams_ > 0);
}

void Run::tick() {
  const Guard guard(*this);
  if (state_ == State::live && !closing_) {
    commit_what_waits();
  }
  if (gate_.visible()->report.stop_cause == StopCause::none) {
    look_for_quiet_chains();
  }
  schedule();
}

void Run::close() {
  const Guard guard(*this);
  closing_ = true;
  end_everything(shutting_down());
  schedule();
  changed_.notify_all();
}

void Run::wait_until_closed() {
  Lock lock(mutex_);
  while (turns_.scheduled) {
    lock.wait(changed_);
  }
}

}  // namespace ksdmon::server
