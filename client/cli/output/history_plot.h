#pragma once

#include <ksdmon/report.h>

#include <cstddef>
#include <vector>

#include "client/cli/output/terminal.h"

namespace ksdmon::cli {

// KSD against draws on log-log axes, beside what independent draws would give, in `height` lines.
// Empty if there is too little room or too little history.
Lines history_plot(const std::vector<HistoryPoint>& history, std::size_t height,
                   const Display& display);

}  // namespace ksdmon::cli
