#include "core/verdict/look.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>
#include <utility>

#include "core/statistics/burn_in.h"
#include "core/statistics/marginals.h"

namespace ksdmon::core {
namespace {

std::span<const DrawSums> slots_of(const EpochSums& sums, std::size_t first, std::size_t end) {
  const std::size_t groups = sums.layout().groups();
  return std::span(sums.blocks()).subspan(first * groups, (end - first) * groups);
}

// The sums of u and u^2 over some blocks.
class Positions {
 public:
  explicit Positions(std::size_t d) : sums_(2 * d) {}
  Positions(std::span<const DrawSums> blocks, std::size_t d) : Positions(d) {
    for (const DrawSums& block : blocks) {
      weight_ += block.weight;
      if (!block.moments.empty()) {
        static_assert(Moment::u_squared == Moment::u + 1);
        std::transform(sums_.begin(), sums_.end(), &block.moments[Moment::u * d], sums_.begin(),
                       std::plus<>());
      }
    }
  }

  void add(const Positions& other) {
    weight_ += other.weight_;
    std::ranges::transform(sums_, other.sums_, sums_.begin(), std::plus<>());
  }

  [[nodiscard]] double weight() const { return weight_; }
  [[nodiscard]] bool has_weight() const { return DrawSums{.weight = weight_}.has_weight(); }

  [[nodiscard]] std::vector<MeanAndVariance> moments() const {
    std::vector<MeanAndVariance> all(sums_.size() / 2);
    const double share = 1 / weight_;
    for (std::size_t j = 0; j < all.size(); ++j) {
      const double mean = sums_[j] * share;
      all[j] = {mean, (sums_[all.size() + j] * share) - (mean * mean)};
    }
    return all;
  }

