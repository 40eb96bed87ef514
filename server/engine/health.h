#pragma once

#include <functional>
#include <optional>

#include "server/engine/refusal.h"

namespace ksdmon::server {

// Why the server cannot take connections or store draws now; nothing if it can. Anyone may read
// the reason, so it names no run and no path. Called from several threads at once.
using Health = std::function<std::optional<Refusal>()>;

}  // namespace ksdmon::server
