#pragma once

#include <string_view>

#include "server/engine/telemetry.h"

namespace ksdmon::server {

// Sends the errors of gRPC and Protobuf to `log` for the rest of the process. Call it first.
void route_library_logs(void (*log)(Level, std::string_view, const LogFields&));

}  // namespace ksdmon::server
