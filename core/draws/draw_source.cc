#include "core/draws/draw_source.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/draws/append_column.h"

namespace ksdmon::core {
namespace {

std::vector<double> logs_of(std::span<const double> weights) {
  std::vector<double> logs(weights.size());
  std::ranges::transform(weights, logs.begin(), [](double weight) { return std::log(weight); });
  return logs;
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
  DrawsView added = rows_of(from, first, count);
  std::vector<double> added_logs;
  if (!to.weights.empty() && !added.log_weights.empty()) {
    to.log_weights = logs_of(std::exchange(to.weights, {}));
  } else if (!to.log_weights.empty() && !added.weights.empty()) {
    added_logs = logs_of(std::exchange(added.weights, {}));
    added.log_weights = added_logs;
  }
  each_column([&](const DrawColumn& column, auto& held,
                  auto more) { append_column(column, held, to.count, more, count); },
              to, added);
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
