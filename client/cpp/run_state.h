#pragma once

#include <ksdmon/run.h>
#include <ksdmon/settings.h>

#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>
#include <vector>

#include "client/cpp/draw_queue.h"

namespace ksdmon::client {

struct ChainState {
  ChainState(std::size_t chain_index, std::optional<std::uint64_t> resume, std::size_t draw_bytes)
      : index(chain_index), resumed_at(resume), queue(draw_bytes), next_draw(resume.value_or(0)) {}

  const std::size_t index;
  const std::optional<std::uint64_t> resumed_at;
  DrawQueue queue;

  // The sampler's thread alone uses these.
  std::uint64_t next_draw;
  std::function<void(const Outcome&)> on_stop;  // Cleared as it is called.
};

// What the samplers' threads and the sender share. Thread-safe.
class RunState {
 public:
  RunState(RunSpec spec, RunOptions options);

  [[nodiscard]] const RunSpec& spec() const { return spec_; }
  [[nodiscard]] const RunOptions& options() const { return options_; }

  // Made on first use, and valid as long as this.
  ChainState& chain(std::size_t index, std::optional<std::uint64_t> resume_at);

  // The chains made since the last call.
  std::vector<ChainState*> take_new_chains();

  // Takes room for one draw. If there is none it waits or detaches, as the options say.
  bool reserve();
  void release(std::size_t draws);
  [[nodiscard]] bool has_unstored_draws() const { return buffered_ > 0; }

  void set_stop(Outcome outcome);
  [[nodiscard]] bool stopped() const { return stopped_.load(std::memory_order_acquire); }
  [[nodiscard]] std::optional<Outcome> stop() const;

  // Ends the monitoring for good, with a warning. The first cause stands.
  void detach(const Error& cause);
  [[nodiscard]] bool detached() const { return detached_.load(std::memory_order_acquire); }
  [[nodiscard]] std::optional<Error> error() const;

  // Warns of an outage once. If it ends in detaching, that needs no second warning.
  void note_outage(const Error& cause);
  void note_contact();

  // Closes every chain, those made later too.
  void begin_finish();
  [[nodiscard]] bool finishing() const { return finishing_; }

 private:
  void warn(const std::string& message) const;
  [[nodiscard]] std::string buffer_size() const;

  const RunSpec spec_;
  const RunOptions options_;
  const std::size_t capacity_;  // In draws.

  std::atomic<std::size_t> buffered_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable room_;
  std::map<std::size_t, ChainState> chains_;  // Guarded by mutex_.
  std::vector<ChainState*> new_chains_;       // Guarded by mutex_.
  std::optional<Outcome> stop_;               // Guarded by mutex_.
  std::optional<Error> error_;                // Guarded by mutex_.

  // Read without the lock.
  std::atomic<bool> stopped_ = false;
  std::atomic<bool> detached_ = false;
  std::atomic<bool> finishing_ = false;
  std::atomic<bool> in_outage_ = false;
};

}  // namespace ksdmon::client
