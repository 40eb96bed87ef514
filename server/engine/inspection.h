// What a reader can ask of a run's stored draws, beyond its report. These read the store and may
// take long, so they belong on InspectionThreads. Each adds what it needs to a loan, which the
// caller keeps for the result. They throw a Refusal.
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

#include "core/parallel/thread_pool.h"
#include "server/engine/reader_memory.h"
#include "server/engine/run.h"

namespace ksdmon::server {

// Hears the share of the work that is done. It may throw, to cancel.
using InspectionProgress = std::function<void(double share)>;

// Threads behind those of the sums. Their tasks take turns on one core, so a long one holds up no
// other, and many take no more from the runs than one. Thread-safe.
class InspectionThreads {
 public:
  explicit InspectionThreads(std::size_t at_once) : pool_(1, at_once - 1) {}

  void submit(std::function<void()> task);
  // For a task's InspectionProgress.
  void give_way() { pool_.give_way(); }

 private:
  core::ThreadPool pool_;
};

// On the kept draws that are stored now.
std::vector<ParameterRow> stored_parameter_table(const Run& run, Loan& loan,
                                                 const InspectionProgress& progress);

// These two are of the draws that each run's report covers, without the burn-in that it advises.
PosteriorSummary stored_summary(const Run& run, Loan& loan, const InspectionProgress& progress);
Comparison stored_comparison(std::span<const std::shared_ptr<const Run>> runs, Loan& loan,
                             const InspectionProgress& progress);

// One parameter at the draws 0, stride, 2 stride, ... of the first few chains.
struct Traces {
  std::uint64_t stride = 1;
  std::vector<std::vector<double>> chains;
};

Traces stored_traces(const Run& run, std::string_view parameter, Loan& loan,
                     const InspectionProgress& progress);

Refusal too_many_inspections();

}  // namespace ksdmon::server
