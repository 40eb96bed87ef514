#include "core/remedies/order_figures.h"

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cmath>
#include <cstddef>
#include <optional>

#include "core/draws/draw_order.h"
#include "core/draws/window.h"
#include "core/kernels/points.h"
#include "core/remedies/cell_means.h"
#include "core/statistics/rank_diagnostics.h"

namespace ksdmon::core {
namespace {

// From a tail index of 1/2 on there is no variance, and soon no use in a mean's standard error.
constexpr double index_without_sd = 0.55;
constexpr double index_without_mean = 0.7;

// A quantile with fewer effective draws beyond it gets no error.
constexpr double fewest_beyond_quantile = 2;

std::optional<double> unless_undefined(double value) {
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

}  // namespace

// The values that have a weight.
class OrderFigures::Sorted {
 public:
  Sorted(std::span<const double> values, std::span<const double> weights) {
    entries_.reserve(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (weights[i] > 0) {
        entries_.push_back({values[i], weights[i]});
      }
    }
    boost::sort::pdqsort_branchless(
        entries_.begin(), entries_.end(),
        [](const Entry& a, const Entry& b) { return a.value < b.value; });
  }

  [[nodiscard]] double least() const { return entries_.front().value; }
  [[nodiscard]] double most() const { return entries_.back().value; }

  // Each value stands at the middle of its weight, the least at 0 and the largest at 1. With equal
  // weights that is the usual interpolation, as R's and numpy's.
  [[nodiscard]] double at(double level) const {
    double left =
        std::max(level, 0.0) * (1 - ((entries_.front().weight + entries_.back().weight) / 2));
    for (std::size_t i = 1; i < entries_.size(); ++i) {
      const double gap = (entries_[i - 1].weight + entries_[i].weight) / 2;
      if (left < gap) {
        return std::lerp(entries_[i - 1].value, entries_[i].value, left / gap);
      }
      left -= gap;
    }
    return most();
  }

  // 0 if there are more than two values.
  [[nodiscard]] double rare_share() const {
    double low = 0;
    double high = 0;
    for (const auto& [value, weight] : entries_) {
      if (value != least() && value != most()) {
        return 0;
      }
      (value == least() ? low : high) += weight;
    }
    return std::min(low, high);
  }

  // Hill's, of the distances from the median beyond this share of either side.
  [[nodiscard]] double tail_index(double share) const {
    const double median = at(0.5);
    const double start = std::max(at(1 - share) - median, median - at(share));
    double logs = 0;
    double total = 0;
    for (const auto& [value, weight] : entries_) {
      if (start > 0 && std::abs(value - median) >= start) {
        logs += weight * std::log(std::abs(value - median) / start);
        total += weight;
      }
    }
    return total > 0 ? logs / total : 0;
  }

 private:
  struct Entry {
    double value;
    double weight;
  };

