// Coordinates in which the draws have unit size, and a Gaussian target has no correlations.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "core/statistics/matrix.h"
#include "core/statistics/split_sample.h"

namespace ksdmon::core {

// Above this dimension, or with few draws, each parameter is only scaled.
inline constexpr std::size_t max_whitened_dimension = 200;

// Half of a sample in some coordinates u, each centred and of unit size, with t = -score in the
// same coordinates. Under the target, t f(u) - f'(u) has mean 0 for any smooth f.
struct View {
  [[nodiscard]] std::size_t dimension() const { return u.rows; }
  [[nodiscard]] std::span<const double> weights() const { return half->weights; }

  const SampleHalf* half = nullptr;
  Matrix u;
  Matrix t;
  bool is_white = false;
  double log_scale = 0;  // Of the determinant of du/dx.
};

// Boldly: from hardly more draws than parameters, which do for a Gaussian target.
enum class Whitening : std::uint8_t { if_possible, boldly, never };

// Both halves, in coordinates that `fitted` alone decides, each as close to one parameter as can
// be: ZCA-cor in Kessy, Lewin and Strimmer (2018), "Optimal whitening and decorrelation".
std::array<View, 2> whitened(const SampleHalf& fitted, const SampleHalf& tested,
                             Whitening whitening = Whitening::if_possible);

// Along unit directions, which are rows.
View projected(const View& view, const Matrix& directions);

// What a linear fit in u leaves of t. It shows where the target is not Gaussian, almost without
// noise.
Matrix curvature_of(const View& view);

}  // namespace ksdmon::core
