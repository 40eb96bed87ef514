#include "core/epoch/epoch_sums.h"

#include <algorithm>
#include <cmath>

#include "core/draws/window.h"
#include "core/kernels/simd/loops.h"

namespace ksdmon::core {
namespace {

std::optional<double> ksd_from(double double_sum, const DrawSums& totals) {
  if (!totals.has_weight()) {
    return std::nullopt;
  }
  return std::sqrt(std::max(double_sum, 0.0)) / totals.weight;
}

std::size_t most_draws_at_once(const RunSpec& spec) {
  const std::size_t numbers = (2 * spec.dimension) + diffusion_width(spec);
  return std::clamp<std::size_t>((1 << 20) / numbers, 16, 16384);
}

}  // namespace

EpochSums::EpochSums(const RunSpec& spec, const Epoch& epoch, Frame frame)
    : spec_(spec),
      kernel_(spec),
      epoch_(epoch),
      layout_(epoch.layout(spec)),
      frame_(std::move(frame)),
      counts_(spec.chains),
      sums_(kernel_, epoch.sketch, layout_.blocks(), spec.chains),
      diagonals_(epoch.kind == Epoch::Kind::framed ? epoch.n0 : 0, spec.chains),
      blocks_(layout_.blocks()),
      chains_(spec.chains) {}

bool EpochSums::covers(const std::vector<std::uint64_t>& lengths) const {
  return std::equal(counts_.begin(), counts_.end(), lengths.begin(), std::greater_equal<>());
}

std::size_t EpochSums::slice_draws() const {
  constexpr double slice_nanoseconds = 40e6;
  const double draws = std::clamp(slice_nanoseconds / sums_.nanoseconds_per_point(), 16.0,
                                  static_cast<double>(most_draws_at_once(spec_)));
  // Pairs among the new draws count too.
  return static_cast<std::size_t>(sums_.keeps_points() ? std::min(draws, 1536.0) : draws);
}

void EpochSums::extend(const DrawSource& source, const std::vector<std::uint64_t>& lengths,
                       std::uint64_t most, ThreadPool& pool) {
  std::vector<std::size_t> behind;
  for (std::size_t chain = 0; chain < counts_.size(); ++chain) {
    if (counts_[chain] < lengths[chain]) {
      behind.push_back(chain);
    }
  }
  std::sort(behind.begin(), behind.end(), [this](std::size_t a, std::size_t b) {
    return std::pair(counts_[a], a) < std::pair(counts_[b], b);
  });

  std::uint64_t room = std::min<std::uint64_t>(most, slice_draws());
  if (const std::uint64_t unit = room > rows_per_tile ? rows_per_tile : 16; room > unit) {
    room -= room % unit;  // Whole register tiles.
  }
  Step step;
  for (std::size_t k = 0; k < behind.size() && room > 0; ++k) {
    const std::size_t chain = behind[k];
    const std::uint64_t share = std::max<std::uint64_t>(room / (behind.size() - k), 32);
    const std::uint64_t count = std::min({share, room, lengths[chain] - counts_[chain]});
    read_into(step, source, chain, counts_[chain], count);
    counts_[chain] += count;
    room -= count;
  }
  to_frame(step);
  fit_weight_unit(step.draws);
  add(step, pool);
}

void EpochSums::reread(const DrawSource& source) {
  std::vector<double> diagonal;
  const std::uint64_t at_once = most_draws_at_once(spec_);
  for (std::size_t chain = 0; chain < counts_.size() && sums_.keeps_points(); ++chain) {
    for (std::uint64_t first = 0; first < counts_[chain]; first += at_once) {
      Step step;
      read_into(step, source, chain, first, std::min(at_once, counts_[chain] - first));
      to_frame(step);
      sums_.remember(make_points(kernel_, step.draws, weights_of(step.draws), step.bins, diagonal));
    }
  }
}

void EpochSums::read_into(Step& step, const DrawSource& source, std::size_t chain,
                          std::uint64_t first, std::size_t count) const {
  append_draws(step.draws, source.read(chain, first, count), 0, count);
  for (std::uint64_t draw = first; draw < first + count; ++draw) {
    const std::size_t block = layout_.block_at(layout_.slot_of(draw), chain);
    step.bins.push_back({static_cast<std::uint16_t>(block), static_cast<std::uint16_t>(chain)});
    step.indices.push_back(draw);
  }
}

void EpochSums::to_frame(Step& step) const {
  if (epoch_.kind != Epoch::Kind::unscaled) {
    step.standard = frame_.apply(step.draws);
  }
}

void EpochSums::fit_weight_unit(const DrawBatch& draws) {
  constexpr double largest_log_weight = 30;
  const std::vector<double> logs = log_weights_of(draws);
  const double largest = *std::max_element(logs.begin(), logs.end());
  if (std::isinf(largest) || (log_unit_ && largest - *log_unit_ <= largest_log_weight)) {
    return;
  }
  if (log_unit_) {
    const double factor = std::exp(*log_unit_ - largest);
    sums_.scale_weights(factor);
    diagonals_.scale_weights(factor);
    totals_.scale_weights(factor);
    for (auto* list : {&blocks_, &chains_}) {
      for (DrawSums& totals : *list) {
        totals.scale_weights(factor);
      }
    }
  }
  log_unit_ = largest;
}

std::vector<double> EpochSums::weights_of(const DrawBatch& draws) const {
  std::vector<double> weights = log_weights_of(draws);
  for (double& weight : weights) {
    weight = std::exp(weight - log_unit_.value_or(0));
  }
  return weights;
}

void EpochSums::add(const Step& step, ThreadPool& pool) {
  const std::size_t d = spec_.dimension;
  const std::vector<double> weights = weights_of(step.draws);
  std::vector<double> diagonal;
  sums_.add(make_points(kernel_, step.draws, weights, step.bins, diagonal), pool);
  for (std::size_t i = 0; i < step.draws.count; ++i) {
    const double weight = weights[i];
    const bool divergent = !step.draws.divergent.empty() && step.draws.divergent[i] != 0;
    const DrawSums one{.draws = 1,
                       .divergent = divergent ? 1U : 0U,
                       .weight = weight,
                       .square_weight = weight * weight,
                       .diagonal = weight * diagonal[i]};
    DrawSums& block = blocks_[step.bins[i].block];
    block.add(one);
    chains_[step.bins[i].chain].add(one);
    totals_.add(one);
    if (epoch_.kind == Epoch::Kind::framed) {
      block.moments.resize(Moment::count * d);
      add_moments(weight, &step.standard.u[i * d], &step.standard.t[i * d], d,
                  block.moments.data());
      diagonals_.add(step.indices[i], diagonal[i], weight);
    }
  }
}

std::optional<double> EpochSums::ksd() const { return ksd_from(sums_.total(), totals_); }

std::optional<double> EpochSums::chain_ksd(std::size_t chain) const {
  return ksd_from(sums_.of_chain(chain), chains_[chain]);
}

std::optional<double> EpochSums::ksd_of_first(std::uint64_t n) const {
  Grouping first(1, layout_.blocks());
  DrawSums totals;
  for (std::size_t block = 0; block < layout_.block_at(layout_.slot_of(n), 0); ++block) {
    first.group_of[block] = 0;
    totals.weight += blocks_[block].weight;
  }
  return ksd_from(gram(first)(0, 0), totals);
}

}  // namespace ksdmon::core
