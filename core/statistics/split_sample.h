// A sample of distinct draws in two nearly independent halves: what is chosen on one can be tested
// on the other.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/draws/chain_sample.h"
#include "core/draws/draw_order.h"
#include "core/statistics/batch_means.h"
#include "core/statistics/matrix.h"

namespace ksdmon::core {

struct SampleHalf {
  [[nodiscard]] std::size_t size() const { return weights.size(); }

  Matrix positions;  // A row for each parameter.
  Matrix scores;
  std::vector<double> weights;      // They add up to 1. A draw has its copies' too.
  double share = 0;                 // Of both halves' weight.
  std::vector<double> log_density;  // Empty unless every draw of the sample has one.
  std::vector<std::size_t> chains;
  std::vector<std::size_t> cells;
  std::vector<std::uint8_t> follows;  // The draw before it is the one before it in its chain.
  std::vector<std::uint8_t> is_late;  // It is in the later half of its chain.
};

// Some of the draws, in no order of time.
SampleHalf part_of(const SampleHalf& all, std::span<const std::size_t> places);

// One number for each draw of each half.
using Terms = std::array<std::vector<double>, 2>;

// The mean of terms, and what might belie its error.
struct TestedMean : Estimate {
  double early = 0;  // Over each chain's earlier half.
  double late = 0;
  double unseen = 0;  // How far rare large terms, yet to come, might pull it toward 0.
};

class SplitSample {
 public:
  // The halves are the chains' own, or those of the set of chains if they are short.
  SplitSample(const ChainSample& sample, Order order);

  [[nodiscard]] std::size_t size() const { return halves[0].size() + halves[1].size(); }
  [[nodiscard]] std::size_t dimension() const { return halves[0].positions.rows; }
  [[nodiscard]] bool is_empty() const { return std::min(halves[0].size(), halves[1].size()) < 4; }
  [[nodiscard]] double effective_draws() const;  // Kish's.
  [[nodiscard]] bool has_log_density() const { return !halves[0].log_density.empty(); }

  // The first half and then the second, and the standard error of a mean over those.
  [[nodiscard]] SampleHalf joined() const;
  [[nodiscard]] double error_of(std::span<const double> terms) const;

  [[nodiscard]] BatchMean batch_mean_of(const Terms& terms) const;
  [[nodiscard]] TestedMean mean_of(const Terms& terms) const;
  [[nodiscard]] double effective_size_of(const Terms& terms) const;

  std::array<SampleHalf, 2> halves;
  std::size_t groups = 1;  // As in Cells.
  std::size_t cells = 0;
  bool lacks_some_densities = false;  // Some draws have a log density, but not all.
};

}  // namespace ksdmon::core
