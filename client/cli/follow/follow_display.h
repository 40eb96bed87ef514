#pragma once

#include <ksdmon/client.h>

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>

#include "client/cli/output/terminal.h"

namespace ksdmon::follow {

// Standard error during a follow: notes, and at a terminal one line of the run's latest figures.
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
  std::mutex mutex_;
  cli::LiveLines line_{stderr};  // Guarded by `mutex_`.
};

}  // namespace ksdmon::follow
