#include "server/engine/sums.h"

#include <algorithm>
#include <exception>
#include <iterator>
#include <utility>

#include "core/epoch/epoch.h"
#include "server/engine/limits.h"
#include "server/engine/report_gate.h"

namespace ksdmon::server {
namespace {

using History = std::vector<HistoryPoint>;

bool has_caught_up(const Report& report, const Report& known) {
  return std::ranges::equal(report.chains, known.chains, std::ranges::greater_equal(),
                            &ChainReport::draws, &ChainReport::draws);
}

// Points that were shown stay as they are, though sums made anew would put them elsewhere.
std::shared_ptr<const History> extended(const std::shared_ptr<const History>& known,
                                        const History& own) {
  const std::uint64_t last = known->empty() ? 0 : known->back().draws;
  const auto fresh = std::ranges::upper_bound(own, last, {}, &HistoryPoint::draws);
  if (fresh == own.end()) {
    return known;
  }
  auto history = std::make_shared<History>(*known);
  history->insert(history->end(), fresh, own.end());
  return history;
}

}  // namespace

Sums::Sums(std::shared_ptr<const RunIdentity> run, std::vector<std::uint64_t> lengths,
           const Storage& storage, core::ThreadPool& pool)
    : run_(std::move(run)), storage_(storage), lengths_(std::move(lengths)), pool_(pool) {
  start_afresh();
}

void Sums::start_afresh() {
  monitor_.emplace(run_->spec, static_cast<const DrawSource&>(*this), pool_,
                   core::Judging::at_each_look, core::Reporting::live);
}

std::string Sums::restore() {
  try {
    core::Checkpoint checkpoint = storage_.read_checkpoint(*run_);
    if (!checkpoint.empty() && !monitor_->restore(std::move(checkpoint))) {
      return "it is damaged, or of another release";
    }
    return "";
  } catch (const std::exception& error) {
    start_afresh();
    return std::string("it cannot be read: ") + error.what();
  }
}

SummaryPtr Sums::advance(std::vector<std::uint64_t> lengths, const Summary& known) {
  const auto start = Clock::now();
  lengths_ = std::move(lengths);
  const bool decided = !same_decision(known.report, Outcome{});
  if (decided && (!started_ || !same_decision(known.report, monitor_->report()))) {
    monitor_->adopt(known.report);
  }
  started_ = true;
  const bool settled = !monitor_->advance();
  pace_.note_work(Clock::now() - start, core::total_of(lengths_) * most_draw_bytes(run_->spec));

  const Report& report = monitor_->report();
  if (has_caught_up(report, known.report)) {
    auto summary = std::make_shared<Summary>(
        Summary{report, extended(known.history, monitor_->history()), settled});
    if (known.report.verdict != Verdict::running) {  // A verdict keeps the target that it had.
      summary->report.target_mixing_ess = known.report.target_mixing_ess;
    }
    return summary;
  }
  auto summary = std::make_shared<Summary>(known);
  summary->settled = false;
  if (!same_decision(report, known.report)) {
    static_cast<Outcome&>(summary->report) = static_cast<const Outcome&>(report);
  }
  return summary;
}

core::Checkpoint Sums::periodic_checkpoint() {
  return checkpoint_within(pace_.periodic_allowance());
}

core::Checkpoint Sums::last_checkpoint() { return checkpoint_within(pace_.last_allowance()); }

core::Checkpoint Sums::checkpoint_within(std::uint64_t bytes) {
  core::Checkpoint checkpoint = bytes > 0 ? monitor_->checkpoint(bytes) : core::Checkpoint();
  if (!checkpoint.empty()) {
    pace_.note_checkpoint(checkpoint.size());
  }
  return checkpoint;
}

}  // namespace ksdmon::server
