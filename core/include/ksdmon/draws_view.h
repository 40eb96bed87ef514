#pragma once

#include <ksdmon/draws.h>

#include <cstddef>
#include <span>

namespace ksdmon {

template <typename Number>
using ViewedArray = std::span<const Number>;

// Consecutive draws of one chain in the caller's memory, laid out as in DrawBatch. It owns nothing.
using DrawsView = DrawArrays<ViewedArray>;

inline DrawsView view_of(const DrawBatch& batch) {
  DrawsView view{.count = batch.count};
  each_column([](const DrawColumn& /*column*/, auto& to, const auto& from) { to = from; }, view,
              batch);
  return view;
}

// Draws first ... first + count - 1 of `draws`, whose arrays must have the right lengths.
inline DrawsView rows_of(DrawsView draws, std::size_t first, std::size_t count) {
  each_column(
      [&](const DrawColumn& /*column*/, auto& values) {
        const std::size_t width = values.empty() ? 0 : values.size() / draws.count;
        values = values.subspan(first * width, count * width);
      },
      draws);
  draws.count = count;
  return draws;
}

}  // namespace ksdmon
