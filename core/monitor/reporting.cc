// From a monitor's sums to its report and history. Only what is shown on the way depends on time.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "core/monitor/state.h"

namespace ksdmon::core {
namespace {

constexpr std::chrono::milliseconds longest_standstill{400};
// Keeping a live report fresh pauses for so many times as long as it took.
constexpr int rest_per_refresh = 10;

}  // namespace

// In draws over all chains.
std::uint64_t Monitor::State::next_history_point() const {
  const std::uint64_t last = history().empty() ? 0 : history().back().draws;
  return last + std::max<std::uint64_t>(1, last / 20);
}

// A sketch that only serves the looks is not the run's KSD.
bool Monitor::State::may_show(const EpochSums& sums, const Lengths& lengths) const {
  return !sums.epoch().sketch || is_sketched(spec_, total_of(lengths));
}

bool Monitor::State::may_publish(const EpochSums* sums, const Lengths& lengths) const {
  return sums != nullptr && sums->covers(progress_.reported) && may_show(*sums, lengths);
}

std::optional<double> Monitor::State::independent_ksd(const EpochSums& sums) const {
  const DrawSums& totals = sums.totals();
  if (!totals.has_weight()) {
    return std::nullopt;
  }
  return std::sqrt(progress_.typical_diagonal.value_or(totals.diagonal / totals.weight) /
                   totals.effective_draws());
}

void Monitor::State::record_history(const EpochSums& sums) {
  // Steps are cut to whole tiles, so they may end a little short of the mark.
  const std::uint64_t draws = sums.totals().draws;
  const std::uint64_t last = history().empty() ? 0 : history().back().draws;
  if (2 * draws <= last + next_history_point()) {
    return;
  }
  if (const std::optional<double> ksd = sums.ksd()) {
    progress_.history.push_back(
        {draws, *ksd, *independent_ksd(sums), report().stein_ess, report().mixing_ess});
  }
}

void Monitor::State::publish(const EpochSums& sums) {
  Report& report = progress_.report;
  progress_.reported = sums.counts();
  report.draws = sums.totals().draws;
  report.ksd = sums.ksd();
  report.independent_ksd = independent_ksd(sums);
  report.exact = !sums.epoch().sketch;
  for (std::size_t chain = 0; chain < spec_.chains; ++chain) {
    const DrawSums& totals = sums.chain_totals(chain);
    report.chains[chain] = {totals.draws, totals.divergent, sums.chain_ksd(chain)};
  }
  if (report.verdict == Verdict::running && !report.last_look) {
    static_cast<Outcome&>(report) = unjudged_outcome(spec_, sums.counts());
  }
}

void Monitor::State::publish_warnings(const EpochSums* sums, const Lengths& lengths) {
  // What is found far behind the chains is soon out of date, so it is sought only now and then.
  const std::uint64_t counted = report().draws;
  const bool is_behind = total_of(lengths) - counted > counted / 32 && counted < 4 * inspected_at_;
  inspected_at_ = is_behind ? inspected_at_ : std::max(inspected_at_, counted);
  if (!is_behind && sums != nullptr && sums->counts() == progress_.reported &&
      judging_ == Judging::at_each_look) {
    progress_.later_draws.watch(spec_, source_, *sums, shortest_of(lengths), report(), pool_);
  }
  std::vector<Notice> warnings =
      live_warnings_.about(progress_.reported, report(), progress_.look_warnings, is_behind);
  if (const std::optional<Notice> later = progress_.later_draws.warning(report())) {
    warnings.insert(warnings.begin(), *later);
  }
  progress_.report.warnings = std::move(warnings);
}

void Monitor::State::retire(std::unique_ptr<EpochSums> sums, const Lengths& lengths) {
  if (reporting_ == Reporting::live && may_publish(sums.get(), lengths)) {
    retired_ = std::move(sums);
    retired_->retire();
  }
}

// Takes a few draws into sums that the report is still about. Never the last one, so that a report
// without a backlog is always under the right frame.
void Monitor::State::creep_on(const Lengths& lengths) {
  for (EpochSums* sums : {retired_.get(), progress_.sketch.get(), progress_.exact.get()}) {
    if (!may_publish(sums, lengths)) {
      continue;
    }
    const Clock::time_point start = Clock::now();
    const std::uint64_t left = total_of(lengths) - sums->totals().draws;
    if (left > 1) {
      sums->extend(source_, lengths, std::clamp<std::uint64_t>(left / 16, 1, 256), pool_);
    }
    if (left > 0) {
      publish(*sums);
    }
    const Clock::time_point end = Clock::now();
    next_creep_ =
        end + std::max<Clock::duration>(longest_standstill, rest_per_refresh * (end - start));
    return;
  }
}

// After a slice of work on `sums`, which has `decided` the run or not.
void Monitor::State::refresh_report(const EpochSums* sums, const Lengths& lengths, bool pending,
                                    bool decided) {
  // A stop waits for nothing: the next slice brings the rest.
  const bool has_time = reporting_ == Reporting::live && !decided;
  if (may_publish(sums, lengths)) {
    publish(*sums);
    retired_.reset();
    next_creep_ = Clock::now() + longest_standstill;
  } else if (has_time && Clock::now() > next_creep_) {
    creep_on(lengths);
  }
  if (const Clock::time_point start = Clock::now();
      !pending || (has_time && start > next_warnings_)) {
    publish_warnings(sums, lengths);
    next_warnings_ = start + (rest_per_refresh * (Clock::now() - start));
  }
  progress_.report.backlog = total_of(lengths) - report().draws;
}

}  // namespace ksdmon::core
