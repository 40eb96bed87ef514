#include <fmt/format.h>
#include <ksdmon/core.h>

#include <optional>

#include "core/draws/draw_source.h"
#include "core/epoch/epoch_sums.h"
#include "core/monitor.h"
#include "core/parameter_table.h"
#include "core/validation.h"

namespace ksdmon {
namespace {

core::ViewedDraws checked_draws(const RunSpec& spec, std::span<const DrawsView> chains) {
  core::check_spec(spec);
  if (chains.size() != spec.chains) {
    throw core::InvalidInput(
        fmt::format("the run declares {} chains, and {} were given", spec.chains, chains.size()));
  }
  for (std::size_t chain = 0; chain < chains.size(); ++chain) {
    core::check_batch(spec, chain, 0, chains[chain]);
  }
  return core::ViewedDraws(chains);
}

void tell(const Work& work, std::uint64_t done, std::uint64_t total) {
  if (work.progress) {
    work.progress(done, total);
  }
}

}  // namespace

double ksd(const RunSpec& spec, std::span<const DrawsView> chains, const Work& work) {
  const core::ViewedDraws draws = checked_draws(spec, chains);
  const std::vector<std::uint64_t> lengths = draws.lengths();
  const std::uint64_t total = core::total_of(lengths);
  if (total == 0) {
    throw core::InvalidInput("there are no draws");
  }
  core::ThreadPool pool(work.threads);
  const core::Epoch epoch = core::Epoch::of(spec, lengths);
  core::EpochSums sums(spec, epoch, epoch.estimate_frame(spec, draws));
  while (!sums.covers(lengths)) {
    sums.extend(draws, lengths, total, pool);
    tell(work, sums.totals().draws, total);
  }
  const std::optional<double> value = sums.ksd();
  if (!value) {
    throw core::InvalidInput("every draw has weight 0");
  }
  return *value;
}

Evaluation evaluate(const RunSpec& spec, std::span<const DrawsView> chains,
                    const EvaluateOptions& options, const Work& work) {
  const core::ViewedDraws draws = checked_draws(spec, chains);
  const std::uint64_t total = core::total_of(draws.lengths());
  core::ThreadPool pool(work.threads);
  core::Monitor monitor(spec, draws, pool,
                        options.whole ? core::Judging::whole : core::Judging::at_each_look);
  while (monitor.advance()) {
    tell(work, monitor.report().draws, total);
  }
  return {monitor.report(), monitor.history()};
}

std::vector<ParameterRow> parameter_table(const RunSpec& spec, std::span<const DrawsView> chains,
                                          std::uint64_t first_kept_draw, const Work& work) {
  return core::parameter_table(spec, checked_draws(spec, chains), first_kept_draw, work);
}

}  // namespace ksdmon
