#pragma once

#include <ksdmon/draws.h>

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/engine/report_gate.h"
#include "server/engine/services.h"
#include "server/engine/sums.h"

namespace ksdmon::server {

// Tells a stream to poll again. It is called from any thread with no lock held, perhaps from within
// the stream's own call of the run, and perhaps just after the stream has been detached.
using Wake = std::function<void()>;

// A stream's tie to its run: of a chain's sender, or of a watcher. Only the run looks inside.
class Attachment {
 public:
  Attachment(Budget& streams, Wake wake) : slot_(streams), wake_(std::move(wake)) {}

 private:
  friend class Run;

  // All guarded by the run's mutex.
  Reservation slot_;
  Wake wake_;
  std::size_t chain_ = 0;
  bool finishing_ = false;
  std::optional<Refusal> ended_;
};

// Where a chain's stream stands.
struct ChainProgress {
  std::uint64_t next_draw = 0;     // Every draw before it is on disk.
  std::uint64_t credit_until = 0;  // Never falls.
  bool all_stored = false;         // No accepted draw is still on its way to disk.
  bool has_credit = false;         // The run is ready for another batch.
  bool complete = false;           // After finish(): `run` has all of the chain's draws in it.
  RunSnapshot run;
  std::optional<Refusal> ended;
};

struct WatchProgress {
  RunSnapshot run;
  std::optional<Refusal> ended;
};

// One run, from its creation to its removal. A draw is accepted (run_streams.cc), then stored on
// the committer's thread (run_commits.cc), then summed on the pool (run_turns.cc).
// Thread-safe. Calls throw a Refusal or core::InvalidInput; only those marked so wait for the disk.
class Run final : public ChangeSource, public std::enable_shared_from_this<Run> {
 public:
  // A run that is not `on_disk` needs create().
  Run(StoredRun run, bool on_disk, Services& services);

  [[nodiscard]] const RunIdentity& identity() const { return *identity_; }
  [[nodiscard]] bool exists() const;  // Created, and not removed.
  [[nodiscard]] bool gone() const;    // Removed, or its creation failed.
  [[nodiscard]] RunSnapshot snapshot() const;
  [[nodiscard]] std::vector<std::uint64_t> stored_lengths() const;

  // These wait for the disk.
  void create();  // Does nothing more if the run is there already.
  RunSnapshot stop(std::string_view note);
  void remove();
  // False if it has an open stream or a newer draw.
  bool remove_if_idle_since(std::int64_t unix_ms);
  // At most a megabyte, or one draw, of the stored draws first ... end - 1.
  [[nodiscard]] DrawBatch read(std::size_t chain, std::uint64_t first, std::uint64_t end) const;

  // Displaces an older stream of the chain. An empty incarnation accepts any.
  std::shared_ptr<Attachment> open_chain(std::size_t chain, std::string_view incarnation,
                                         Wake wake);
  // Skips the draws that the run has. A refused batch changes nothing.
  void append(const Attachment& stream, std::uint64_t first_draw, DrawBatch batch);
  void finish(Attachment& stream);  // No more batches will come.
  [[nodiscard]] ChainProgress poll_chain(const Attachment& stream) const;

  std::shared_ptr<Attachment> watch(Wake wake);
  [[nodiscard]] WatchProgress poll_watch(const Attachment& watcher) const;

  // Every attachment must be detached; twice is harmless. Wakes only watchers, and only for a
  // chain.
  void detach(Attachment& attachment);

  // Call regularly: it resumes and retries work, and frees the memory of an idle run.
  void tick();

  // Ends every stream, and sends the sums to the committer. After it, every change is refused.
  void close();
  void wait_until_closed();

 private:
  enum class State : std::uint8_t { creating, live, gone };

  struct Chain {
    std::uint64_t stored = 0;
    std::uint64_t accepted = 0;  // Stored, being stored, or queued.
    std::uint64_t credit_until = 0;
    DrawBatch queued;
    std::shared_ptr<Attachment> stream;
  };

  // Holds the mutex, and afterwards calls the wakes that were queued under it.
  class Guard {
   public:
    explicit Guard(Run& run) : lock(run.mutex_), run_(run) {}
    ~Guard();
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;

    std::unique_lock<std::mutex> lock;

   private:
    Run& run_;
  };

  struct TurnResult {
    SummaryPtr summary;
    core::Checkpoint checkpoint;
    std::optional<Refusal> failure;
  };

  RunChanges take_changes() override;
  void changes_done(const RunChanges& changes, const std::optional<Refusal>& failure) override;
  void take_turn();
  TurnResult work_on_sums(std::vector<std::uint64_t> lengths, const Summary* known);

  // All of these need the mutex.
  void check_live() const;
  [[nodiscard]] std::string chain_place(std::size_t chain) const;
  [[nodiscard]] RunSnapshot snapshot_locked() const;
  [[nodiscard]] std::vector<std::uint64_t> lengths_locked() const;
  std::shared_ptr<Attachment> attach(Wake wake);
  void end_stream(Chain& chain, const Refusal& refusal);
  void end_chain_streams(const Refusal& refusal);
  void end_everything(const Refusal& refusal);
  void wake_watchers();
  void wake_finishing_streams();
  [[nodiscard]] bool covers(const Summary& summary, std::size_t chain) const;
  void store_final_reports();
  void grant_credit();
  void announce();
  void admit(std::uint64_t draws, std::uint64_t bytes);
  [[nodiscard]] std::uint64_t memory_needed(std::uint64_t draws) const;
  void reserve_memory(std::uint64_t draws, std::uint64_t more_bytes);
  void trim_memory();
  void request_commit();
  void wait_for_commit(Guard& guard, const std::function<bool()>& done);
  void commit_succeeded(const RunChanges& changes);
  void commit_failed(const RunChanges& changes, const Refusal& failure);
  [[nodiscard]] bool sums_are_behind() const;
  [[nodiscard]] bool wants_work() const;
  [[nodiscard]] bool wants_release() const;
  void schedule();

  const std::shared_ptr<const RunIdentity> identity_;
  Services& services_;
  std::unique_ptr<Sums> sums_;  // Only the one scheduled turn touches it.

  mutable std::mutex mutex_;  // Guards all that follows.
  std::condition_variable changed_;
  State state_;
  bool closing_ = false;
  std::vector<Chain> chains_;
  std::uint64_t stored_draws_ = 0;
  std::uint64_t accepted_draws_ = 0;
  std::int64_t updated_unix_ms_;
  Clock::time_point last_activity_ = Clock::now();

  std::uint32_t open_streams_ = 0;
  std::vector<std::shared_ptr<Attachment>> watchers_;
  std::vector<Wake> wakes_;
  ReportGate gate_;
  SummaryPtr announced_;
  std::vector<std::string> logged_warnings_;

  bool commit_requested_ = false;
  bool remove_requested_ = false;
  core::Checkpoint checkpoint_;
  std::int64_t received_unix_ms_ = 0;
  std::optional<Clock::time_point> oldest_queued_;
  Clock::time_point oldest_in_commit_;
  std::uint64_t commits_begun_ = 0;
  std::uint64_t last_failed_commit_ = 0;
  std::optional<Refusal> commit_failure_;  // Of the last commit that failed.

  bool turn_scheduled_ = false;
  bool in_memory_ = false;
  bool stalled_ = false;  // The sums failed. They get another try when a stream opens.

  Reservation resident_memory_;  // What stays when the sums leave.
  Reservation working_memory_;
  Reservation unstored_bytes_;
};

}  // namespace ksdmon::server
