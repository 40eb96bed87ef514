// What the monitor says about a run. Plain values; every number in them is finite.
#pragma once

#include <ksdmon/fields.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ksdmon {

enum class Verdict : std::uint8_t { running, converged, biased, stopped };

// Why the chains were told to stop; `none` while they were not.
enum class StopCause : std::uint8_t { none, verdict, max_ksd, max_draws, request };

template <>
inline constexpr auto names_of<Verdict> =
    std::to_array<std::string_view>({"running", "converged", "biased", "stopped"});
template <>
inline constexpr auto names_of<StopCause> =
    std::to_array<std::string_view>({"none", "verdict", "max_ksd", "max_draws", "request"});

// A stable code for programs and a sentence for people. Here and in a reason, settings are named in
// backticks, as `min_draws` or `diffusion = student-t`.
struct Notice {
  std::string code;
  std::string message;

  bool operator==(const Notice&) const = default;
};

constexpr void list_fields(Of<Notice> /*type*/, auto field) {
  field("code", &Notice::code);
  field("message", &Notice::message);
}

// How far the draws are from what the scores imply, in one respect. By `moment`, the error is:
//   mean                           in standard deviations
//   variance                       relative
//   skew, peak                     in skewness, and in excess kurtosis
//   correlation                    as a difference; `parameter` names the pair
//   mixing                         the slowest parameter's mixing ESS, which must reach `tolerance`
// Errors whose true size is not known are left out. Other releases may send other moments.
struct ParameterError {
  std::string parameter;
  std::string moment;
  double error = 0;  // Positive: too large.
  double standard_error = 0;
  double tolerance = 0;

  bool operator==(const ParameterError&) const = default;
};

constexpr void list_fields(Of<ParameterError> /*type*/, auto field) {
  field("parameter", &ParameterError::parameter);
  field("moment", &ParameterError::moment);
  field("error", &ParameterError::error);
  field("standard_error", &ParameterError::standard_error);
  field("tolerance", &ParameterError::tolerance);
}

inline bool out_of_tolerance(const ParameterError& entry) {
  return entry.moment == "mixing" ? entry.error < entry.tolerance
                                  : entry.error > entry.tolerance || -entry.error > entry.tolerance;
}

// One of the target's modes that the draws have visited.
struct Mode {
  std::string description;  // By the parameters that set it apart.
  double share = 0;         // Of the draws' weight.
  // Its true share among these modes. Unset without log densities, or if it is too uncertain.
  std::optional<double> mass;
  std::optional<double> mass_se;

  bool operator==(const Mode&) const = default;
};

constexpr void list_fields(Of<Mode> /*type*/, auto field) {
  field("description", &Mode::description);
  field("share", &Mode::share);
  field("mass", &Mode::mass);
  field("mass_se", &Mode::mass_se);
}

// How near an estimate is to the standard error that `target_mcse` asks of it.
struct TargetPrecision {
  std::string name;  // Such as "contrast" or "rate:q97.5".
  std::optional<double> estimate;
  std::optional<double> standard_error;  // Unset while no error can be trusted.
  double target = 0;

  [[nodiscard]] bool is_met() const { return standard_error && *standard_error <= target; }

  bool operator==(const TargetPrecision&) const = default;
};

constexpr void list_fields(Of<TargetPrecision> /*type*/, auto field) {
  field("name", &TargetPrecision::name);
  field("estimate", &TargetPrecision::estimate);
  field("standard_error", &TargetPrecision::standard_error);
  field("target", &TargetPrecision::target);
}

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
  std::optional<double> mixing_ess;              // Must reach the target mixing ESS.
  std::vector<Notice> blockers;                  // What stands between the run and a verdict.
  std::optional<std::uint64_t> draws_needed;     // An estimate, beyond `last_look`.
  std::vector<ParameterError> worst_parameters;  // Worst first.
  std::optional<double> max_r_hat;               // Nested, for ensembles and short chains.
  std::optional<double> effective_draws;         // The independent draws that `converged` claims.
  // The largest error of a mean, in standard deviations, that could have passed. Unset until the
  // chains have roughly mixed, and for `biased`.
  std::optional<double> resolution;
  std::vector<Mode> modes;                  // The largest share first. Empty if only one is seen.
  std::vector<TargetPrecision> precisions;  // One for each target, in the order of the settings.

  bool operator==(const Outcome&) const = default;
};

