// Single rows of the Stein kernel's matrix, for a scalar diffusion. The hot loop of the sums puts
// its rows into the lanes of a vector; with one row, the columns must go there.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "core/kernels/stein_kernel.h"

namespace ksdmon::core {

inline constexpr std::size_t points_per_panel = 16;
inline constexpr std::size_t most_points_per_page = 1024;

// One field of so many points.
struct alignas(64) PanelField {
  std::array<double, points_per_panel> values{};
};

// A point's fields are those of a record of kernels/records.h. A page holds panel after panel.
using PointPage = std::vector<PanelField>;

// sums[j] += k_p(point, j) for the first points of a page. Returns the least of the sums.
double add_page_row(const SteinKernel& kernel, const double* point, const PointPage& page,
                    std::span<double> sums);

// The same row times `factor` is added to `out`, and its inner product with `v` is returned. Those
// two cover whole panels.
double multiply_page_row(const SteinKernel& kernel, const double* point, const PointPage& page,
                         double factor, const double* v, double* out);

}  // namespace ksdmon::core
