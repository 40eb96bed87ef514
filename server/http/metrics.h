#pragma once

#include <string>

#include "server/engine/engine.h"

namespace ksdmon::server {

// The server's and the runs' metrics in Prometheus's text format. It reads snapshots only, so it
// never waits for the sums or the disk. Safe to call from any thread.
std::string metrics_text(const Engine& engine);

}  // namespace ksdmon::server
