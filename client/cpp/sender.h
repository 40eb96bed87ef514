#pragma once

#include <grpcpp/alarm.h>

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "client/cpp/chain_stream.h"
#include "client/cpp/finish_progress.h"
#include "core/parallel/mutex.h"

namespace ksdmon::client {

// The one thread that talks to the server for a run, however many chains it has. It creates the
// run, drives the streams, and notices a server that has gone. Its public members are thread-safe.
class Sender {
 public:
  Sender(std::shared_ptr<const Connection> connection, RunState& run);
  ~Sender();
  Sender(const Sender&) = delete;
  Sender& operator=(const Sender&) = delete;

  // While draws keep coming the thread collects them by the clock, so that a push makes no system
  // call. Only the first push after a pause has to wake it.
  void note_push() {
    if (activity_.load() != Activity::pushed &&
        activity_.exchange(Activity::pushed) == Activity::asleep) {
      wake();
    }
  }

  // Closes the chains and waits for the thread to end. No report if every chain was lost.
  const std::optional<Report>& finish();

 private:
  enum class Activity : std::uint8_t { pushed, quiet, asleep };

  // The unary call under way: CreateRun, and later GetRun.
  struct Query {
    grpc::ClientContext context;
    grpc::Status status;
    v1::CreateRunResponse created;
    v1::GetRunResponse got;
    bool is_last = false;  // Its report is the one that finish() returns.
  };

  void wake();
  void work();
  void serve();
  void shut_down();
  void tick();
  Seconds time_to_next_tick();
  void watch_silence();
  void listen_for_stop();
  void drive_finish();
  [[nodiscard]] bool may_query() const;

  Stub& stub_for(std::size_t stream);
  Query& new_query();
  void create_run();
  void on_created();
  void get_run(bool is_last);
  void on_got();
  bool query_succeeded(const Query& query);

  const std::shared_ptr<const Connection> connection_;
  RunState& run_;
  grpc::CompletionQueue completions_;
  std::atomic<Activity> activity_ = Activity::pushed;

  Mutex alarm_mutex_;
  grpc::Alarm alarm_ KSDMON_GUARDED_BY(alarm_mutex_);
  bool alarm_free_ KSDMON_GUARDED_BY(alarm_mutex_) = true;  // Neither ringing nor shut down.

  // The thread alone uses these.
  RunLink link_;
  std::vector<std::unique_ptr<Stub>> stubs_;
  std::deque<ChainStream> streams_;
  std::unique_ptr<Query> query_;
  Retry query_retry_;
  bool created_ = false;
  Clock::time_point last_tick_ = Clock::now();
  Clock::time_point last_push_ = Clock::now();
  Clock::time_point next_tick_;
  Clock::time_point last_query_;
  Seconds silence_{};  // For how long an answer has been due.
  std::optional<Clock::time_point> finish_began_;
  std::optional<FinishProgress> progress_;
  std::optional<std::uint64_t> draws_to_report_;  // As stored when the last stream had ended.
  std::optional<Report> report_;
  Completion woken_;
  Completion run_created_ = [this](bool /*ok*/) { on_created(); };
  Completion run_got_ = [this](bool /*ok*/) { on_got(); };

  std::once_flag joined_;
  std::thread thread_;
};

// What the handles of a run share.
struct OpenRun {
  OpenRun(std::shared_ptr<const Connection> connection, RunSpec spec, RunOptions options)
      : state(std::move(spec), std::move(options)), sender(std::move(connection), state) {}

  RunState state;
  Sender sender;
};

}  // namespace ksdmon::client
