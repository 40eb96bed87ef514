#pragma once

#include <ksdmon/client.h>

#include <chrono>
#include <cstdint>
#include <string>

#include "client/cli/output/terminal.h"
#include "core/parallel/mutex.h"

namespace ksdmon::follow {

// Standard error during a follow: notes, and at a terminal the run's latest figures.
// say() is thread-safe; the rest is for one thread.
class FollowDisplay {
 public:
  FollowDisplay(ClientOptions server, std::string run);

  void say(const std::string& note);

  // Asks the server about once a second.
  void update();
  void clear();

 private:
  Client client_;
  std::string run_;
  std::chrono::steady_clock::time_point next_update_;
  Mutex mutex_;
  cli::LiveLines line_ KSDMON_GUARDED_BY(mutex_){stderr};
};

}  // namespace ksdmon::follow
