// The inside of a Monitor, for monitor.cc and for checkpoint/save_and_restore.cc.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/epoch/epoch_sums.h"
#include "core/monitor.h"
#include "core/verdict/later_draws.h"
#include "core/verdict/live_warnings.h"
#include "core/verdict/stopping_rule.h"

namespace ksdmon::core {

class Monitor::State {
 public:
  State(RunSpec spec, const DrawSource& source, ThreadPool& pool, Judging judging);

  bool advance();
  void adopt(const Outcome& outcome);
  [[nodiscard]] const Report& report() const { return progress_.report; }
  [[nodiscard]] const std::vector<HistoryPoint>& history() const { return progress_.history; }

  [[nodiscard]] Checkpoint checkpoint() const;
  bool restore(std::string_view checkpoint);

 private:
  using Lengths = std::vector<std::uint64_t>;

  // Everything that changes.
  struct Progress {
    // Both exist while early looks, which are exact, trail chains that are far ahead.
    std::unique_ptr<EpochSums> exact;
    std::unique_ptr<EpochSums> sketch;
    std::uint64_t next_look = 0;
    std::optional<double> typical_diagonal;
    std::vector<Notice> look_warnings;
    LaterDraws later_draws;
    Lengths reported;  // What the report covers.
    Report report;
    std::vector<HistoryPoint> history;
  };

  [[nodiscard]] bool is_judging() const;
  [[nodiscard]] bool is_looking() const;
  [[nodiscard]] bool look_is_due(const Lengths& lengths) const;
  EpochSums& sums_for(const Lengths& lengths);
  void extend(EpochSums& sums, const Lengths& lengths);
  void look(const EpochSums& sums, std::uint64_t shortest);
  void judge_at(const EpochSums& sums, const Question& question);
  void enforce_max_draws(const Lengths& lengths);
  [[nodiscard]] std::optional<double> independent_ksd(const EpochSums& sums) const;
  void record_history(const EpochSums& sums);
  void publish(const EpochSums& sums);
  void publish_warnings(const EpochSums* sums, const Lengths& lengths);

  RunSpec spec_;
  const DrawSource& source_;
  ThreadPool& pool_;
  Judging judging_;
  LiveWarnings live_warnings_;
  std::uint64_t inspected_at_ = 2048;  // In draws, over all chains.
  Progress progress_;
};

}  // namespace ksdmon::core
