// All of a run's kept draws, a few parameters at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/draws/draw_source.h"

namespace ksdmon::core {

// So many numbers are worth holding at once.
inline constexpr std::uint64_t column_numbers = 1 << 22;

// Draws first, first + stride, ... before `end`, of every chain.
struct DrawRange {
  [[nodiscard]] std::uint64_t length() const { return (end - first + stride - 1) / stride; }

  std::size_t chains = 1;
  std::size_t dimension = 1;
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  std::uint64_t stride = 1;
  std::size_t quantities = 0;  // Of each draw. They make a read larger.
};

// Calls use(batch, row) for each draw, chain after chain.
void each_draw(const DrawSource& source, const DrawRange& range,
               const std::function<void(const DrawBatch&, std::size_t)>& use);

// Of a parameter, or from `dimension` on of a quantity, which is NaN if unknown.
double variable_at(const DrawBatch& batch, std::size_t row, std::size_t dimension,
                   std::size_t variable);

// Each has one such variable's draws, chain after chain.
std::vector<std::vector<double>> read_columns(const DrawSource& source, const DrawRange& range,
                                              std::span<const std::size_t> parameters);

}  // namespace ksdmon::core
