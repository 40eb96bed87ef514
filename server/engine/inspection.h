// What a reader can ask of a run's stored draws, beyond its report. These read the store and may
// take long, so they belong on a thread that neither runs nor /metrics need. They throw a Refusal.
#pragma once

#include <ksdmon/remedies.h>
#include <ksdmon/report.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "server/engine/budget.h"
#include "server/engine/run.h"

namespace ksdmon::server {

// So many such requests may wait for one thread.
inline constexpr std::size_t most_waiting_inspections = 16;

// Hears the share of the work that is done. It may throw, to cancel.
using InspectionProgress = std::function<void(double share)>;

// On the kept draws that are stored now.
std::vector<ParameterRow> stored_parameter_table(const Run& run, Budget& memory,
                                                 const InspectionProgress& progress);

// These two are of the draws that each run's report covers, without the burn-in that it advises.
PosteriorSummary stored_summary(const Run& run, Budget& memory, const InspectionProgress& progress);
Comparison stored_comparison(std::span<const std::shared_ptr<const Run>> runs, Budget& memory,
                             const InspectionProgress& progress);

// One parameter at the draws 0, stride, 2 stride, ... of the first few chains.
struct Traces {
  std::uint64_t stride = 1;
  std::vector<std::vector<double>> chains;
};

Traces stored_traces(const Run& run, std::string_view parameter,
                     const InspectionProgress& progress);

Refusal too_many_inspections();

}  // namespace ksdmon::server
