#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>

#include "client/cpp/connection.h"
#include "client/cpp/retry.h"
#include "client/cpp/run_state.h"

namespace ksdmon::client {

// Every tag on the sender's completion queue points to one of these.
using Completion = std::function<void(bool ok)>;

// What the streams of one run have in common. The sender's thread alone uses it.
struct RunLink {
  RunState& run;
  const Connection& connection;
  grpc::CompletionQueue& completions;
  std::string incarnation;
  std::size_t message_draws = 1;  // The most that fit in a message.
  bool heard = false;             // Set on each answer, and cleared by the sender.
  bool owns_stop = false;         // A stop of the run is known to be meant for this sampler.
  bool at_limit = false;          // last_fault is one of the server's limits.
  std::optional<Error> last_fault;

  // Notes a fault that is worth a retry, and throws any other.
  void note_failure(const grpc::Status& status);
};

// Gets one chain's draws to the server, over as many StreamChain calls as that takes. It keeps each
// draw until it is acknowledged. Where a retry cannot help it loses the chain, or, if the
// whole run is at fault, its completions throw Error. The sender's thread alone uses it.
class ChainStream {
 public:
  ChainStream(RunLink& link, Stub& stub, ChainState& chain);
  ~ChainStream();  // The completion queue must hold none of its tags.
  ChainStream(const ChainStream&) = delete;
  ChainStream& operator=(const ChainStream&) = delete;

  // Connects if that is due, and sends what has been pushed.
  void tick();
  void cancel();

  // The chain is closed and all of its draws are in the server's report, or it was refused.
  [[nodiscard]] bool done() const { return done_; }
  [[nodiscard]] bool failing() const { return retry_.failing(); }
  [[nodiscard]] bool refused() const { return refused_; }

 private:
  struct Call;
  struct HeldBatch {
    std::uint64_t first_draw;
    DrawBatch draws;

    [[nodiscard]] std::uint64_t end() const { return first_draw + draws.count; }
  };

  void connect();
  void on_started(bool ok);
  void on_written(bool ok);
  void on_read(bool ok);
  void on_finished();
  void end_call_if_idle();
  void call_failed(const Call& call);
  void give_up(const Error& cause);

  void take_progress(const v1::StreamChainResponse::Progress& progress);
  void check_resume_point(std::uint64_t next_draw) const;
  void release_stored();
  const HeldBatch* batch_to_send(bool even_partial);
  void send(bool even_partial);
  void write(const v1::StreamChainRequest& request);

  RunLink& link_;
  Stub& stub_;
  ChainState& chain_;

  // Numbers of draws: each is the first that has not yet got so far.
  std::uint64_t taken_;   // Out of the queue.
  std::uint64_t sent_;    // Written to any call.
  std::uint64_t stored_;  // Acknowledged.
  std::deque<HeldBatch> held_;

  std::unique_ptr<Call> call_;
  Retry retry_;
  std::uint64_t most_draws_ = std::numeric_limits<std::uint64_t>::max();  // In a message.
  bool waits_for_room_ = false;  // The server answers, but has refused for want of room.
  bool refused_ = false;
  bool done_ = false;

  Completion started_ = [this](bool ok) { on_started(ok); };
  Completion written_ = [this](bool ok) { on_written(ok); };
  Completion read_ = [this](bool ok) { on_read(ok); };
  Completion finished_ = [this](bool /*ok*/) { on_finished(); };
};

}  // namespace ksdmon::client
