// The arithmetic of pairs. A back end owns how points are stored, the precision of their sums, and
// the limits that keep those from overflowing.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>

#include "core/kernels/points.h"
#include "core/kernels/stein_kernel.h"
#include "core/parallel/thread_pool.h"

namespace ksdmon::core {

// Its results do not depend on the number of threads. Not thread-safe.
class Backend {
 public:
  // Takes sums of w_i w_j k_p(i, j) over some points i of one bin: one for the points j of each
  // block, and one for the points j of the bin's own chain.
  using TakeSums = std::function<void(Bin, std::span<const double> by_block, double of_chain)>;

  virtual ~Backend() = default;

  [[nodiscard]] virtual std::size_t size() const = 0;
  virtual void append(const Points& points) = 0;
  virtual void scale_weights(double factor) = 0;

  // Pairs `points` with the stored ones and with each other, each pair once and a point with itself
  // by half, and then appends them.
  virtual void add(const Points& points, std::size_t blocks, std::size_t chains, ThreadPool& pool,
                   const TakeSums& take) = 0;

  // out[i] = w_i sum_j k_p(i, first + j) w_(first + j) v[j], for every stored point i. All points
  // are in bin 0.
  virtual void multiply(std::size_t first, std::span<const double> v, std::span<double> out,
                        ThreadPool& pool) const = 0;

  // A rough cost, for cutting work into slices.
  [[nodiscard]] virtual double nanoseconds_per_pair() const = 0;
};

// Sums on the processor's vector units, in the kernel's precision, and adds up in float64.
std::unique_ptr<Backend> vector_backend(const SteinKernel& kernel, bool with_linear_term);

// Its limit on a draw's sqrt(k_p(x, x)), which also holds for sums of features.
inline constexpr double max_amplitude = 1e110;

}  // namespace ksdmon::core
