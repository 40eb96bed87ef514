// From untrusted messages to the engine's values. Safe to call from any thread.
#pragma once

#include <ksdmon/draws.h>
#include <ksdmon/settings.h>
#include <ksdmon/v1/monitor.pb.h>

#include <cstddef>

#include "server/engine/limits.h"

namespace ksdmon::server {

// Each throws a Refusal that names the place. What they return still has to pass check_new_run()
// and core::check_batch().
RunSpec spec_of(const v1::CreateRunRequest& request, const Limits& limits);
DrawBatch batch_of(const v1::StreamChainRequest& request, const RunSpec& spec, std::size_t chain,
                   const Limits& limits);

}  // namespace ksdmon::server
