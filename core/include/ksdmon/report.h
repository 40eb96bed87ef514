// What the monitor says about a run. Plain values; every number in them is finite.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ksdmon {

enum class Verdict : std::uint8_t { running, converged, biased, stopped };

// Why the chains were told to stop; `none` while they were not.
enum class StopCause : std::uint8_t { none, verdict, max_ksd, max_draws, request };

// A stable code for programs and a sentence for people.
struct Notice {
  std::string code;
  std::string message;

  bool operator==(const Notice&) const = default;
};

// How far one parameter's mean or variance is from what the scores imply.
struct ParameterError {
  std::string parameter;
  std::string moment;  // "mean" (error in standard deviations) or "variance" (relative error).
  double error = 0;    // Positive: too large.
  double standard_error = 0;
  double tolerance = 0;

  bool operator==(const ParameterError&) const = default;
};

// The stopping rule's view at its latest look. A verdict other than `running` is final and freezes
// everything here but the stop, which may come later. Counts of draws are per chain.
struct Outcome {
  Verdict verdict = Verdict::running;
  std::string reason;  // The verdict in plain words.
  StopCause stop_cause = StopCause::none;
  std::string stop_message;
  std::optional<std::uint64_t> decided_at;
  std::optional<std::uint64_t> last_look;
  std::optional<std::uint64_t> first_kept_draw;  // Discard the draws before it as burn-in.
  std::optional<double> stein_ess;               // Must reach the target ESS.
  std::optional<double> mixing_ess;              // Must reach half of the target ESS.
  std::vector<Notice> blockers;                  // What stands between the run and a verdict.
  std::optional<std::uint64_t> draws_needed;     // An estimate, beyond `last_look`.
  std::vector<ParameterError> worst_parameters;  // Worst first.

  bool operator==(const Outcome&) const = default;
};

struct ChainReport {
  std::uint64_t draws = 0;      // In the sums.
  std::uint64_t divergent = 0;  // Among those.
  std::optional<double> ksd;

  bool operator==(const ChainReport&) const = default;
};

struct Report : Outcome {
  std::string run;
  std::uint64_t draws = 0;                // In the sums, over all chains.
  std::uint64_t backlog = 0;              // Received, and not yet in the sums.
  std::optional<double> ksd;              // Of all `draws`; undefined while they have no weight.
  std::optional<double> independent_ksd;  // What as many independent draws would give.
  bool exact = true;                      // False once the sums are a sketch.
  double target_ess = 0;
  std::vector<ChainReport> chains;
  std::vector<Notice> warnings;  // At most one for each code.

  bool operator==(const Report&) const = default;
};

// A run's history has a point for about every 5% of growth in its draws.
struct HistoryPoint {
  std::uint64_t draws = 0;  // Over all chains.
  double ksd = 0;
  double independent_ksd = 0;
  std::optional<double> stein_ess;
  std::optional<double> mixing_ess;

  bool operator==(const HistoryPoint&) const = default;
};

}  // namespace ksdmon
