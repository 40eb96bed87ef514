#pragma once

#include <ksdmon/draws.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/checkpoint/checkpoint.h"
#include "server/engine/refusal.h"
#include "server/engine/snapshot.h"

namespace ksdmon::server {

struct StoredRun {
  std::shared_ptr<const RunIdentity> identity;
  SummaryPtr summary;
  std::vector<std::uint64_t> lengths;  // Of each chain.
  std::int64_t updated_unix_ms = 0;
};

struct ChainDraws {
  std::size_t chain = 0;
  std::uint64_t first_draw = 0;  // The stored length of the chain.
  DrawBatch batch;
};

// What one commit does to one run.
struct RunChanges {
  std::shared_ptr<const RunIdentity> run;
  bool create = false;  // Comes with a summary.
  bool remove = false;  // Comes alone.
  std::vector<ChainDraws> draws;
  std::int64_t received_unix_ms = 0;  // Of the newest of `draws`.
  SummaryPtr summary;                 // Null keeps the stored one.
  core::Checkpoint checkpoint;        // Empty keeps the stored one.
};

struct DiskUsage {
  std::uint64_t used = 0;  // By the store.
  std::uint64_t room = 0;  // What its file system has left for draws.
};

// Where runs outlive the process. Failures are thrown as a Refusal.
class Storage {
 public:
  virtual ~Storage() = default;

  // One thread at a time may call these.
  virtual std::vector<StoredRun> load() = 0;
  // All or nothing, and durable on return.
  virtual void commit(std::span<const RunChanges> changes) = 0;
  // Frees a little of the space of removed runs, and finds out whether a fault has passed. True
  // while there is more to free. Never throws.
  virtual bool sweep() = 0;

  // Any thread may call these at any time.
  virtual std::int64_t new_run_id() = 0;
  [[nodiscard]] virtual DrawBatch read_draws(const RunIdentity& run, std::size_t chain,
                                             std::uint64_t first, std::size_t count) const = 0;
  // Empty if there is none.
  [[nodiscard]] virtual core::Checkpoint read_checkpoint(const RunIdentity& run) const = 0;
  [[nodiscard]] virtual DiskUsage disk_usage() const = 0;
  // Why a commit would fail now, if that is known.
  [[nodiscard]] virtual std::optional<Refusal> fault() const = 0;
};

}  // namespace ksdmon::server
