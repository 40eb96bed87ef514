// From a verdict to an answer: corrected estimates, thinning, reweighting and comparing runs. What
// ksdmon/core.h says of threads and bad input holds here too. Every number in a result is finite.
#pragma once

#include <ksdmon/core.h>
#include <ksdmon/fields.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace ksdmon {

struct RemedyOptions {
  // Of each chain. Unset: the advised one.
  std::optional<std::uint64_t> first_kept_draw;
  // A report that the run has already. Unset: all its draws are judged first.
  std::optional<Report> report;
};

// One parameter or quantity. The raw figures and the quantiles are the draws' own. A standard
// error is unset where none would hold.
struct SummaryRow {
  std::string name;
  double mean = 0;
  std::optional<double> mean_se;
  double sd = 0;
  std::optional<double> sd_se;
  double raw_mean = 0;
  std::optional<double> raw_mean_se;
  double raw_sd = 0;
  std::optional<double> raw_sd_se;
  double q5 = 0;
  double q50 = 0;
  double q95 = 0;
  std::uint32_t order = 0;  // Of the mean's correction: 1, 2, or 0 where the raw figure stands.
  std::uint32_t sd_order = 0;
  std::optional<double> q5_se;
  std::optional<double> q50_se;
  std::optional<double> q95_se;
  double lower = 0;  // The interval's ends, with equal tails beyond them.
  std::optional<double> lower_se;
  double upper = 0;
  std::optional<double> upper_se;
  std::optional<double> r_hat;  // The larger of the rank-normalised and the folded one.
  std::optional<double> bulk_ess;
  std::optional<double> tail_ess;
};

constexpr void list_fields(Of<SummaryRow> /*type*/, auto field) {
  field("name", &SummaryRow::name);
  field("mean", &SummaryRow::mean);
  field("mean_se", &SummaryRow::mean_se);
  field("sd", &SummaryRow::sd);
  field("sd_se", &SummaryRow::sd_se);
  field("raw_mean", &SummaryRow::raw_mean);
  field("raw_mean_se", &SummaryRow::raw_mean_se);
  field("raw_sd", &SummaryRow::raw_sd);
  field("raw_sd_se", &SummaryRow::raw_sd_se);
  field("q5", &SummaryRow::q5);
  field("q50", &SummaryRow::q50);
  field("q95", &SummaryRow::q95);
  field("order", &SummaryRow::order);
  field("sd_order", &SummaryRow::sd_order);
  field("q5_se", &SummaryRow::q5_se);
  field("q50_se", &SummaryRow::q50_se);
  field("q95_se", &SummaryRow::q95_se);
  field("lower", &SummaryRow::lower);
  field("lower_se", &SummaryRow::lower_se);
  field("upper", &SummaryRow::upper);
  field("upper_se", &SummaryRow::upper_se);
  field("r_hat", &SummaryRow::r_hat);
  field("bulk_ess", &SummaryRow::bulk_ess);
  field("tail_ess", &SummaryRow::tail_ess);
}

struct PosteriorSummary {
  Verdict verdict = Verdict::running;
  std::uint64_t first_kept_draw = 0;
  std::uint64_t draws = 0;       // Kept, over all chains.
  std::vector<Notice> warnings;  // They say why, if the rows have no standard errors.
  std::vector<SummaryRow> parameters;
  std::vector<Mode> modes;
  // The log of the integral of exp(log density): the marginal likelihood, if no constant is
  // dropped.
  std::optional<double> log_evidence;
  std::optional<double> log_evidence_se;
  std::string
      log_evidence_note;       // What it rests on, or why it is unset. Empty without log densities.
  double interval = 0.9;       // The probability between a row's `lower` and `upper`.
  bool unconstrained = false;  // Some rows are the sampler's own, unconstrained parameters.
  std::vector<SummaryRow> constants;  // Left out of `parameters`, since they never varied.
};

constexpr void list_fields(Of<PosteriorSummary> /*type*/, auto field) {
  field("verdict", &PosteriorSummary::verdict);
  field("first_kept_draw", &PosteriorSummary::first_kept_draw);
  field("draws", &PosteriorSummary::draws);
  field("warnings", &PosteriorSummary::warnings);
  field("parameters", &PosteriorSummary::parameters);
  field("modes", &PosteriorSummary::modes);
  field("log_evidence", &PosteriorSummary::log_evidence);
  field("log_evidence_se", &PosteriorSummary::log_evidence_se);
  field("log_evidence_note", &PosteriorSummary::log_evidence_note);
  field("interval", &PosteriorSummary::interval);
  field("unconstrained", &PosteriorSummary::unconstrained);
  field("constants", &PosteriorSummary::constants);
}

// Of the run's quantities and parameters: means and standard deviations, with the scores as control
// variates, and quantiles.
PosteriorSummary summary(const RunSpec& spec, std::span<const DrawsView> chains,
                         const RemedyOptions& options = {}, const Work& work = {});

// Any functions of the draws.
struct Quantities {
  std::vector<std::string> names;
  std::vector<std::span<const double>> chains;  // Each is count x names.size().
};

struct TableOptions {
  // Rows, or arrays of rows such as theta for theta[1] or theta.1, in this order. Empty: all.
  std::vector<std::string> var_names;
  double interval = 0.9;
  Quantities quantities;  // Their rows come first.
  // The model's own variables, which replace the parameters. One with a NaN gets no row.
  Quantities variables;
  // Rows that stay if they are constant, such as events. So do those that `var_names` spell out.
  std::vector<std::string> never_left_out;
};

// The same, with a choice of rows.
PosteriorSummary summary_table(const RunSpec& spec, std::span<const DrawsView> chains,
                               const TableOptions& table, const RemedyOptions& options = {},
                               const Work& work = {});

