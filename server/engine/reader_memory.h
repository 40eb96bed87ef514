// The memory that requests hold. It is lent from what the runs leave of --max-memory, and recalled
// when they need it, so no reader can make the server refuse a draw.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <unordered_set>

#include "core/parallel/mutex.h"
#include "server/engine/budget.h"
#include "server/engine/telemetry.h"

namespace ksdmon::server {

// The eighths of the free memory that all loans may hold, once one of this rank has been granted.
// To stay within that, it takes the place of loans of a lower rank.
enum class Rank : std::uint8_t {
  bulk = 4,   // Exports, watchers, and what is computed from the store.
  brief = 6,  // Reports, lists and the page.
  metrics = 7,
  sampler = 8,  // And one answer more. The brief calls of those who may send draws.
};

// Thread-safe.
class ReaderMemory {
 public:
  // Counts as free however much the runs hold, so that a full server can be looked at and emptied.
  static constexpr std::uint64_t least_free = 16 << 20;

  // A client that has left its answer lying for `patience` loses its loan to one that lacks room.
  explicit ReaderMemory(const Budget& runs, Clock::duration patience = std::chrono::seconds(5))
      : runs_(runs), patience_(patience) {}

  [[nodiscard]] std::uint64_t used() const;

  // Call regularly, with no lock held. It cuts off the clients of loans that were recalled before
  // and are still held, and recalls what the runs have come to need.
  void collect();

 private:
  friend class Loan;
  struct Entry;

  [[nodiscard]] std::uint64_t free_bytes() const;
  [[nodiscard]] std::uint64_t ceiling(Rank rank) const;
  [[nodiscard]] bool is_stalled(const Entry& entry) const KSDMON_REQUIRES(mutex_);
  [[nodiscard]] bool has_work_under_way() const KSDMON_REQUIRES(mutex_);
  bool try_resize(Entry& entry, std::uint64_t bytes) KSDMON_REQUIRES(mutex_);
  bool make_room(const Entry& entry, std::uint64_t bytes) KSDMON_REQUIRES(mutex_);
  void recall(Entry& entry) KSDMON_REQUIRES(mutex_);
  void recall_for_runs() KSDMON_REQUIRES(mutex_);

  const Budget& runs_;
  const Clock::duration patience_;
  mutable Mutex mutex_;
  std::unordered_set<std::shared_ptr<Entry>> entries_ KSDMON_GUARDED_BY(mutex_);
  std::uint64_t lent_ KSDMON_GUARDED_BY(mutex_) = 0;
  std::uint64_t recalled_ KSDMON_GUARDED_BY(mutex_) = 0;  // Not among the lent, and not yet back.
};

// What one request holds, given back on destruction. Thread-safe. Calls throw a Refusal, in which
// `what` names the request.
class Loan {
 public:
  Loan(ReaderMemory& memory, Rank rank);
  // Waits for a call of the cut-off, so hold no lock that it may need.
  ~Loan();
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

  [[nodiscard]] std::uint64_t amount() const;
  void resize(std::uint64_t bytes, const std::string& what);
  // Adds `bytes` for a computation, which lasts until wait_for_client(). While other readers are in
  // its way it waits, and keeps calling `meanwhile`, which may throw.
  void begin_work(std::uint64_t bytes, const std::string& what,
                  const std::function<void()>& meanwhile);

  // Whoever can end the request in good order asks these often.
  [[nodiscard]] bool is_recalled() const;
  void check(const std::string& what) const;

  // Ends the request by force. It is called at most once, and from another thread.
  void set_cut_off(std::function<void()> cut_off);
  void wait_for_client();
  void client_has_read();

 private:
  ReaderMemory& memory_;
  const std::shared_ptr<ReaderMemory::Entry> entry_;
};

}  // namespace ksdmon::server
