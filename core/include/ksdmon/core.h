// The engine as plain functions, for draws that are in memory: one view for each chain. They need
// no server, and are safe to call from any thread. Bad input throws std::invalid_argument, whose
// message names the chain, the draw and the cause.
#pragma once

#include <ksdmon/draws_view.h>
#include <ksdmon/report.h>
#include <ksdmon/settings.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace ksdmon {

// How a call does its work. Its threads live only during the call.
struct Work {
  std::size_t threads = 0;  // 0: one for each core.
  // Called on the caller's thread, some tens of times a second. It may throw, to cancel the call.
  std::function<void(std::uint64_t done, std::uint64_t total)> progress;
};

// The KSD of all draws, as a report has it, without the work of a verdict. It throws if the draws
// have no weight.
double ksd(const RunSpec& spec, std::span<const DrawsView> chains, const Work& work = {});

struct EvaluateOptions {
  // One verdict on all the draws, instead of the first that a live run would have got. Draws
  // that are `unordered` are always judged so.
  bool whole = false;
};

struct Evaluation {
  Report report;
  std::vector<HistoryPoint> history;
};

// What a server would say of these draws.
Evaluation evaluate(const RunSpec& spec, std::span<const DrawsView> chains,
                    const EvaluateOptions& options = {}, const Work& work = {});

// Each parameter's errors, R-hats and ESSs, over the draws from `first_kept_draw` on. The
// quantities come first.
std::vector<ParameterRow> parameter_table(const RunSpec& spec, std::span<const DrawsView> chains,
                                          std::uint64_t first_kept_draw, const Work& work = {});

}  // namespace ksdmon
