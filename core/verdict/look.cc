#include "core/verdict/look.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ksdmon::core {
namespace {

constexpr double least_error = 1e-150;

struct BurnIn {
  std::size_t slots = 0;
  double ksd2 = 0;
};

// Drops 0, 2, ... up to half of the slots of every chain, whichever leaves the least KSD^2.
std::optional<BurnIn> best_burn_in(const EpochSums& sums, std::size_t slots) {
  const BlockLayout& layout = sums.layout();
  const std::size_t choices = (slots / 4) + 1;
  Grouping stages(choices, layout.blocks());
  for (std::size_t block = 0; block < slots * layout.groups(); ++block) {
    stages.group_of[block] = std::min(block / layout.groups() / 2, choices - 1);
  }
  const GroupGram gram = sums.gram(stages);
  const std::vector<DrawSums> totals = sums.totals(stages);
  std::optional<BurnIn> best;
  DrawSums kept;
  double sum = 0;
  for (std::size_t stage = choices; stage-- > 0;) {
    kept.add(totals[stage]);
    for (std::size_t later = stage; later < choices; ++later) {
      sum += (later == stage ? 1 : 2) * gram(stage, later);
    }
    if (kept.has_weight()) {
      const double ksd2 = std::max(sum, 0.0) / kept.weight / kept.weight;
      if (!best || ksd2 <= best->ksd2) {
        best = {2 * stage, ksd2};
      }
    }
  }
  return best;
}

// Cuts the kept slots of each group of chains into equal batches, at least 16 in all.
Grouping batches_of(const BlockLayout& layout, std::size_t first_slot, std::size_t end_slot) {
  const std::size_t groups = layout.groups();
  const std::size_t each = std::max<std::size_t>(2, (16 + groups - 1) / groups);
  Grouping batches(each * groups, layout.blocks());
  for (std::size_t slot = first_slot; slot < end_slot; ++slot) {
    const std::size_t batch = (slot - first_slot) * each / (end_slot - first_slot);
    for (std::size_t group = 0; group < groups; ++group) {
      batches.group_of[layout.block_at(slot, group)] = (batch * groups) + group;
    }
  }
  return batches;
}

// se = sqrt(N / (N - 1) sum (S_b - W_b mean)^2) / W, for the batches' sums S_b.
template <typename SumOf>
Estimate batch_mean(const std::vector<DrawSums>& batches, const DrawSums& all,
                    const SumOf& sum_of) {
  const double mean = sum_of(all) / all.weight;
  double squares = 0;
  for (const DrawSums& batch : batches) {
    squares += std::pow((sum_of(batch) - (batch.weight * mean)) / all.weight, 2);
  }
  const auto count = static_cast<double>(batches.size());
  return {mean, std::sqrt(count / (count - 1) * squares) + least_error};
}

ParameterLook look_at_parameter(const std::vector<DrawSums>& batches, const DrawSums& all,
                                std::size_t j) {
  const auto mean_of = [&](DrawSums::Moment which) {
    return batch_mean(batches, all,
                      [&](const DrawSums& totals) { return totals.moment(which, j); });
  };
  const Estimate first = mean_of(DrawSums::u);
  const Estimate second = mean_of(DrawSums::u_squared);
  const double fourth = all.moment(DrawSums::u_fourth, j) / all.weight;
  const double of_first =
      std::min(second.value - std::pow(first.value, 2), 1.0) / std::pow(first.error, 2);
  const double of_second = (fourth - std::pow(second.value, 2)) / std::pow(second.error, 2);
  ParameterLook look{.mean_identity = mean_of(DrawSums::t),
                     .variance_identity = mean_of(DrawSums::ut_minus_1),
                     .square_error = second.error,
                     .mixing_ess = std::clamp(std::min(of_first, of_second), 0.0, 1e18)};
  look.variance_excess = look.variance_identity.value - (first.value * look.mean_identity.value);
  return look;
}

// The U-statistic over pairs of distinct batches, with a delete-one-batch jackknife error.
Estimate bias_of(const GroupGram& gram, const std::vector<DrawSums>& batches, double weight,
                 double unit) {
  const std::size_t count = batches.size();
  std::vector<double> rows(count);
  std::vector<double> pairs(count);
  for (std::size_t a = 0; a < count; ++a) {
    for (std::size_t b = 0; b < count; ++b) {
      rows[a] += a == b ? 0 : gram(a, b) / unit;
    }
    pairs[a] = batches[a].weight * (weight - batches[a].weight);
  }
  const double all_rows = std::accumulate(rows.begin(), rows.end(), 0.0);
  const double all_pairs = std::accumulate(pairs.begin(), pairs.end(), 0.0);
  std::vector<double> without(count);
  for (std::size_t a = 0; a < count; ++a) {
    without[a] = (all_rows - (2 * rows[a])) / (all_pairs - (2 * pairs[a]));
  }
  const auto n = static_cast<double>(count);
  const double mean = std::accumulate(without.begin(), without.end(), 0.0) / n;
  double squares = 0;
  for (const double value : without) {
    squares += std::pow(value - mean, 2);
  }
  const Estimate bias{all_rows / all_pairs, std::sqrt((n - 1) / n * squares) + least_error};
  // With all the weight in one or two batches there is no evidence either way.
  return std::isfinite(bias.value + bias.error) ? bias : Estimate{0, 1};
}

}  // namespace

std::optional<Look> take_look(const EpochSums& sums, std::size_t dimension, std::uint64_t n) {
  const BlockLayout& layout = sums.layout();
  const std::size_t slots = layout.slot_of(n);
  const std::optional<BurnIn> burn_in = best_burn_in(sums, slots);
  const double diagonal = sums.diagonals().typical(n);
  if (!burn_in || diagonal <= 0) {
    return std::nullopt;
  }
  Look look{.draws = n,
            .first_kept_draw = burn_in->slots * layout.slot_draws(),
            .dense = sums.frame().dense(),
            .pooled_chains = sums.chain_spread().split_r_hat(n),
            .typical_diagonal = diagonal,
            .relative_ksd2 = burn_in->ksd2 / diagonal};

  const Grouping grouping = batches_of(layout, burn_in->slots, slots);
  const std::vector<DrawSums> batches = sums.totals(grouping);
  for (const DrawSums& batch : batches) {
    look.kept.add(batch);
  }
  look.relative_bias = bias_of(sums.gram(grouping), batches, look.kept.weight, diagonal);
  look.pooled_identity = batch_mean(batches, look.kept, [dimension](const DrawSums& totals) {
    double sum = 0;
    for (std::size_t j = 0; j < dimension; ++j) {
      sum += totals.moment(DrawSums::ut_minus_1, j);
    }
    return sum / static_cast<double>(dimension);
  });
  for (std::size_t j = 0; j < dimension; ++j) {
    look.parameters.push_back(look_at_parameter(batches, look.kept, j));
  }
  return look;
}

}  // namespace ksdmon::core
