#pragma once

#include <ksdmon/client.h>

#include <cstddef>

#include "client/cli/output/terminal.h"

namespace ksdmon::cli {

// KSD against draws on log-log axes, beside what independent draws would give, in `height` lines.
// Empty if there is too little room or too little history.
Lines history_plot(const RunInfo& run, std::size_t height, const Display& display);

}  // namespace ksdmon::cli
