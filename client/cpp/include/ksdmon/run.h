// What a sampler holds. Nothing here throws because of the server or of a bad draw: a chain or the
// run is given up with one warning instead, and sampling goes on.
#pragma once

#include <ksdmon/draws.h>
#include <ksdmon/error.h>
#include <ksdmon/report.h>
#include <ksdmon/values.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace ksdmon {

namespace client {
struct ChainState;
struct OpenRun;
}  // namespace client

using Seconds = std::chrono::duration<double>;

enum class WhenFull : std::uint8_t { detach, block };

struct RunOptions {
  // For the draws of all chains that the server has not yet stored.
  std::size_t buffer_bytes = std::size_t{256} << 20U;
  WhenFull when_full = WhenFull::detach;

  // How long finish() waits for a server that answers, but is behind.
  Seconds finish_timeout{60};

  // Unset: standard error. Called on any thread; it must not call finish().
  std::function<void(const std::string&)> on_warning{};

  // Without it, finish() returns once the draws are stored, and the server counts them afterwards.
  bool wait_for_sums = true;

  // Told a few times a second how many draws are in the report while finish() waits, on any thread.
  // Unset: a line on standard error, if that is a terminal and the wait is long.
  std::function<void(std::uint64_t counted, std::uint64_t total)> on_progress{};
};

// What a draw may carry beside its position and score.
struct DrawExtras {
  std::optional<double> weight{};
  std::optional<double> log_weight{};  // Instead of a weight.
  bool divergent = false;
  Values diffusion{};  // These two with Diffusion::supplied only.
  Values diffusion_divergence{};
  // That of which the score is the gradient, up to one constant for the whole run.
  std::optional<double> log_density{};
  Values quantities{};  // One for each of the run's quantity_names. NaN is unknown.
};

// One chain of a run. Copies refer to the same chain, which one thread at a time may use.
class Chain {
 public:
  // Copies the draw and returns. The position is unconstrained, and the score is the gradient of
  // the log density there.
  void push(const Values& position, const Values& score, const DrawExtras& extras = {});
  void push(const DrawBatch& draws);

  // A cheap poll. Once true it stays true; draws pushed after that still count.
  bool should_stop();

  // Called once, from the first push(), should_stop() or close() of this chain after the stop.
  void on_stop(std::function<void(const Outcome&)> callback);

  // Says that no more draws will come, without waiting. Optional: Run::finish() does it too.
  void close();

 private:
  friend class Run;
  Chain(std::shared_ptr<client::OpenRun> run, client::ChainState& state);

  std::shared_ptr<client::OpenRun> run_;
  client::ChainState* state_;
};

// Streams the draws of its chains from a thread of its own. Thread-safe. It does not survive
// fork(): let each process open the run for itself, and use its own chains.
class Run {
 public:
  Run(Run&&) noexcept = default;
  Run& operator=(Run&& other) noexcept;
  ~Run();  // Finishes.

  // A chain from its first draw. If the server has draws of it already, they are another
  // sampler's, and the run detaches.
  Chain chain(std::size_t index);

  // A chain that an earlier process began. The next draw pushed has the number `next_draw`; draws
  // that the server has already are skipped.
  Chain resume_chain(std::size_t index, std::uint64_t next_draw);

  // Closes the chains, and waits until their draws are in the report: see `wait_for_sums`. No
  // report if every chain was lost, as they are once the server has taken nothing for
  // ClientOptions::timeout.
  std::optional<Report> finish();

  // Why the chains were told to stop, if they were.
  [[nodiscard]] std::optional<Outcome> stop() const;

  // Why a chain, or the whole run, is no longer monitored: the first such cause.
  [[nodiscard]] std::optional<Error> error() const;

 private:
  friend class Client;
  explicit Run(std::shared_ptr<client::OpenRun> run);

  std::shared_ptr<client::OpenRun> run_;
};

}  // namespace ksdmon
