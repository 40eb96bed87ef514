// How the process's limit of open files is shared out, so that no crowd on one port can starve the
// other port or the store.
#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <climits>

namespace ksdmon::server {

struct OpenFiles {
  // As the limit is now: an administrator may change it while the server runs.
  OpenFiles() {
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    limit = static_cast<int>(std::min<rlim_t>(files.rlim_cur, INT_MAX));
  }

  [[nodiscard]] int http_connections() const { return std::clamp(limit / 8, 4, 4096); }
  // What gRPC's connections must leave free: for HTTP, and for files that are open for a moment.
  [[nodiscard]] int reserve() const { return http_connections() + 16; }

  int limit = 0;
};

}  // namespace ksdmon::server
