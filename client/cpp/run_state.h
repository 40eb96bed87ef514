#pragma once

#include <ksdmon/run.h>
#include <ksdmon/settings.h>

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/cpp/draw_queue.h"
#include "core/parallel/mutex.h"

namespace ksdmon::client {

struct ChainState {
  ChainState(std::size_t chain_index, std::optional<std::uint64_t> resume, std::size_t draw_bytes)
      : index(chain_index), resumed_at(resume), queue(draw_bytes), next_draw(resume.value_or(0)) {}

  const std::size_t index;
  const std::optional<std::uint64_t> resumed_at;
  DrawQueue queue;
  std::atomic<bool> lost = false;  // Its pushes are ignored.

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

  // Takes room for one draw. If there is none it waits or loses every chain, as the options say.
  bool reserve();
  void release(std::size_t draws);
  [[nodiscard]] std::size_t unstored_draws() const { return buffered_; }
  [[nodiscard]] bool has_unstored_draws() const { return buffered_ > 0; }

  void set_stop(Outcome outcome);
  [[nodiscard]] bool stopped() const { return stopped_.load(std::memory_order_acquire); }
  [[nodiscard]] std::optional<Outcome> stop() const;

  // Three degrees of failure, each with a warning. After the first two, the draws pushed before are
  // still delivered, and a stop is still heard.
  void lose_chain(ChainState& chain, const Error& cause);
  void lose_all_chains(const Error& cause);
  void detach(const Error& cause);

  [[nodiscard]] bool all_chains_lost() const { return all_chains_lost_; }
  [[nodiscard]] bool overflowed() const { return overflowed_; }
  [[nodiscard]] bool detached() const { return detached_.load(std::memory_order_acquire); }
  [[nodiscard]] std::optional<Error> error() const;  // The first.

  // Warns of an outage once. If it ends in a failure, that needs no second warning.
  void note_outage(const Error& cause);
  void note_contact();

  // Passes on the server's warning, unless the user has heard enough.
  void relay_warning(const std::string& message);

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

  mutable Mutex mutex_;
  std::condition_variable room_;
  std::map<std::size_t, ChainState> chains_ KSDMON_GUARDED_BY(mutex_);
  std::vector<ChainState*> new_chains_ KSDMON_GUARDED_BY(mutex_);
  std::optional<Outcome> stop_ KSDMON_GUARDED_BY(mutex_);
  std::optional<Error> error_ KSDMON_GUARDED_BY(mutex_);
  std::vector<std::string> relayed_ KSDMON_GUARDED_BY(mutex_);
  bool closed_for_good_ KSDMON_GUARDED_BY(mutex_) = false;  // To chains that are made later, too.

  // Read without the lock.
  std::atomic<bool> stopped_ = false;
  std::atomic<bool> all_chains_lost_ = false;
  std::atomic<bool> overflowed_ = false;
  std::atomic<bool> detached_ = false;
  std::atomic<bool> finishing_ = false;
  std::atomic<bool> in_outage_ = false;
};

}  // namespace ksdmon::client
