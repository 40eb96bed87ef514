#include "core/remedies/bias_and_noise.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/draws/window.h"
#include "core/kernels/points.h"
#include "core/statistics/batch_means.h"
#include "core/stein/block_sums.h"
#include "core/validation.h"

namespace ksdmon::core {
namespace {

// A chain is cut into sixteenths, and the first of those again and again in halves, for the curve.
constexpr std::size_t sixteenths = 16;
constexpr std::size_t halvings = 4;
constexpr std::size_t curve_slots = sixteenths + halvings;
constexpr std::size_t most_chain_groups = 4;

std::size_t curve_slot(std::uint64_t draw, std::uint64_t length) {
  const std::uint64_t part = (draw * sixteenths << halvings) / length;
  return part >> halvings == 0 ? std::bit_width(part) : (part >> halvings) + halvings;
}

struct SlotSums {
  std::size_t groups;
  BlockSums sums;
  std::vector<double> weights;       // By block: slot x groups + group.
  std::vector<std::uint64_t> draws;  // By slot.
};

// Draws in different sixteenths must be nearly independent.
enum class Cut : std::uint8_t { by_time, by_chain, by_value };

Cut cut_for(const KeptRun& run) {
  const Order order = order_of(run.spec, std::ranges::max(run.lengths()));
  if (order == Order::short_chains) {
    return Cut::by_chain;
  }
  return order == Order::none || run.repeats().factor > 1.1 ? Cut::by_value : Cut::by_time;
}

SlotSums sum_by_slots(const KeptRun& run, const SteinKernel& kernel, const Frame* frame,
                      bool sketch, Cut cut, ThreadPool& pool, const Phase& phase) {
  const std::size_t groups = run.spec.settings.ensemble || cut != Cut::by_time
                                 ? 1
                                 : std::bit_floor(std::min(run.spec.chains, most_chain_groups));
  SlotSums slots{groups, BlockSums(kernel, sketch, curve_slots * groups, 1),
                 std::vector<double>(curve_slots * groups),
                 std::vector<std::uint64_t>(curve_slots)};
  const std::vector<std::uint64_t> lengths = run.lengths();
  std::uint64_t done = 0;
  run.each_batch([&](std::size_t chain, std::uint64_t first, DrawBatch batch) {
    const double share = static_cast<double>(done) / static_cast<double>(run.size());
    phase.tell(sketch ? share : share * share);
    done += batch.count;
    const std::span<const double> weights = run.weights(chain, first, batch.count);
    std::vector<Bin> bins(batch.count);
    for (std::size_t i = 0; i < batch.count; ++i) {
      const std::size_t part = cut == Cut::by_value ? scrambled(hash_of(batch, i)) : chain;
      const std::size_t slot = cut == Cut::by_time ? curve_slot(first + i, lengths[chain])
                                                   : halvings + (part % sixteenths);
      bins[i].block = static_cast<std::uint16_t>((slot * groups) + (chain % groups));
      slots.weights[bins[i].block] += weights[i];
      ++slots.draws[slot];
    }
    if (frame != nullptr) {
      frame->apply(batch);
    }
    std::vector<double> diagonal;
    if (const Points points = make_points(kernel, batch, weights, bins, diagonal);
        points.size() > 0) {
      slots.sums.add(points, pool);
    }
  });
  return slots;
}

std::vector<CurvePoint> curve_of(const SlotSums& slots) {
  Grouping by_slot(curve_slots, slots.weights.size());
  for (std::size_t block = 0; block < slots.weights.size(); ++block) {
    by_slot.group_of[block] = block / slots.groups;
  }
  const GroupGram gram = slots.sums.gram(by_slot);
  std::vector<CurvePoint> curve;
  std::uint64_t draws = 0;
  double weight = 0;
  double sum = 0;
  for (std::size_t slot = 0; slot < curve_slots; ++slot) {
    draws += slots.draws[slot];
    for (std::size_t group = 0; group < slots.groups; ++group) {
      weight += slots.weights[(slot * slots.groups) + group];
    }
    for (std::size_t earlier = 0; earlier <= slot; ++earlier) {
      sum += (earlier == slot ? 1 : 2) * gram(slot, earlier);
    }
    if (const double ksd = std::sqrt(sum) / weight; slots.draws[slot] > 0 && std::isfinite(ksd)) {
      curve.push_back({draws, ksd});
    }
  }
  return curve;
}

// The squares of the KSD and of the bias, over all batches but one, or over all.
struct Squares {
  double ksd = 0;
  double bias = 0;
};

Squares squares_without(const GroupGram& gram, const std::vector<double>& weights,
                        std::size_t left_out) {
  double within = 0;
  double across = 0;
  double pairs_within = 0;
  double pairs_across = 0;
  for (std::size_t a = 0; a < weights.size(); ++a) {
    for (std::size_t b = 0; b < weights.size(); ++b) {
      if (a != left_out && b != left_out) {
        (a == b ? within : across) += gram(a, b);
        (a == b ? pairs_within : pairs_across) += weights[a] * weights[b];
      }
    }
  }
  return {(within + across) / (pairs_within + pairs_across), across / pairs_across};
}

double jackknife_error(const std::vector<Squares>& without, const auto& statistic) {
  const auto count = static_cast<double>(without.size());
  double mean = 0;
  for (const Squares& squares : without) {
    mean += statistic(squares) / count;
  }
  double root = 0;
  for (const Squares& squares : without) {
    root = std::hypot(root, statistic(squares) - mean);
  }
  return std::sqrt((count - 1) / count) * root;
}

// The root of an estimate, and how far one standard error of the estimate would raise it.
Estimate root_of(double square, double error) {
  const double value = std::sqrt(std::max(square, 0.0));
  return {value, std::sqrt(std::max(square, 0.0) + error) - value};
}

}  // namespace

RankedRun bias_and_noise(const KeptRun& run, const SteinKernel& kernel, const Frame* frame,
                         bool sketch, ThreadPool& pool, const Phase& phase) {
  const Cut cut = cut_for(run);
  const double share = cut == Cut::by_time ? 0 : 0.5;
  const std::vector<CurvePoint> in_order =
      cut != Cut::by_time ? curve_of(sum_by_slots(run, kernel, frame, sketch, Cut::by_time, pool,
                                                  phase.part(0, share)))
                          : std::vector<CurvePoint>();
  const SlotSums slots = sum_by_slots(run, kernel, frame, sketch, cut, pool, phase.part(share, 1));
  Grouping batches(sixteenths, slots.weights.size());
  std::vector<double> weights(sixteenths);
  for (std::size_t block = 0; block < slots.weights.size(); ++block) {
    const std::size_t sixteenth = std::max(block / slots.groups, halvings) - halvings;
    batches.group_of[block] = (sixteenth / slots.groups * slots.groups) + (block % slots.groups);
    weights[batches.group_of[block]] += slots.weights[block];
  }
  if (std::ranges::count_if(weights, [](double weight) { return weight > 1e-100; }) < 4) {
    throw InvalidInput("too few of its draws have a weight to tell its bias from its noise");
  }
  const GroupGram gram = slots.sums.gram(batches);
  const Squares all = squares_without(gram, weights, sixteenths);
  std::vector<Squares> without(sixteenths);
  for (std::size_t batch = 0; batch < sixteenths; ++batch) {
    without[batch] = squares_without(gram, weights, batch);
  }
  const auto estimate = [&](const auto& statistic) {
    return root_of(statistic(all), jackknife_error(without, statistic));
  };
  const Estimate ksd = estimate([](const Squares& of) { return of.ksd; });
  const Estimate bias = estimate([](const Squares& of) { return of.bias; });
  const Estimate noise = estimate([](const Squares& of) { return of.ksd - of.bias; });
  return {.name = run.spec.name,
          .first_kept_draw = run.first_kept_draw,
          .draws = run.size(),
          .ksd = ksd.value,
          .ksd_se = ksd.error,
          .bias = bias.value,
          .bias_se = bias.error,
          .noise = noise.value,
          .noise_se = noise.error,
          .curve = cut == Cut::by_time ? curve_of(slots) : in_order};
}

std::uint64_t bias_and_noise_memory(const SteinKernel& kernel, bool sketch, std::uint64_t draws) {
  return BlockSums::memory_bound(kernel, sketch, curve_slots * most_chain_groups, 1, draws);
}

}  // namespace ksdmon::core
