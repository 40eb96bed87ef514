#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "core/parallel/thread_pool.h"
#include "core/stein/backend.h"
#include "core/stein/compensated_sum.h"
#include "core/stein/grouping.h"

namespace ksdmon::core {

// The exact block Gram matrix: each new point is paired with every earlier one. The order of
// summation does not depend on the threads. Not thread-safe.
class PairSums {
 public:
  PairSums(std::unique_ptr<Backend> backend, std::size_t blocks, std::size_t chains);

  void add(const Points& points, ThreadPool& pool);
  // For points that restored sums already cover.
  void remember(const Points& points) { backend_->append(points); }
  void scale_weights(double factor);

  [[nodiscard]] double total() const { return total_.value(); }
  [[nodiscard]] double of_chain(std::size_t chain) const { return chain_sums_[chain].value(); }
  void add_gram(const Grouping& grouping, GroupGram& gram) const;

  // A rough cost, for cutting work into slices.
  [[nodiscard]] double nanoseconds_per_point() const;

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(block_gram_, chain_sums_, total_);
  }

 private:
  std::unique_ptr<Backend> backend_;
  std::size_t blocks_;
  // The lower triangle of H, where G = H + H'.
  std::vector<CompensatedSum> block_gram_;
  std::vector<CompensatedSum> chain_sums_;
  CompensatedSum total_;
};

}  // namespace ksdmon::core