constexpr void list_fields(Of<Outcome> /*type*/, auto field) {
  field("verdict", &Outcome::verdict);
  field("reason", &Outcome::reason);
  field("stop_cause", &Outcome::stop_cause);
  field("stop_message", &Outcome::stop_message);
  field("decided_at", &Outcome::decided_at);
  field("last_look", &Outcome::last_look);
  field("first_kept_draw", &Outcome::first_kept_draw);
  field("stein_ess", &Outcome::stein_ess);
  field("mixing_ess", &Outcome::mixing_ess);
  field("blockers", &Outcome::blockers);
  field("draws_needed", &Outcome::draws_needed);
  field("worst_parameters", &Outcome::worst_parameters);
  field("max_r_hat", &Outcome::max_r_hat);
  field("effective_draws", &Outcome::effective_draws);
  field("resolution", &Outcome::resolution);
  field("modes", &Outcome::modes);
  field("precisions", &Outcome::precisions);
}

struct ChainReport {
  std::uint64_t draws = 0;      // In the sums.
  std::uint64_t divergent = 0;  // Among those.
  std::optional<double> ksd;

  bool operator==(const ChainReport&) const = default;
};

constexpr void list_fields(Of<ChainReport> /*type*/, auto field) {
  field("draws", &ChainReport::draws);
  field("divergent", &ChainReport::divergent);
  field("ksd", &ChainReport::ksd);
}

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
  double target_mixing_ess = 0;

  bool operator==(const Report&) const = default;
};

constexpr void list_fields(Of<Report> /*type*/, auto field) {
  list_fields(Of<Outcome>(), field);
  field("run", &Report::run);
  field("draws", &Report::draws);
  field("backlog", &Report::backlog);
  field("ksd", &Report::ksd);
  field("independent_ksd", &Report::independent_ksd);
  field("exact", &Report::exact);
  field("target_ess", &Report::target_ess);
  field("chains", &Report::chains);
  field("warnings", &Report::warnings);
  field("target_mixing_ess", &Report::target_mixing_ess);
}

// A run's history has a point for about every 5% of growth in its draws.
struct HistoryPoint {
  std::uint64_t draws = 0;  // Over all chains.
  double ksd = 0;
  double independent_ksd = 0;
  std::optional<double> stein_ess;
  std::optional<double> mixing_ess;

  bool operator==(const HistoryPoint&) const = default;
};

constexpr void list_fields(Of<HistoryPoint> /*type*/, auto field) {
  field("draws", &HistoryPoint::draws);
  field("ksd", &HistoryPoint::ksd);
  field("independent_ksd", &HistoryPoint::independent_ksd);
  field("stein_ess", &HistoryPoint::stein_ess);
  field("mixing_ess", &HistoryPoint::mixing_ess);
}

// Every check of one parameter, on the kept draws. Errors are as in ParameterError, each with its
// standard error, and a tail's is the relative error of its mass beyond 1.64 standard deviations.
// They are unset where their true size is not known. R-hats and ESSs are the rank-normalised ones
// of Vehtari et al. (2021).
struct ParameterRow {
  std::string parameter;
  std::optional<double> mean_error;
  std::optional<double> mean_se;
  std::optional<double> variance_error;
  std::optional<double> variance_se;
  std::optional<double> skew_error;
  std::optional<double> skew_se;
  std::optional<double> peak_error;
  std::optional<double> peak_se;
  std::optional<double> tail_error;
  std::optional<double> tail_se;
  std::optional<double> r_hat;
  std::optional<double> folded_r_hat;
  std::optional<double> bulk_ess;
  std::optional<double> tail_ess;
  bool is_quantity = false;  // It has no score, and so no errors.

  bool operator==(const ParameterRow&) const = default;
};

constexpr void list_fields(Of<ParameterRow> /*type*/, auto field) {
  field("parameter", &ParameterRow::parameter);
  field("mean_error", &ParameterRow::mean_error);
  field("mean_se", &ParameterRow::mean_se);
  field("variance_error", &ParameterRow::variance_error);
  field("variance_se", &ParameterRow::variance_se);
  field("skew_error", &ParameterRow::skew_error);
  field("skew_se", &ParameterRow::skew_se);
  field("peak_error", &ParameterRow::peak_error);
  field("peak_se", &ParameterRow::peak_se);
  field("tail_error", &ParameterRow::tail_error);
  field("tail_se", &ParameterRow::tail_se);
  field("r_hat", &ParameterRow::r_hat);
  field("folded_r_hat", &ParameterRow::folded_r_hat);
  field("bulk_ess", &ParameterRow::bulk_ess);
  field("tail_ess", &ParameterRow::tail_ess);
  field("is_quantity", &ParameterRow::is_quantity);
}

}  // namespace ksdmon