// The same, of these quantities instead of the parameters.
PosteriorSummary summary_of(const RunSpec& spec, std::span<const DrawsView> chains,
                            const Quantities& quantities, const RemedyOptions& options = {},
                            const Work& work = {});

// What thinning or reweighting did. Both KSDs are in the frame of the kept draws. The second was
// minimised, so it is no evidence of convergence.
struct KsdChange {
  std::uint64_t first_kept_draw = 0;
  std::uint64_t draws = 0;  // Kept, over all chains.
  double ksd_before = 0;
  bool exact = true;  // False if `ksd_before` is from a sketch.
  double ksd_after = 0;
  std::vector<Notice> warnings;
};

constexpr void list_fields(Of<KsdChange> /*type*/, auto field) {
  field("first_kept_draw", &KsdChange::first_kept_draw);
  field("draws", &KsdChange::draws);
  field("ksd_before", &KsdChange::ksd_before);
  field("exact", &KsdChange::exact);
  field("ksd_after", &KsdChange::ksd_after);
  field("warnings", &KsdChange::warnings);
}

struct Thinning : KsdChange {
  // In the order picked, counting chain after chain, burn-in included. A draw may come twice.
  std::vector<std::uint64_t> indices;
};

constexpr void list_fields(Of<Thinning> /*type*/, auto field) {
  list_fields(Of<KsdChange>(), field);
  field("indices", &Thinning::indices);
}

// Picks, `keep` times, the draw that leaves the least KSD. The picks have equal weights.
Thinning thin(const RunSpec& spec, std::span<const DrawsView> chains, std::uint64_t keep,
              const RemedyOptions& options = {}, const Work& work = {});

struct Reweighting : KsdChange {
  double effective_draws = 0;  // 1 / sum w^2, with a draw and its repeats as one.
  // Chain after chain, and 0 in the burn-in. They add up to 1, and replace the draws' own weights.
  // They are not in the list of fields, since they go into arrays and tables.
  std::vector<double> weights;
};

constexpr void list_fields(Of<Reweighting> /*type*/, auto field) {
  list_fields(Of<KsdChange>(), field);
  field("effective_draws", &Reweighting::effective_draws);
}

// Finds the weights that leave the least KSD, to within 1%.
Reweighting reweight(const RunSpec& spec, std::span<const DrawsView> chains,
                     const RemedyOptions& options = {}, const Work& work = {});

struct ComparedRun {
  RunSpec spec;  // With a name of its own.
  std::span<const DrawsView> chains;
  RemedyOptions options;
};

struct CurvePoint {
  std::uint64_t draws = 0;  // Kept, over all chains.
  double ksd = 0;
};

constexpr void list_fields(Of<CurvePoint> /*type*/, auto field) {
  field("draws", &CurvePoint::draws);
  field("ksd", &CurvePoint::ksd);
}

// A variable in which the runs differ, as one of them has it.
struct RunEstimate {
  std::string name;
  double mean = 0;
  double sd = 0;
};

constexpr void list_fields(Of<RunEstimate> /*type*/, auto field) {
  field("name", &RunEstimate::name);
  field("mean", &RunEstimate::mean);
  field("sd", &RunEstimate::sd);
}

// One run in the common frame, where KSD^2 = bias^2 + noise^2.
struct RankedRun {
  std::string name;
  std::uint32_t rank = 0;  // From 1, by error.
  std::uint64_t first_kept_draw = 0;
  std::uint64_t draws = 0;  // Kept, over all chains.
  double ksd = 0;
  double ksd_se = 0;
  double bias = 0;  // What more draws would leave.
  double bias_se = 0;
  double noise = 0;  // What they would remove.
  double noise_se = 0;
  std::vector<std::string> tied_with;  // The runs whose error cannot be told from this one's.
  std::vector<CurvePoint> curve;
  // The root mean square of the errors of its means, in standard deviations, and of its log
  // standard deviations: of the quantities that all runs have, or else of the parameters.
  double error = 0;
  double error_se = 0;
  std::vector<RunEstimate> estimates;  // The same few variables for each run.
};

constexpr void list_fields(Of<RankedRun> /*type*/, auto field) {
  field("name", &RankedRun::name);
  field("rank", &RankedRun::rank);
  field("first_kept_draw", &RankedRun::first_kept_draw);
  field("draws", &RankedRun::draws);
  field("ksd", &RankedRun::ksd);
  field("ksd_se", &RankedRun::ksd_se);
  field("bias", &RankedRun::bias);
  field("bias_se", &RankedRun::bias_se);
  field("noise", &RankedRun::noise);
  field("noise_se", &RankedRun::noise_se);
  field("tied_with", &RankedRun::tied_with);
  field("curve", &RankedRun::curve);
  field("error", &RankedRun::error);
  field("error_se", &RankedRun::error_se);
  field("estimates", &RankedRun::estimates);
}

struct Comparison {
  std::string conclusion;
  std::string frame_of;  // The run whose draws gave the frame; empty with `scale = none`.
  bool exact = true;     // False if the sums are a sketch.
  std::vector<Notice> warnings;
  std::vector<RankedRun> runs;  // Best first.
};

constexpr void list_fields(Of<Comparison> /*type*/, auto field) {
  field("conclusion", &Comparison::conclusion);
  field("frame_of", &Comparison::frame_of);
  field("exact", &Comparison::exact);
  field("warnings", &Comparison::warnings);
  field("runs", &Comparison::runs);
}

// Ranks two or more runs of one target, in one frame and with the first run's kernel.
Comparison compare(std::span<const ComparedRun> runs, const Work& work = {});

}  // namespace ksdmon