 private:
  double weight_ = 0;
  std::vector<double> sums_;
};

// A stage is two slots of every chain. Its misfits are its KSD, how far out its farthest parameter
// is, and how narrow all of them are, as after a shared start at the mode.
std::size_t burn_in_slots(const EpochSums& sums, std::size_t slots) {
  const std::size_t d = sums.frame().dimension();
  const std::size_t count = slots / 2;
  std::vector<Positions> of_stage;
  Positions latest(d);
  for (std::size_t stage = 0; stage < count; ++stage) {
    if (!of_stage.emplace_back(slots_of(sums, 2 * stage, (2 * stage) + 2), d).has_weight()) {
      return 0;
    }
    if (stage >= count / 2) {
      latest.add(of_stage.back());
    }
  }
  const std::vector<MeanAndVariance> usual = latest.moments();
  Grouping stages(count, sums.layout().blocks());
  for (std::size_t block = 0; block < 2 * count * sums.layout().groups(); ++block) {
    stages.group_of[block] = block / sums.layout().groups() / 2;
  }
  const GroupGram gram = sums.gram(stages);

  std::vector<std::vector<double>> misfits(3, std::vector<double>(count, 1));
  for (std::size_t stage = 0; stage < count; ++stage) {
    const double weight = of_stage[stage].weight();
    const std::vector<MeanAndVariance> here = of_stage[stage].moments();
    double farthest = 1;
    double squares = 0;
    for (std::size_t j = 0; j < d; ++j) {
      const double gap = here[j].mean - usual[j].mean;
      const double square =
          usual[j].variance > 0 ? (here[j].variance + (gap * gap)) / usual[j].variance : 1;
      farthest = std::max(farthest, square);
      squares += square;
    }
    misfits[0][stage] = gram(stage, stage) / weight / weight;
    misfits[1][stage] = farthest;
    misfits[2][stage] = 1 / (0.1 + (squares / static_cast<double>(d)));
  }
  return 2 * burn_in_stages(misfits);
}

void add_ksd(const EpochSums& sums, std::size_t first_slot, const Cells& cells, Look& look) {
  const Grouping own = batches_of(cells.groups, cells.sums.size());
  Grouping batches(own.groups, sums.layout().blocks());
  std::ranges::copy(own.group_of, &batches.group_of[sums.layout().block_at(first_slot, 0)]);
  std::vector<double> weights(own.groups);
  for (std::size_t cell = 0; cell < cells.weights.size(); ++cell) {
    weights[own.group_of[cell]] += cells.weights[cell];
  }
  const GroupGram gram = sums.gram(batches);
  const double weight = std::accumulate(weights.begin(), weights.end(), 0.0);
  const double unit = look.typical_diagonal;
  const Estimate bias = cross_batch_mean(gram, weights);
  look.stein_ess = 1 / std::max(gram.total() / weight / weight / unit, 1e-18);
  look.relative_bias = {bias.value / unit, bias.error / unit};
}

void add_parameters(const Cells& cells, double ends_below, Look& look) {
  const auto take = [&](std::size_t count) {
    look.moments = moments_of(cells, count);
    const std::vector<ParameterMoments>& all = look.moments.parameters;
    const auto slowest = std::ranges::min_element(all, {}, &ParameterMoments::mixing_ess);
    look.slowest = static_cast<std::size_t>(slowest - all.begin());
    return slowest->mixing_ess;
  };
  constexpr std::size_t few = 512;
  const std::size_t d = cells.width / Moment::count;
  if (ends_below == 0 || d < 2 * few || take(few) >= ends_below) {
    take(d);
  }
}

std::size_t slots_within(const BlockLayout& layout, std::uint64_t draws) {
  return draws == 0 ? 0 : layout.slot_of(draws - 1) + 1;
}

}  // namespace

std::optional<Look> take_look(const EpochSums& sums, std::vector<std::uint64_t> lengths,
                              std::optional<std::uint64_t> first_kept_draw, double ends_below) {
  const BlockLayout& layout = sums.layout();
  const std::uint64_t n = shortest_of(lengths);
  const std::size_t end_slot = slots_within(layout, std::ranges::max(lengths));
  const std::size_t first_slot = first_kept_draw ? slots_within(layout, *first_kept_draw)
                                                 : burn_in_slots(sums, layout.slot_of(n));
  Look look{.lengths = std::move(lengths),
            .draws = n,
            .first_kept_draw = first_slot * layout.slot_draws(),
            .typical_diagonal = sums.diagonals().typical(n)};
  for (const DrawSums& block : slots_of(sums, 0, end_slot)) {
    look.divergent_share += static_cast<double>(block.divergent);
  }
  look.divergent_share /= static_cast<double>(total_of(look.lengths));

  Cells cells{.groups = layout.groups(), .width = Moment::count * sums.frame().dimension()};
  DrawSums kept;
  for (const DrawSums& block : slots_of(sums, first_slot, end_slot)) {
    cells.weights.push_back(block.weight);
    cells.sums.push_back(block.moments.empty() ? nullptr : block.moments.data());
    kept.add({.draws = block.draws, .weight = block.weight, .square_weight = block.square_weight});
  }
  if (!kept.has_weight() || look.typical_diagonal <= 0) {
    return std::nullopt;
  }
  look.kept_draws = kept.draws;
  look.draws_by_weight = kept.effective_draws();
  add_ksd(sums, first_slot, cells, look);
  add_parameters(cells, ends_below, look);
  return look;
}

std::optional<std::size_t> find_excursion(const EpochSums& sums, std::uint64_t first_kept_draw,
                                          std::uint64_t judged) {
  const BlockLayout& layout = sums.layout();
  const std::size_t d = sums.frame().dimension();
  const std::size_t first_slot = slots_within(layout, first_kept_draw);
  const std::size_t end_slot = std::max(layout.slot_of(judged), first_slot + 1);
  const Positions before(slots_of(sums, first_slot, end_slot), d);
  if (!before.has_weight()) {
    return std::nullopt;
  }
  const std::vector<MeanAndVariance> usual = before.moments();
  for (const DrawSums& block : slots_of(sums, end_slot, layout.blocks() / layout.groups())) {
    // A few draws may be an outlier's.
    const bool is_telling = block.has_weight() && block.effective_draws() > 7.5;
    for (std::size_t j = 0; j < d && is_telling; ++j) {
      const double gap = block.mean(Moment::u, j) - usual[j].mean;
      if (gap * gap > 25 * usual[j].variance) {
        return j;
      }
    }
  }
  return std::nullopt;
}

}  // namespace ksdmon::core
