// Square roots and eigenvectors of symmetric matrices, all d x d and stored by rows.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace ksdmon::core {

// L and its inverse, where LL' is the matrix. The kernels do not care which L.
struct MatrixRoot {
  std::vector<double> root;
  std::vector<double> inverse;
};

// Both are empty where rounding leaves a matrix singular.
std::optional<MatrixRoot> matrix_root(const std::vector<double>& a, std::size_t d);

// Of the geometric mean of a and the inverse of b.
std::optional<MatrixRoot> geometric_mean_root(const std::vector<double>& a,
                                              const std::vector<double>& b, std::size_t d);

// Of a symmetric matrix, as columns in ascending order of their eigenvalues.
std::vector<double> eigenvectors(const std::vector<double>& a, std::size_t d);

}  // namespace ksdmon::core
