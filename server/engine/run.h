#pragma once

#include <ksdmon/draws.h>

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/parallel/mutex.h"
#include "server/engine/flow.h"
#include "server/engine/quiet_chains.h"
#include "server/engine/report_gate.h"
#include "server/engine/run_budget.h"
#include "server/engine/run_log.h"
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
  std::shared_ptr<const Notice> warning;  // The run's, once it has stood for a moment.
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
  Run(StoredRun run, bool on_disk, Clock::duration quiet_after, Services& services);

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
  // For readers: at most a megabyte, or one draw, of the stored draws first ... end - 1.
  [[nodiscard]] DrawBatch read(std::size_t chain, std::uint64_t first, std::uint64_t end) const;

  // Displaces an older stream of the chain. An empty incarnation accepts any.
  std::shared_ptr<Attachment> open_chain(std::size_t chain, std::string_view incarnation,
                                         Wake wake);
  // Skips the draws that the run has. A refused batch changes nothing.
  void append(const Attachment& stream, std::uint64_t first_draw, DrawBatch batch);
  // For any batch that was refused, here or before it got here: the report may have to say so.
  void note_refusal(const Attachment& stream, const Refusal& refusal);
  void finish(Attachment& stream);  // No more batches will come.
  [[nodiscard]] ChainProgress poll_chain(const Attachment& stream) const;

  std::shared_ptr<Attachment> watch(Wake wake);
  [[nodiscard]] WatchProgress poll_watch(const Attachment& watcher) const;

  // Every attachment must be detached; twice is harmless. Wakes only watchers, and only for a
  // chain.
  void detach(Attachment& attachment);

  // Call regularly: it resumes and retries work, looks for quiet chains, and frees the memory
  // of an idle run.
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

  // What waits for the committer, beside the chains' draws, and how its commits have gone.
  struct Commits {
    bool requested = false;
    bool remove = false;
    // Where there is gathering, a commit takes only what is due.
    bool draws_due = false;
    bool summary_due = false;
    std::uint64_t queued_bytes = 0;
    std::size_t queued_chains = 0;
    core::Checkpoint checkpoint;
    std::int64_t received_unix_ms = 0;  // Of the newest draw.
    std::optional<Clock::time_point> oldest_queued;
    Clock::time_point oldest_in_commit;
    std::uint64_t begun = 0;
    std::uint64_t last_failed = 0;
    std::optional<Refusal> failure;  // Of the last commit that failed.
  };

  struct Turns {
    bool scheduled = false;
    bool in_memory = false;
    bool stalled = false;  // The sums failed. They get another try when a stream opens.
  };

  // Holds the mutex, and afterwards calls the wakes that were queued under it.
  class KSDMON_LOCK_NOTE(scoped_lockable) Guard {
   public:
    explicit Guard(Run& run) KSDMON_LOCK_NOTE(acquire_capability(run.mutex_))
        : lock(run.mutex_), run_(run) {}
    ~Guard() KSDMON_LOCK_NOTE(release_capability()) KSDMON_LOCK_NOTE(no_thread_safety_analysis);
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;

    Lock lock;

   private:
    Run& run_;
  };

  struct TurnResult {
    SummaryPtr summary;
    core::Checkpoint checkpoint;
    std::optional<Refusal> failure;
    std::string checkpoint_fault;
  };

  RunChanges take_changes() override;
  void changes_done(const RunChanges& changes, const std::optional<Refusal>& failure) override;
  void take_turn();
  TurnResult work_on_sums(std::vector<std::uint64_t> lengths, const Summary* known);

  // run.cc
  void check_live() const KSDMON_REQUIRES(mutex_);
  [[nodiscard]] RunSnapshot snapshot_locked() const KSDMON_REQUIRES(mutex_);
  [[nodiscard]] std::vector<std::uint64_t> lengths_locked() const KSDMON_REQUIRES(mutex_);
  void announce() KSDMON_REQUIRES(mutex_);
  void look_for_quiet_chains() KSDMON_REQUIRES(mutex_);
  void trim_memory() KSDMON_REQUIRES(mutex_);

  // run_streams.cc
  [[nodiscard]] std::string chain_place(std::size_t chain) const;
  std::shared_ptr<Attachment> attach(Wake wake);
  void chain_refused(std::size_t chain, const Refusal& refusal) KSDMON_REQUIRES(mutex_);
  void end_stream(Chain& chain, const Refusal& refusal) KSDMON_REQUIRES(mutex_);
  void end_chain_streams(const Refusal& refusal) KSDMON_REQUIRES(mutex_);
  void end_everything(const Refusal& refusal) KSDMON_REQUIRES(mutex_);
  void wake_watchers() KSDMON_REQUIRES(mutex_);
  void wake_streams(bool only_finishing) KSDMON_REQUIRES(mutex_);
  [[nodiscard]] bool covers(const Summary& summary, std::size_t chain) const
      KSDMON_REQUIRES(mutex_);
  void store_final_reports() KSDMON_REQUIRES(mutex_);
  void grant_credit() KSDMON_REQUIRES(mutex_);

  // run_commits.cc
  void request_commit() KSDMON_REQUIRES(mutex_);
  void commit_draws() KSDMON_REQUIRES(mutex_);
  void commit_summary_if_due() KSDMON_REQUIRES(mutex_);
  void commit_what_waits() KSDMON_REQUIRES(mutex_);
  [[nodiscard]] bool gathers() const KSDMON_REQUIRES(mutex_);
  template <typename Done>
  void wait_for_commit(Guard& guard, const Done& done) KSDMON_REQUIRES(mutex_);
  void commit_succeeded(const RunChanges& changes) KSDMON_REQUIRES(mutex_);
  void commit_failed(const RunChanges& changes, const Refusal& failure) KSDMON_REQUIRES(mutex_);

  // run_turns.cc
  [[nodiscard]] bool wants_work() const KSDMON_REQUIRES(mutex_);
  [[nodiscard]] bool wants_release() const KSDMON_REQUIRES(mutex_);
  void schedule() KSDMON_REQUIRES(mutex_);

  const std::shared_ptr<const RunIdentity> identity_;
  const Gathering gathering_;
  Services& services_;
  // Only the one scheduled turn touches these.
  std::unique_ptr<Sums> sums_;
  int failures_since_checkpoint_ = 0;

  mutable Mutex mutex_;
  std::condition_variable changed_;
  State state_ KSDMON_GUARDED_BY(mutex_);
  bool closing_ KSDMON_GUARDED_BY(mutex_) = false;
  std::vector<Chain> chains_ KSDMON_GUARDED_BY(mutex_);
  std::uint64_t stored_draws_ KSDMON_GUARDED_BY(mutex_) = 0;
  std::uint64_t accepted_draws_ KSDMON_GUARDED_BY(mutex_) = 0;
  std::int64_t updated_unix_ms_ KSDMON_GUARDED_BY(mutex_);
  Clock::time_point last_activity_ KSDMON_GUARDED_BY(mutex_) = Clock::now();

  std::uint32_t open_streams_ KSDMON_GUARDED_BY(mutex_) = 0;
  std::vector<std::shared_ptr<Attachment>> watchers_ KSDMON_GUARDED_BY(mutex_);
  std::vector<Wake> wakes_ KSDMON_GUARDED_BY(mutex_);
  std::shared_ptr<const Notice> warning_for_samplers_ KSDMON_GUARDED_BY(mutex_);

  ReportGate gate_ KSDMON_GUARDED_BY(mutex_);
  RunLog log_ KSDMON_GUARDED_BY(mutex_);
  QuietChains quiet_ KSDMON_GUARDED_BY(mutex_);
  RunBudget budget_ KSDMON_GUARDED_BY(mutex_);
  Commits commits_ KSDMON_GUARDED_BY(mutex_);
  Turns turns_ KSDMON_GUARDED_BY(mutex_);
};

}  // namespace ksdmon::server
