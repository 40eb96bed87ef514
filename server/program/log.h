// The log: one JSON object a line, on standard error.
#pragma once

#include <string_view>

#include "server/engine/telemetry.h"

namespace ksdmon::server {

// Safe to call from any thread. It never blocks: if no one reads the log, old lines are dropped.
void write_log(Level level, std::string_view event, const LogFields& fields);

// Waits briefly for the lines that are not yet written. False if they are stuck.
[[nodiscard]] bool flush_log();

}  // namespace ksdmon::server
