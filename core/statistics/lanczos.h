#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

namespace ksdmon::core {

using Direction = std::vector<double>;

struct ExtremeDirections {
  Direction lowest;
  Direction highest;
};

// Approximate unit eigenvectors of a symmetric matrix, of which only `steps` products are taken.
ExtremeDirections lanczos(const std::function<Direction(const Direction&)>& times, Direction start,
                          std::size_t steps);

// Scales to length 1, and returns the length that it had.
double normalise(std::span<double> direction);

}  // namespace ksdmon::core
