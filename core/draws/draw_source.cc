#include "core/draws/draw_source.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ksdmon::core {
namespace {

template <typename T>
void append_rows(std::vector<T>& to, std::span<const T> from, std::size_t rows, std::size_t first,
                 std::size_t count) {
  const std::size_t width = from.size() / rows;
  const T* begin = from.data() + (first * width);
  to.insert(to.end(), begin, begin + (count * width));
}

// For an array of one value per draw that either side may lack.
template <typename T>
void append_optional(std::vector<T>& to, std::size_t to_count, std::span<const T> from,
                     std::size_t first, std::size_t count, T fallback) {
  if (to.empty() && from.empty()) {
    return;
  }
  to.resize(to_count + count, fallback);
  if (!from.empty()) {
    std::copy_n(from.data() + first, count, to.data() + to_count);
  }
}

void append_weights(DrawBatch& to, const DrawsView& from, std::size_t first, std::size_t count) {
  if (to.log_weights.empty() && from.log_weights.empty()) {
    append_optional(to.weights, to.count, from.weights, first, count, 1.0);
    return;
  }
  for (const double weight : to.weights) {
    to.log_weights.push_back(std::log(weight));
  }
  to.weights.clear();
  append_optional(to.log_weights, to.count, from.log_weights, first, count, 0.0);
  for (std::size_t i = 0; i < count && !from.weights.empty(); ++i) {
    to.log_weights[to.count + i] = std::log(from.weights[first + i]);
  }
}

std::vector<std::uint64_t> counts_of(const auto& chains) {
  std::vector<std::uint64_t> counts;
  counts.reserve(chains.size());
  for (const auto& chain : chains) {
    counts.push_back(chain.count);
  }
  return counts;
}

DrawBatch part_of(const DrawsView& draws, std::size_t first, std::size_t count) {
  DrawBatch part;
  append_draws(part, draws, first, count);
  return part;
}

}  // namespace

void append_draws(DrawBatch& to, const DrawsView& from, std::size_t first, std::size_t count) {
  if (count == 0) {
    return;
  }
  append_rows(to.positions, from.positions, from.count, first, count);
  append_rows(to.scores, from.scores, from.count, first, count);
  append_rows(to.diffusion, from.diffusion, from.count, first, count);
  append_rows(to.diffusion_divergence, from.diffusion_divergence, from.count, first, count);
  append_weights(to, from, first, count);
  append_optional(to.divergent, to.count, from.divergent, first, count, std::uint8_t{0});
  to.count += count;
}

void append_draws(DrawBatch& to, DrawBatch&& from) {
  if (to.count == 0 && to.positions.capacity() <= from.positions.size()) {
    to = std::move(from);
  } else {
    append_draws(to, from, 0, from.count);
  }
}

void MemoryDraws::append(std::size_t chain, const DrawBatch& batch) {
  append_draws(chains_.at(chain), batch, 0, batch.count);
}

std::vector<std::uint64_t> MemoryDraws::lengths() const { return counts_of(chains_); }

DrawBatch MemoryDraws::read(std::size_t chain, std::uint64_t first, std::size_t count) const {
  return part_of(view_of(chains_[chain]), first, count);
}

std::vector<std::uint64_t> ViewedDraws::lengths() const { return counts_of(chains_); }

DrawBatch ViewedDraws::read(std::size_t chain, std::uint64_t first, std::size_t count) const {
  return part_of(chains_[chain], first, count);
}

}  // namespace ksdmon::core
