// The estimates that `target_mcse` names, as a summary of the same draws has them.
#pragma once

#include <ksdmon/report.h>
#include <ksdmon/settings.h>

#include <cstdint>
#include <vector>

#include "core/draws/draw_source.h"
#include "core/parallel/thread_pool.h"
#include "core/verdict/findings.h"

namespace ksdmon::core {

// From each chain's first lengths[c] draws, of which `report` is the judgement without the targets.
// Empty if the chains have not mixed enough for any error.
std::vector<TargetEstimate> estimate_targets(const RunSpec& spec, const DrawSource& source,
                                             const std::vector<std::uint64_t>& lengths,
                                             const Report& report, ThreadPool& pool);

}  // namespace ksdmon::core
