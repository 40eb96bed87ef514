#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include "core/parallel/mutex.h"
#include "server/engine/refusal.h"
#include "server/engine/storage.h"

namespace ksdmon::server {

// Something with changes to store. Both calls come from the committer's thread, in turn.
class ChangeSource {
 public:
  virtual ~ChangeSource() = default;
  virtual RunChanges take_changes() = 0;
  virtual void changes_done(const RunChanges& changes, const std::optional<Refusal>& failure) = 0;
};

// The one thread that writes. Whatever arrives during a commit goes into the next one together, so
// many chains share the cost of a flush to disk. Thread-safe.
class Committer {
 public:
  explicit Committer(Storage& storage) : storage_(storage) {}
  ~Committer() { stop(); }
  Committer(const Committer&) = delete;
  Committer& operator=(const Committer&) = delete;

  // From now on, the storage's writing calls are this thread's alone.
  void start();
  // Commits what is queued first.
  void stop();

  // A source may be in the queue only once: from here until its take_changes().
  void enqueue(std::shared_ptr<ChangeSource> source);

 private:
  void work();
  std::shared_ptr<ChangeSource> next_source();
  void commit_group(std::size_t waiting);
  std::optional<Refusal> try_commit(std::span<const RunChanges> changes);
  std::optional<Refusal> commit_alone(RunChanges& changes);

  Storage& storage_;
  Mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::shared_ptr<ChangeSource>> queue_ KSDMON_GUARDED_BY(mutex_);
  bool stopping_ KSDMON_GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

// The memory that a batch's values take.
std::uint64_t batch_bytes(const DrawBatch& batch);

}  // namespace ksdmon::server
