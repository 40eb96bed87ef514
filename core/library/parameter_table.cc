#include "core/parameter_table.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/epoch/epoch.h"
#include "core/parallel/thread_pool.h"
#include "core/statistics/framed_sample.h"
#include "core/statistics/moments.h"
#include "core/statistics/rank_diagnostics.h"
#include "core/statistics/shape.h"

namespace ksdmon::core {
namespace {

constexpr std::uint64_t numbers_at_once = 1 << 22;

std::optional<double> if_finite(double value) {
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

// Draws first ... end - 1 of `width` parameters from `column` on, each chain after chain.
std::vector<std::vector<double>> read_columns(const RunSpec& spec, const DrawSource& source,
                                              std::uint64_t first, std::uint64_t end,
                                              std::size_t column, std::size_t width) {
  const std::size_t d = spec.dimension;
  const std::uint64_t at_once = std::max<std::size_t>((1 << 18) / d, 1);
  std::vector<std::vector<double>> columns(width);
  for (std::size_t chain = 0; chain < spec.chains; ++chain) {
    for (std::uint64_t draw = first; draw < end; draw += at_once) {
      const DrawBatch batch = source.read(chain, draw, std::min(at_once, end - draw));
      for (std::size_t k = 0; k < width; ++k) {
        for (std::size_t i = 0; i < batch.count; ++i) {
          columns[k].push_back(batch.positions[(i * d) + column + k]);
        }
      }
    }
  }
  return columns;
}

void add_rank_diagnostics(const ChainValues& values, ParameterRow& row) {
  const RankDiagnostics found = rank_diagnostics(values);
  row.r_hat = if_finite(found.r_hat);
  row.folded_r_hat = if_finite(found.folded_r_hat);
  row.bulk_ess = if_finite(found.bulk_ess);
  row.tail_ess = if_finite(found.tail_ess);
}

// From the sample of the kept draws that the rule checks shapes on.
void add_errors(const RunSpec& spec, const DrawSource& source, std::uint64_t first_kept_draw,
                std::vector<ParameterRow>& rows) {
  const std::size_t d = spec.dimension;
  const std::vector<std::uint64_t> lengths = source.lengths();
  const Epoch epoch = Epoch::of(spec, lengths);
  if (epoch.kind != Epoch::Kind::framed) {
    return;
  }
  const FramedSample sample(sample_chains(source, lengths, first_kept_draw, fine_sampling(spec)),
                            epoch.estimate_frame(spec, source), epoch.layout(spec).groups());
  const Shapes shapes = shapes_of(sample);
  const std::vector<Covariation>& of = sample.covariations;
  for (std::size_t j = 0; j < d; ++j) {
    const std::vector<BatchMean> moments = sample.means(2, [&](std::size_t i, double* values) {
      values[0] = sample.t[(i * d) + j];
      values[1] = ((sample.u[(i * d) + j] - of[j].u_mean) * (values[0] - of[j].t_mean)) - 1;
    });
    const ParameterShape& shape = shapes.parameters[j];
    const auto set = [](std::optional<double>& error, std::optional<double>& se,
                        const Estimate& estimate) {
      error = if_finite(estimate.value);
      se = if_finite(estimate.error);
    };
    ParameterRow& row = rows[j];
    set(row.mean_error, row.mean_se, moments[0]);
    set(row.variance_error, row.variance_se, {std::max(moments[1].value, -1.0), moments[1].error});
    set(row.skew_error, row.skew_se, shape.skew);
    set(row.peak_error, row.peak_se, shape.peak);
    set(row.tail_error, row.tail_se,
        std::ranges::min({shape.lower_tail, shape.upper_tail}, {},
                         [](const Estimate& tail) { return tail.value / tail.error; }));
  }
}

}  // namespace

std::vector<ParameterRow> parameter_table(const RunSpec& spec, const DrawSource& source,
                                          std::uint64_t first_kept_draw, const Work& work) {
  const std::size_t d = spec.dimension;
  std::vector<ParameterRow> rows(d);
  for (std::size_t j = 0; j < d; ++j) {
    rows[j].parameter = parameter_name(spec, j);
  }
  const std::uint64_t end = shortest_of(source.lengths());
  if (end <= first_kept_draw) {
    return rows;
  }

  add_errors(spec, source, first_kept_draw, rows);

  ThreadPool pool(work.threads);
  const std::uint64_t draws = (end - first_kept_draw) * spec.chains;
  const std::size_t read_together = std::max<std::size_t>(numbers_at_once / draws, 1);
  const std::size_t per_slice = std::max<std::size_t>((1 << 16) / draws, 1) * pool.size();
  for (std::size_t column = 0; column < d; column += read_together) {
    const auto columns = read_columns(spec, source, first_kept_draw, end, column,
                                      std::min(read_together, d - column));
    for (std::size_t done = 0; done < columns.size(); done += per_slice) {
      if (work.progress) {
        work.progress(column + done, d);
      }
      pool.parallel_for(std::min(per_slice, columns.size() - done), [&](std::size_t k) {
        add_rank_diagnostics({columns[done + k], spec.chains}, rows[column + done + k]);
      });
    }
  }
  return rows;
}

std::uint64_t parameter_table_memory(const RunSpec& spec, std::uint64_t draws) {
  // The frame with its window or sample, the columns, and the ranks of one parameter.
  const std::uint64_t window = std::min<std::uint64_t>(draws, Frame::window_limit(spec.dimension));
  const std::uint64_t dense = spec.dimension <= max_dense_dimension ? 14 * spec.dimension : 0;
  const std::uint64_t columns = std::min(draws * spec.dimension, std::max(draws, numbers_at_once));
  return sizeof(double) *
         ((2 * columns) + (16 * draws) + (((4 * window) + dense + 32) * spec.dimension));
}

}  // namespace ksdmon::core
