#include "server/engine/sums.h"

#include <algorithm>
#include <exception>
#include <iterator>
#include <utility>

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
    : run_(std::move(run)),
      storage_(storage),
      lengths_(std::move(lengths)),
      pool_(pool),
      monitor_(std::in_place, run_->spec, static_cast<const DrawSource&>(*this), pool) {}

std::string Sums::restore() {
  try {
    const std::string checkpoint = storage_.read_checkpoint(*run_);
    if (!checkpoint.empty() && !monitor_->restore(checkpoint)) {
      return "it is damaged, or of another release";
    }
    checkpoint_bytes_ = checkpoint.size();
    return "";
  } catch (const std::exception& error) {
    monitor_.emplace(run_->spec, static_cast<const DrawSource&>(*this), pool_);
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
  unsaved_work_ += Clock::now() - start;

  const Report& report = monitor_->report();
  if (has_caught_up(report, known.report)) {
    return std::make_shared<Summary>(
        Summary{report, extended(known.history, monitor_->history()), settled});
  }
  auto summary = std::make_shared<Summary>(known);
  summary->settled = false;
  if (!same_decision(report, known.report)) {
    static_cast<Outcome&>(summary->report) = static_cast<const Outcome&>(report);
  }
  return summary;
}

core::Checkpoint Sums::periodic_checkpoint() {
  // Large checkpoints come less often, so that they leave most of the disk's time to draws.
  constexpr std::size_t bytes_a_second = 16 << 20;
  return checkpoint_after(
      std::chrono::seconds(std::clamp<std::size_t>(checkpoint_bytes_ / bytes_a_second, 2, 6)));
}

core::Checkpoint Sums::last_checkpoint() {
  return checkpoint_after(std::chrono::milliseconds(200));
}

core::Checkpoint Sums::checkpoint_after(Clock::duration work) {
  if (unsaved_work_ < work) {
    return {};
  }
  core::Checkpoint checkpoint = monitor_->checkpoint();
  checkpoint_bytes_ = checkpoint.size();
  unsaved_work_ = {};
  return checkpoint;
}

}  // namespace ksdmon::server
