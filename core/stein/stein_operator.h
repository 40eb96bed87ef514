#pragma once

#include <ksdmon/draws.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/kernels/stein_kernel.h"
#include "core/parallel/thread_pool.h"
#include "core/stein/backend.h"
#include "core/stein/row_loops.h"

namespace ksdmon::core {

// The matrix K of k_p(i, j) over a set of draws, which it never holds: its memory is linear in
// their number. It knows no weights. BlockSums gives the same matrix's weighted sums by blocks, for
// draws that keep coming. The number of threads changes no result, and it
// always works in double precision. Not thread-safe.
class SteinOperator {
 public:
  explicit SteinOperator(const SteinKernel& kernel);

  // The draws are in their frame already.
  void append(const DrawBatch& draws);

  // Adds f f' to K, once all draws are in. With a mean of 0 under the target, K stays a Stein
  // kernel.
  void add_feature(std::vector<double> values);
  // What those add to v'Kv.
  [[nodiscard]] double of_features(std::span<const double> v) const;

  [[nodiscard]] std::size_t size() const { return diagonal_.size(); }
  [[nodiscard]] std::span<const double> diagonal() const { return diagonal_; }
  [[nodiscard]] std::vector<double> row(std::size_t draw, ThreadPool& pool) const;

  // Adds a row to `sums`, and returns the place of the first of their least.
  std::size_t add_row(std::size_t draw, std::span<double> sums, ThreadPool& pool) const;

  // K v. `pause` hears the share that is done, on the caller's thread.
  [[nodiscard]] std::vector<double> apply(std::span<const double> v, ThreadPool& pool,
                                          const std::function<void(double)>& pause = {}) const;

 private:
  [[nodiscard]] std::size_t count_in(std::size_t page) const;
  [[nodiscard]] double nanoseconds_per_pair() const;
  void add_products(std::size_t page, std::span<const double> v, std::span<double> out) const;

  SteinKernel kernel_;
  std::size_t page_size_;
  std::vector<PointPage> pages_;
  std::unique_ptr<Backend> backend_;  // Instead of the pages, for a diffusion that is a matrix.
  std::vector<double> diagonal_;
  std::vector<std::vector<double>> features_;
};

}  // namespace ksdmon::core