  std::vector<Entry> entries_;
};

OrderFigures::OrderFigures(const KeptRun& run, const CellLayout& layout)
    : run_(run),
      layout_(layout),
      cell_weights_(layout.size()),
      square_weights_(dot(run.weights().data(), run.weights().data(), run.size())) {
  const std::vector<std::uint64_t> lengths = run.lengths();
  cells_.reserve(run.size());
  for (std::size_t chain = 0; chain < lengths.size(); ++chain) {
    for (std::uint64_t draw = 0; draw < lengths[chain]; ++draw) {
      const std::size_t cell = layout.cell_of(chain, draw, lengths[chain]);
      cell_weights_[cell] += run.weights()[cells_.size()];
      cells_.push_back(static_cast<std::uint8_t>(cell));
    }
  }
}

std::vector<double> OrderFigures::cell_sums(const auto& term) const {
  std::vector<double> sums(layout_.size());
  const std::span<const double> weights = run_.weights();
  for (std::size_t i = 0; i < weights.size(); ++i) {
    sums[cells_[i]] += weights[i] > 0 ? weights[i] * term(i) : 0;
  }
  return sums;
}

// The share of the draws below a quantile has an error, and the quantiles at two such errors on
// either side span four of its own (Woodruff, 1952).
Figure OrderFigures::quantile(std::span<const double> values, const Sorted& sorted,
                              double level) const {
  const double value = sorted.at(level);
  const double rare = std::min(level, 1 - level);
  if (rare < fewest_beyond_quantile * square_weights_) {
    return {value};
  }
  // Of tied values, either all or none may be below.
  const auto error_of = [&](const auto& is_below) {
    const std::vector<double> sums = cell_sums([&](std::size_t i) { return is_below(values[i]); });
    return mean_of_cells(sums, cell_weights_, layout_).error;
  };
  const double error = std::max(error_of([=](double x) { return x <= value; }),
                                error_of([=](double x) { return x < value; }));
  if (rare * rare < fewest_beyond_quantile * error * error) {
    return {value};
  }
  const double below = value - sorted.at(level - (2 * error));
  const double above = sorted.at(level + (2 * error)) - value;
  const double wider = std::max(below, above);
  // A discrete variable's quantile is right, or off by a whole step.
  const bool is_tied = std::min(below, above) == 0;
  return {value, is_tied ? wider / 1.9 : std::lerp((below + above) / 2, wider, 0.3) / 2};
}

double OrderFigures::ess_at(std::span<const double> values, const Sorted& sorted,
                            double level) const {
  const double bound = sorted.at(level);
  const bool is_top = bound == sorted.most();
  const BatchMean share = mean_of_cells(
      cell_sums([&](std::size_t i) { return is_top ? values[i] < bound : values[i] <= bound; }),
      cell_weights_, layout_);
  return std::min(effective_size(share.value * (1 - share.value), share),
                  static_cast<double>(run_.size()));
}

VariableFigures OrderFigures::of(std::span<const double> values,
                                 std::span<const double> levels) const {
  VariableFigures figures{.quantiles = std::vector<Figure>(levels.size())};
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (run_.weights()[i] > 0 && !(std::abs(values[i]) <= max_magnitude)) {
      figures.kind = VariableFigures::Kind::unknown;
      return figures;
    }
  }
  const Sorted sorted(values, run_.weights());
  if (sorted.least() == sorted.most()) {
    figures.kind = VariableFigures::Kind::constant;
    figures.mean.best = figures.mean.raw = {sorted.least()};
    std::ranges::fill(figures.quantiles, figures.mean.raw);
    return figures;
  }
  std::ranges::transform(levels, figures.quantiles.begin(),
                         [&](double level) { return quantile(values, sorted, level); });
  // The cells of a symmetric variable with heavy tails look skewed by chance. Its quantiles do not.
  const double low = sorted.at(0.05);
  const double high = sorted.at(0.95);
  figures.is_lopsided = std::abs(high + low - (2 * sorted.at(0.5))) >= 0.12 * (high - low);
  const double ess = std::min(ess_at(values, sorted, 0.05), ess_at(values, sorted, 0.95));
  figures.lingering = std::max(1 - (1.5 * ess * square_weights_), 0.0);
  figures.rare_share = sorted.rare_share();
  // Both, since a lognormal's index falls further out, and a single one is noisy.
  const double share = std::min(std::sqrt(square_weights_), 0.05);
  const double index = std::min(sorted.tail_index(share), sorted.tail_index(2 * share));
  figures.lacks_sd = index > index_without_sd;
  figures.lacks_mean = index > index_without_mean;
  return figures;
}

void OrderFigures::add_mixing(std::span<const double> values, VariableFigures& figures) const {
  const bool is_ordered = !run_.spec.settings.unordered;
  if (is_ordered) {
    const std::vector<std::uint64_t> lengths = run_.lengths();
    const std::uint64_t shortest = shortest_of(lengths);
    std::vector<double> cut;
    for (std::size_t start = 0; const std::uint64_t length : lengths) {
      const std::span<const double> own = values.subspan(start, shortest);
      cut.insert(cut.end(), own.begin(), own.end());
      start += length;
    }
    if (std::ranges::all_of(cut, [](double value) { return std::isfinite(value); })) {
      const Order order = order_of(run_.spec, shortest);
      const bool is_nested = order != Order::chains;
      const ChainValues draws{cut, lengths.size()};
      const NestedDiagnostics found =
          is_nested ? nested_diagnostics(draws) : NestedDiagnostics{rank_diagnostics(draws)};
      const RankDiagnostics& usual = found.of_chains;
      figures.r_hat =
          unless_undefined(is_nested ? found.r_hat : std::fmax(usual.r_hat, usual.folded_r_hat));
      figures.bulk_ess = unless_undefined(usual.bulk_ess);
      figures.tail_ess = unless_undefined(usual.tail_ess);
    }
  }
  if (is_ordered && square_weights_ * static_cast<double>(run_.size()) < 1.001) {
    return;
  }
  // The usual ESSs know nothing of weights. These are those of the median and the outer quantiles.
  const Sorted sorted(values, run_.weights());
  figures.bulk_ess = ess_at(values, sorted, 0.5);
  figures.tail_ess = std::min(ess_at(values, sorted, 0.05), ess_at(values, sorted, 0.95));
}

}  // namespace ksdmon::core
