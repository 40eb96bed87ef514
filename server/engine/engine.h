#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "core/parallel/mutex.h"
#include "server/engine/run.h"

namespace ksdmon::server {

struct EngineOptions {
  Limits limits;
  std::size_t threads = 0;  // 0 means one for each core.
  // A run without streams is deleted this long after its last draw. Unset keeps it.
  std::optional<std::chrono::milliseconds> retention;
  // The least time for which a chain that lags may send nothing without a warning.
  std::chrono::milliseconds quiet_after = std::chrono::seconds(10);
};

// The runs of one server, by name. Thread-safe. Calls throw a Refusal or core::InvalidInput.
class Engine {
 public:
  // Takes up the stored runs where they left off. The arguments must outlive the engine, and the
  // engine every Run that it hands out.
  Engine(const EngineOptions& options, Storage& storage, Telemetry& telemetry);
  // Closes, and waits until the sums are checkpointed.
  ~Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  struct Created {
    std::shared_ptr<Run> run;
    bool is_new = false;
  };

  // These two wait for the disk.
  Created create(RunSpec spec);
  void remove(std::string_view name);

  [[nodiscard]] std::shared_ptr<Run> find(std::string_view name) const;

  // In order of name, at most `most` of the runs whose names come after `after`.
  [[nodiscard]] std::vector<RunSnapshot> list(std::string_view after = {},
                                              std::size_t most = SIZE_MAX) const;

  // Why draws would not be stored now, whatever their run, if that is so.
  [[nodiscard]] std::optional<Refusal> fault() const;

  // Ends every stream as unavailable, and refuses every change from now on.
  void close();

  [[nodiscard]] const Services& services() const { return services_; }
  [[nodiscard]] Telemetry& telemetry() const { return services_.telemetry; }

 private:
  Created find_or_add(RunSpec spec);
  void forget(const std::shared_ptr<Run>& run);
  [[nodiscard]] std::vector<std::shared_ptr<Run>> all_runs() const;
  void keep_house(std::uint64_t round);
  void expire(const std::shared_ptr<Run>& run);

  const std::optional<std::chrono::milliseconds> retention_;
  const std::chrono::milliseconds quiet_after_;
  const Clock::time_point started_ = Clock::now();
  Services services_;
  mutable Mutex mutex_;
  std::map<std::string, std::shared_ptr<Run>, std::less<>> runs_ KSDMON_GUARDED_BY(mutex_);
  bool closed_ KSDMON_GUARDED_BY(mutex_) = false;
  std::jthread housekeeper_;
};

}  // namespace ksdmon::server
