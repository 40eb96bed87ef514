#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <functional>
#include <limits>
#include <map>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <utility>

#include "core/draws/draw_source.h"
#include "server/engine/refusal.h"
#include "server/engine/storage.h"

namespace ksdmon::server {

// Storage in memory, whose commits can be held up or made to fail. Thread-safe.
class FakeStorage final : public Storage {
 public:
  struct Entry {
    StoredRun run;
    core::MemoryDraws draws;
    std::string checkpoint;
  };
  using Contents = std::map<std::int64_t, Entry>;
  using Condition = std::function<bool(const RunChanges&)>;

  explicit FakeStorage(Contents contents = {})
      : contents_(std::move(contents)),
        last_id_(contents_.empty() ? 0 : contents_.rbegin()->first) {}

  // What a crash at this moment would leave.
  Contents contents() const {
    const std::lock_guard lock(mutex_);
    return contents_;
  }

  // Commits with such a change wait, or fail, until the condition is replaced.
  void hold_if(Condition condition) { replace(hold_if_, std::move(condition)); }
  void fail_if(Condition condition) { replace(fail_if_, std::move(condition)); }

  std::vector<StoredRun> load() override {
    std::vector<StoredRun> runs;
    for (const auto& [id, entry] : contents()) {
      runs.emplace_back(entry.run).lengths = entry.draws.lengths();
    }
    return runs;
  }

  void commit(std::span<const RunChanges> group) override {
    std::unique_lock lock(mutex_);
    const auto meets = [&](const Condition& condition) {
      return condition && std::ranges::any_of(group, condition);
    };
    replaced_.wait(lock, [&] { return !(holding = meets(hold_if_)); });
    if (meets(fail_if_)) {
      ++failures;
      throw Refusal(Cause::disk, "the disk is full");
    }
    commits_with_draws += std::ranges::any_of(group, has_draws) ? 1 : 0;
    for (const RunChanges& changes : group) {
      apply(changes);
    }
  }

  bool sweep() override { return false; }
  std::int64_t new_run_id() override { return ++last_id_; }

  DrawBatch read_draws(const RunIdentity& run, std::size_t chain, std::uint64_t first,
                       std::size_t count) const override {
    const std::lock_guard lock(mutex_);
    if (unreadable || !contents_.contains(run.id)) {
      throw Refusal(Cause::damaged_store, "the draws are missing");
    }
    return contents_.at(run.id).draws.read(chain, first, count);
  }

  core::Checkpoint read_checkpoint(const RunIdentity& run) const override {
    const std::lock_guard lock(mutex_);
    ++checkpoint_reads;
    if (checkpoint_unreadable) {
      throw std::length_error("absurd size");
    }
    core::Checkpoint checkpoint;
    checkpoint.append(contents_.contains(run.id) ? contents_.at(run.id).checkpoint : "");
    return checkpoint;
  }

  DiskUsage disk_usage() const override { return {0, std::numeric_limits<std::uint64_t>::max()}; }

  std::optional<Refusal> fault() const override { return std::nullopt; }

  static bool has_draws(const RunChanges& changes) { return !changes.draws.empty(); }
  static bool has_decision(const RunChanges& changes) {
    return changes.summary && changes.summary->report.verdict != Verdict::running;
  }

  std::atomic<bool> holding = false;
  std::atomic<bool> unreadable = false;
  std::atomic<bool> checkpoint_unreadable = false;
  mutable std::atomic<int> checkpoint_reads = 0;
  std::atomic<int> failures = 0;
  std::atomic<int> commits_with_draws = 0;

 private:
  void replace(Condition& old, Condition condition) {
    const std::lock_guard lock(mutex_);
    old = std::move(condition);
    replaced_.notify_all();
  }

  void apply(const RunChanges& changes) {
    const RunIdentity& run = *changes.run;
    if (changes.remove) {
      contents_.erase(run.id);
    }
    if (changes.create) {
      contents_.emplace(run.id, Entry{{changes.run}, core::MemoryDraws(run.spec.chains)});
    }
    for (const ChainDraws& draws : changes.draws) {
      core::MemoryDraws& stored = contents_.at(run.id).draws;
      if (stored.lengths()[draws.chain] != draws.first_draw) {
        throw std::logic_error("these draws do not follow the stored ones");
      }
      stored.append(draws.chain, draws.batch);
    }
    if (changes.summary) {
      contents_.at(run.id).run.summary = changes.summary;
    }
    if (!changes.checkpoint.empty()) {
      contents_.at(run.id).checkpoint = changes.checkpoint.joined();
    }
  }

  mutable std::mutex mutex_;
  std::condition_variable replaced_;
  Contents contents_;
  Condition hold_if_;
  Condition fail_if_;
  std::atomic<std::int64_t> last_id_;
};

}  // namespace ksdmon::server
