// A run's life, what readers see of it, and its share of memory and disk.
#include "server/engine/run.h"

#include <ksdmon/names.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "server/engine/text.h"

namespace ksdmon::server {
namespace {

// An upper estimate of a run's spec, chains, report and history.
std::uint64_t resident_bytes(const RunSpec& spec) {
  std::uint64_t bytes = (std::uint64_t{32} << 10) + (spec.chains * 320);
  for (const std::string& name : spec.parameter_names) {
    bytes += sizeof(std::string) + name.size();
  }
  return bytes;
}

Refusal memory_refusal(std::uint64_t more, const Budget& memory) {
  return {Cause::limit, "it needs " + size_text(more) + " more memory, and " +
                            size_text(memory.left()) + " is left of the server's --max-memory of " +
                            size_text(memory.limit())};
}

}  // namespace

Run::Guard::~Guard() {
  const std::vector<Wake> wakes = std::exchange(run_.wakes_, {});
  lock.unlock();
  for (const Wake& wake : wakes) {
    wake();
  }
}

Run::Run(StoredRun run, bool on_disk, Services& services)
    : identity_(std::move(run.identity)),
      services_(services),
      state_(on_disk ? State::live : State::creating),
      updated_unix_ms_(run.updated_unix_ms),
      gate_(run.summary),
      announced_(run.summary),
      resident_memory_(services.memory),
      working_memory_(services.memory),
      unstored_bytes_(services.unstored_bytes) {
  const std::uint64_t resident = resident_bytes(identity_->spec);
  if (!on_disk) {
    // A run that could not even start is refused now, before its sampler does.
    const std::uint64_t needed = resident + memory_needed(0);
    if (!resident_memory_.try_set(needed)) {
      throw memory_refusal(needed, services_.memory).at(run_place(identity_->spec.name));
    }
  }
  resident_memory_.set(resident);
  chains_.reserve(run.lengths.size());
  for (const std::uint64_t length : run.lengths) {
    chains_.push_back({.stored = length, .accepted = length});
    stored_draws_ += length;
  }
  accepted_draws_ = stored_draws_;
  grant_credit();
}

bool Run::exists() const {
  const std::lock_guard lock(mutex_);
  return state_ == State::live;
}

bool Run::gone() const {
  const std::lock_guard lock(mutex_);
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
  const std::lock_guard lock(mutex_);
  return snapshot_locked();
}

RunSnapshot Run::snapshot_locked() const {
  return {identity_, gate_.visible(), stored_draws_, updated_unix_ms_, open_streams_, in_memory_};
}

std::vector<std::uint64_t> Run::stored_lengths() const {
  const std::lock_guard lock(mutex_);
  return lengths_locked();
}

std::vector<std::uint64_t> Run::lengths_locked() const {
  std::vector<std::uint64_t> lengths(chains_.size());
  std::ranges::transform(chains_, lengths.begin(), &Chain::stored);
  return lengths;
}

DrawBatch Run::read(std::size_t chain, std::uint64_t first, std::uint64_t end) const {
  const std::uint64_t most = std::max<std::uint64_t>(1, (1 << 20) / draw_bytes(identity_->spec));
  try {
    return services_.storage.read_draws(*identity_, chain, first, std::min(most, end - first));
  } catch (const Refusal&) {
    const std::lock_guard lock(mutex_);
    check_live();  // Draws that went with their run are no damage.
    throw;
  }
}

void Run::announce() {
  const SummaryPtr before = std::exchange(announced_, gate_.visible());
  if (before == announced_) {
    return;
  }
  const Report& report = announced_->report;
  const Log& log = services_.telemetry.log;
  const std::string& name = identity_->spec.name;
  if (report.verdict != before->report.verdict) {
    log(Level::info, "verdict",
        {{"run", name},
         {"verdict", std::string(name_of(report.verdict))},
         {"draws", report.draws},
         {"message", report.reason}});
  }
  const bool stopped_now = report.stop_cause != before->report.stop_cause;
  if (stopped_now) {
    log(Level::info, "stop",
        {{"run", name},
         {"cause", std::string(name_of(report.stop_cause))},
         {"message", report.stop_message}});
  }
  for (const Notice& warning : report.warnings) {
    if (std::ranges::find(logged_warnings_, warning.code) == logged_warnings_.end()) {
      logged_warnings_.push_back(warning.code);
      log(Level::warning, "warning",
          {{"run", name}, {"code", warning.code}, {"message", warning.message}});
    }
  }
  for (const Chain& chain : chains_) {
    if (chain.stream && (stopped_now || chain.stream->finishing_)) {
      wakes_.push_back(chain.stream->wake_);
    }
  }
  wake_watchers();
}

std::uint64_t Run::memory_needed(std::uint64_t draws) const {
  return core::memory_bound(identity_->spec, draws);
}

void Run::reserve_memory(std::uint64_t draws, std::uint64_t more_bytes) {
  const std::uint64_t needed = memory_needed(draws) + unstored_bytes_.amount() + more_bytes;
  if (!working_memory_.try_set(needed)) {
    throw memory_refusal(needed - working_memory_.amount(), services_.memory);
  }
}

void Run::trim_memory() {
  const bool working = in_memory_ || turn_scheduled_ || open_streams_ > 0;
  const std::uint64_t needed =
      (working ? memory_needed(accepted_draws_) : 0) + unstored_bytes_.amount();
  working_memory_.set(std::min(needed, working_memory_.amount()));
}

void Run::admit(std::uint64_t draws, std::uint64_t bytes) {
  const DiskUsage disk = services_.storage.disk_usage();
  const std::uint64_t coming = services_.unstored_bytes.used() + bytes;
  if (disk.used + coming > services_.limits.disk) {
    throw Refusal(Cause::limit, "the store holds " + size_text(disk.used) +
                                    ", and these draws would pass the server's --max-disk of " +
                                    size_text(services_.limits.disk) + "; delete old runs");
  }
  if (coming > disk.room) {
    throw Refusal(Cause::disk, "the server's disk is full; delete old runs or free some space");
  }
  reserve_memory(accepted_draws_ + draws, bytes);
  unstored_bytes_.set(unstored_bytes_.amount() + bytes);
}

void Run::tick() {
  const Guard guard(*this);
  if (state_ == State::live && !closing_ && gate_.to_store()) {
    request_commit();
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
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return !turn_scheduled_; });
}

}  // namespace ksdmon::server
