#include "core/statistics/matrix.h"

#include <algorithm>
#include <array>

#include "core/kernels/simd/loops.h"
#include "core/parallel/vectorised.h"
#include "core/statistics/lanczos.h"

namespace ksdmon::core {

Matrix transposed(const Matrix& a) {
  constexpr std::size_t band = 8;  // Of a's rows, so that each cache line is written at once.
  Matrix result(a.columns, a.rows);
  for (std::size_t first = 0; first < a.rows; first += band) {
    for (std::size_t j = 0; j < a.columns; ++j) {
      for (std::size_t i = first; i < std::min(first + band, a.rows); ++i) {
        result.values[(j * a.rows) + i] = a.values[(i * a.columns) + j];
      }
    }
  }
  return result;
}

Matrix product(const Matrix& a, const Matrix& b) {
  Matrix result(a.rows, b.columns);
  if (!result.values.empty()) {
    multiply_add({.rows = a.rows, .depth = a.columns, .columns = b.columns}, a.values.data(),
                 b.values.data(), result.values.data());
  }
  return result;
}

Matrix row_products(const Matrix& a, const Matrix& b) {
  if (std::min(a.rows, b.rows) > 12) {
    return product(a, transposed(b));
  }
  Matrix result(a.rows, b.rows);
  for (std::size_t i = 0; i < a.rows; ++i) {
    for (std::size_t j = 0; j < b.rows; ++j) {
      result[i][j] = inner_product(a[i], b[j].data());
    }
  }
  return result;
}

Matrix weighted(Matrix a, std::span<const double> weights) {
  vectorised([&] {
    for (std::size_t i = 0; i < a.rows; ++i) {
      double* row = a[i].data();
      for (std::size_t k = 0; k < weights.size(); ++k) {
        row[k] *= weights[k];
      }
    }
  });
  return a;
}

double weighted_product(std::span<const double> weights, std::span<const double> a,
                        std::span<const double> b) {
  std::array<double, 256> part;
  double sum = 0;
  for (std::size_t first = 0; first < a.size(); first += part.size()) {
    const std::size_t count = std::min(part.size(), a.size() - first);
    vectorised([&] {
      for (std::size_t k = 0; k < count; ++k) {
        part[k] = weights[first + k] * a[first + k];
      }
    });
    sum += inner_product(std::span(part).first(count), &b[first]);
  }
  return sum;
}

Matrix orthonormal_rows(const Matrix& a) {
  Matrix basis(0, a.columns);
  for (std::size_t i = 0; i < a.rows; ++i) {
    Direction row(a[i].begin(), a[i].end());
    normalise(row);
    for (std::size_t k = 0; k < basis.rows; ++k) {
      const double overlap = -inner_product(row, basis[k].data());
      multiply_add({.rows = 1, .depth = 1, .columns = a.columns}, &overlap, basis[k].data(),
                   row.data());
    }
    if (normalise(row) > 1e-6) {
      basis.append(row);
    }
  }
  return basis;
}

}  // namespace ksdmon::core
