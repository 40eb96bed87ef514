// What follows from the order of a variable's values: quantiles, tails, R-hat and the ESSs.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/remedies/control_variates.h"
#include "core/remedies/kept_run.h"
#include "core/remedies/variable_figures.h"

namespace ksdmon::core {

class OrderFigures {
 public:
  // `run` and `layout` must outlive this.
  OrderFigures(const KeptRun& run, const CellLayout& layout);

  // `values` has one for each kept draw. The figures lack their moments, unless it is constant.
  [[nodiscard]] VariableFigures of(std::span<const double> values,
                                   std::span<const double> levels) const;

  // Of a variable that varies.
  void add_mixing(std::span<const double> values, VariableFigures& figures) const;

 private:
  class Sorted;

  [[nodiscard]] std::vector<double> cell_sums(const auto& term) const;
  [[nodiscard]] Figure quantile(std::span<const double> values, const Sorted& sorted,
                                double level) const;
  // Of the share of the draws below that quantile.
  [[nodiscard]] double ess_at(std::span<const double> values, const Sorted& sorted,
                              double level) const;

  const KeptRun& run_;
  const CellLayout& layout_;
  std::vector<std::uint8_t> cells_;  // By draw.
  std::vector<double> cell_weights_;
  double square_weights_;
};

}  // namespace ksdmon::core
