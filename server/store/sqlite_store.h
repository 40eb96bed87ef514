#pragma once

#include <atomic>
#include <condition_variable>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/parallel/mutex.h"
#include "server/engine/storage.h"
#include "server/engine/telemetry.h"
#include "server/store/chunks.h"
#include "server/store/data_dir.h"
#include "server/store/database.h"

namespace ksdmon::server {

// Storage in one SQLite file with a write-ahead log. Thread-safe as Storage describes.
class SqliteStore final : public Storage {
 public:
  // With `fsync` a commit survives power loss; without, only the death of the process.
  // Throws, having written nothing, if the store is locked, damaged or of a newer format. One of an
  // older format is migrated, which may take long: `on_migration` is called first.
  SqliteStore(const std::filesystem::path& data_dir, bool fsync,
              const std::function<void()>& on_migration = {});
  ~SqliteStore() override;

  std::vector<StoredRun> load() override { return std::move(runs_at_start_); }
  void commit(std::span<const RunChanges> changes) override;
  bool sweep() override;

  std::int64_t new_run_id() override { return ++last_run_id_; }
  [[nodiscard]] DrawBatch read_draws(const RunIdentity& run, std::size_t chain, std::uint64_t first,
                                     std::size_t count) const override;
  [[nodiscard]] core::Checkpoint read_checkpoint(const RunIdentity& run) const override;
  [[nodiscard]] DiskUsage disk_usage() const override { return {used_bytes_, data_dir_.room()}; }
  [[nodiscard]] std::optional<Refusal> fault() const override;

 private:
  struct Reader {
    Database database;
    Chunk last_read;  // Short reads of neighbouring draws mostly hit it.
  };

  void open_readers();
  void find_removed_runs();
  void apply(const RunChanges& changes);
  void sweep_rows(std::int64_t run);
  void measure();
  void checkpoint_wal();
  template <typename Body>
  void in_transaction(Body body);
  template <typename Body>
  auto with_reader(Body body) const;
  void note_failure(const DatabaseError& error, bool writing) const;
  void note_success();
  [[nodiscard]] bool should_try_writing() const;
  [[nodiscard]] std::optional<Refusal> damage() const;

  DataDir data_dir_;
  std::vector<StoredRun> runs_at_start_;
  Database writer_;
  std::vector<std::int64_t> removed_runs_;  // That still have rows.
  bool has_pages_to_return_ = true;
  std::atomic<std::int64_t> last_run_id_ = 0;
  std::atomic<std::uint64_t> used_bytes_ = 0;

  mutable Mutex mutex_;
  mutable std::condition_variable reader_returned_;
  mutable std::vector<std::unique_ptr<Reader>> idle_readers_ KSDMON_GUARDED_BY(mutex_);
  mutable std::optional<Refusal> damage_
      KSDMON_GUARDED_BY(mutex_);  // Once set, nothing is written.
  mutable std::optional<Refusal> write_failure_ KSDMON_GUARDED_BY(mutex_);
  mutable Clock::time_point write_failed_at_ KSDMON_GUARDED_BY(mutex_);
};

}  // namespace ksdmon::server
