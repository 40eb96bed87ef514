#pragma once

#include <ksdmon/draws.h>

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "core/kernels/stein_kernel.h"
#include "core/parallel/thread_pool.h"
#include "core/stein/backend.h"

namespace ksdmon::core {

// The matrix K of k_p(i, j) over a set of draws, which it never holds: its memory is linear in
// their number. It knows no weights. BlockSums gives the same matrix's weighted sums by blocks, for
// draws that keep coming. Not thread-safe.
class SteinOperator {
 public:
  explicit SteinOperator(const SteinKernel& kernel);

  // The draws are in their frame already.
  void append(const DrawBatch& draws);

  [[nodiscard]] std::size_t size() const { return diagonal_.size(); }
  [[nodiscard]] std::span<const double> diagonal() const { return diagonal_; }
  [[nodiscard]] std::vector<double> row(std::size_t draw, ThreadPool& pool) const;
  // K v.
  [[nodiscard]] std::vector<double> apply(std::span<const double> v, ThreadPool& pool) const;

 private:
  [[nodiscard]] std::vector<double> product(std::size_t first_point, std::span<const double> v,
                                            ThreadPool& pool) const;

  SteinKernel kernel_;
  std::unique_ptr<Backend> backend_;
  std::vector<double> diagonal_;
  // A draw and its repeats are one point, whose weight counts them.
  std::vector<std::size_t> point_of_;
  std::vector<double> repeats_;
};

}  // namespace ksdmon::core
