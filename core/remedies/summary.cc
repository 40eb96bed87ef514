#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "core/kernels/points.h"
#include "core/monitor.h"
#include "core/remedies/control_variates.h"
#include "core/remedies/corrected_moments.h"
#include "core/remedies/kept_run.h"
#include "core/remedies/remedies.h"
#include "core/remedies/run_modes.h"
#include "core/wording/modes.h"
#include "core/wording/remedies.h"

namespace ksdmon::core {
namespace {

constexpr std::uint64_t most_sorted_numbers = 1 << 23;

struct WeightedValue {
  double value;
  double weight;
};

// Each value stands at the middle of its weight, the least at 0 and the largest at 1. With equal
// weights that is the usual interpolation, as R's and numpy's.
void add_quantiles(std::vector<WeightedValue>& values, bool equal_weights, SummaryRow& row) {
  if (!equal_weights) {
    std::ranges::sort(values, {}, &WeightedValue::value);
  }
  const auto quantile = [&](double share) {
    auto low = values.begin();
    double fraction = 0;
    if (equal_weights) {
      const double place = share * static_cast<double>(values.size() - 1);
      low += static_cast<std::ptrdiff_t>(place);
      fraction = place - std::floor(place);
      std::ranges::nth_element(values, low, {}, &WeightedValue::value);
    } else {
      double left = share * (1 - ((values.front().weight + values.back().weight) / 2));
      for (; low + 1 != values.end(); ++low) {
        const double gap = (low->weight + (low + 1)->weight) / 2;
        if (left < gap) {
          fraction = left / gap;
          break;
        }
        left -= gap;
      }
    }
    const auto high = std::ranges::min_element(low + 1, values.end(), {}, &WeightedValue::value);
    return high == values.end() ? low->value : std::lerp(low->value, high->value, fraction);
  };
  row.q5 = quantile(0.05);
  row.q50 = quantile(0.5);
  row.q95 = quantile(0.95);
}

void add_all_quantiles(const KeptRun& run, const Quantities* quantities, ThreadPool& pool,
                       const Phase& phase, std::vector<SummaryRow>& rows) {
  const bool equal = std::ranges::min(run.weights()) == std::ranges::max(run.weights());
  const std::size_t at_once = std::max<std::size_t>(most_sorted_numbers / 2 / run.size(), 1);
  for (std::size_t done = 0; done < rows.size(); done += at_once) {
    const QuantityRange range{quantities, done, std::min(at_once, rows.size() - done)};
    std::vector<std::vector<WeightedValue>> columns(range.count);
    for (auto& column : columns) {
      column.reserve(run.size());
    }
    run.each_batch([&](std::size_t chain, std::uint64_t first, const DrawBatch& batch) {
      phase.tell(done, rows.size());
      const std::span<const double> weights = run.weights(chain, first, batch.count);
      for (std::size_t i = 0; i < batch.count; ++i) {
        const double* values = range.values(run, chain, first, batch, i);
        for (std::size_t k = 0; k < range.count && weights[i] > 0; ++k) {
          columns[k].push_back({values[k], weights[i]});
        }
      }
    });
    pool.parallel_for(range.count,
                      [&](std::size_t k) { add_quantiles(columns[k], equal, rows[done + k]); });
  }
}

const Notice* warning_of(const Report& report, std::string_view code) {
  const auto found = std::ranges::find(report.warnings, code, &Notice::code);
  return found == report.warnings.end() ? nullptr : &*found;
}

// The scores' identities then fail even for right draws.
const Notice* reason_not_to_correct(const Report& report) {
  const Notice* bounded = warning_of(report, "bounded_support");
  return bounded != nullptr ? bounded : warning_of(report, "negated_scores");
}

// Honest weights give a Stein ESS near their own effective size, the nearer the more parameters.
bool has_fitted_weights(const KeptRun& run) {
  const double effective = 1 / dot(run.weights().data(), run.weights().data(), run.size());
  const double by_chance = 2 + (20 / static_cast<double>(run.spec.dimension));
  return effective < 0.999 * static_cast<double>(run.size()) &&
         run.report.stein_ess.value_or(0) > by_chance * effective;
}

// A standard error knows nothing of a bias, or of what the chains have not reached.
std::optional<Notice> reason_for_no_errors(const KeptRun& run) {
  const Report& report = run.report;
  if (report.verdict == Verdict::biased) {
    return Notice{"biased", say::no_errors_if_biased(report.reason)};
  }
  if (has_fitted_weights(run)) {
    return Notice{"fitted_weights", say::fitted_weights()};
  }
  if (is_unmixed(report)) {
    return Notice{"not_mixed", say::no_errors_if_unmixed(report.blockers.empty()
                                                             ? report.reason
                                                             : report.blockers.front().message)};
  }
  if (const Notice* later = warning_of(report, "later_draws_misfit")) {
    return Notice{later->code, say::no_errors_if_unmixed(later->message)};
  }
  if (run.burn_in_left > 0) {
    return Notice{"burn_in_left", say::burn_in_left(run.first_kept_draw + run.burn_in_left)};
  }
  return std::nullopt;
}

void allow_for_repeats(const Repeats& repeats, SummaryRow& row) {
  const double least = row.raw_sd / std::sqrt(repeats.worth);
  const double factor =
      std::max(std::sqrt(repeats.factor), row.raw_mean_se > 0 ? least / *row.raw_mean_se : 1);
  for (std::optional<double>* error :
       {&row.mean_se, &row.sd_se, &row.raw_mean_se, &row.raw_sd_se}) {
    *error = factor * error->value_or(0);
  }
}

void add_caveats(const KeptRun& run, const std::optional<Notice>& no_errors,
                 PosteriorSummary& summary) {
  const Report& report = run.report;
  if (no_errors) {
    summary.warnings.push_back(*no_errors);
    for (SummaryRow& row : summary.parameters) {
      row.mean_se = row.sd_se = row.raw_mean_se = row.raw_sd_se = std::nullopt;
    }
  } else if (report.verdict != Verdict::converged) {
    summary.warnings.push_back({"undecided", say::errors_if_undecided(report.reason)});
  }
  if (const Notice* reason = reason_not_to_correct(report)) {
    summary.warnings.push_back({reason->code, say::not_corrected()});
  }
  if (const Notice* tails = warning_of(report, "not_dissipative")) {
    summary.warnings.push_back({tails->code, say::moments_of_heavy_tails()});
  }
}

// Wrong shares of modes do the evidence no harm, but any other fault does.
std::optional<std::string> reason_for_no_evidence(const KeptRun& run,
                                                  const std::optional<Notice>& no_errors) {
  const Report& report = run.report;
  if (run.spec.settings.noisy_scores) {
    return say::no_evidence_from_noise();
  }
  const auto is_blocked_by = [&](const auto& test) {
    return std::ranges::any_of(report.blockers, test, &Notice::code);
  };
  const bool only_shares =
      !report.modes.empty() && report.modes.front().mass &&
      (report.verdict == Verdict::biased ||
       is_blocked_by([](std::string_view code) { return code == "mode_weights"; }));
  if (!only_shares && (no_errors || is_blocked_by([](std::string_view code) {
                         return code.ends_with("_error");
                       }))) {
    return say::no_evidence_since(report.verdict == Verdict::converged ? no_errors->message
                                                                       : report.reason);
  }
  return std::nullopt;
}

void add_modes(KeptRun& run, const std::optional<Notice>& no_errors, PosteriorSummary& summary) {
  const std::optional<std::string> no_evidence = reason_for_no_evidence(run, no_errors);
  RunModes modes(run, no_evidence ? OneMode::is_ignored : OneMode::is_weighed);
  summary.modes = say::mode_rows(run.spec, modes.found);
  if (modes.notice) {
    summary.warnings.push_back(*modes.notice);
  }
  if (modes.found.weighing != Modes::Weighing::no_log_density) {
    summary.log_evidence_note = no_evidence.value_or(say::log_evidence_note(modes.found));
  }
  if (modes.found.log_evidence && !no_evidence) {
    summary.log_evidence = modes.found.log_evidence->value;
    summary.log_evidence_se = modes.found.log_evidence->error;
  }
  run.set_weights(std::move(modes.weights));
}

// A summary does not depend on the kernel, and its verdict needs a frame.
RunSpec with_verdicts(RunSpec spec) {
  if (spec.settings.scale == Scale::none) {
    spec.settings = {.target_ess = spec.settings.target_ess,
                     .max_divergent_share = spec.settings.max_divergent_share,
                     .ensemble = spec.settings.ensemble,
                     .noisy_scores = spec.settings.noisy_scores,
                     .unordered = spec.settings.unordered};
  }
  return spec;
}

}  // namespace

PosteriorSummary summarise(const RunSpec& spec, const DrawSource& source,
                           const Quantities* quantities, const RemedyOptions& options,
                           const Work& work) {
  ThreadPool pool(work.threads);
  RemedyOptions judging = options;
  if (spec.settings.scale == Scale::none) {
    judging.report.reset();
  }
  const double judged = judging.report ? 0 : 0.5;
  KeptRun run(with_verdicts(spec), source, judging, pool, Phase(work).part(0, judged));
  const Phase phase = Phase(work).part(judged, 1);
  const std::size_t count = quantities != nullptr ? quantities->names.size() : spec.dimension;
  PosteriorSummary summary{.verdict = run.report.verdict,
                           .first_kept_draw = run.first_kept_draw,
                           .draws = run.size(),
                           .parameters = std::vector<SummaryRow>(count)};
  const std::optional<Notice> no_errors = reason_for_no_errors(run);
  add_modes(run, no_errors, summary);

  const ControlVariates controls(run, pool, phase.part(0, 0.3));
  const std::size_t usable = reason_not_to_correct(run.report) != nullptr ? 0 : controls.usable();
  const double square_weights = dot(run.weights().data(), run.weights().data(), run.size());
  const double variance_factor = square_weights < 0.999 ? 1 / (1 - square_weights) : 1;

  add_all_quantiles(run, quantities, pool, phase.part(0.3, 0.4), summary.parameters);
  const Repeats repeats = run.repeats();
  const std::size_t at_once = ControlVariates::range_size(spec.dimension);
  for (std::size_t done = 0; done < count; done += at_once) {
    const QuantityRange range{quantities, done, std::min(at_once, count - done)};
    const auto share = [&](std::size_t rows) {
      return 0.4 + (0.6 * static_cast<double>(rows) / static_cast<double>(count));
    };
    const TermSums terms =
        controls.sum_terms(range, phase.part(share(done), share(done + range.count)));
    pool.parallel_for(range.count, [&](std::size_t k) {
      SummaryRow& row = summary.parameters[done + k];
      add_moments(terms, k, controls.layout(), usable, variance_factor, row);
      allow_for_repeats(repeats, row);
      row.name =
          quantities != nullptr ? quantities->names[done + k] : parameter_name(spec, done + k);
    });
  }
  add_caveats(run, no_errors, summary);
  return summary;
}

std::uint64_t summary_memory(const RunSpec& spec, std::uint64_t draws) {
  const std::uint64_t sorted =
      std::min(2 * draws * spec.dimension, std::max(2 * draws, most_sorted_numbers));
  const std::uint64_t judging =
      spec.settings.scale == Scale::none ? memory_bound(with_verdicts(spec), draws) : 0;
  return judging + modes_memory(spec, draws) + ControlVariates::memory_bound(spec.dimension) +
         (sizeof(double) * (sorted + (6 * draws))) + (4 * sizeof(SummaryRow) * spec.dimension);
}

}  // namespace ksdmon::core
