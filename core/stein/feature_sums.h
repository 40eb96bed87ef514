#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "core/kernels/feature_map.h"
#include "core/parallel/thread_pool.h"
#include "core/stein/grouping.h"
#include "core/stein/shared_array.h"

namespace ksdmon::core {

// The block Gram matrix of a kernel with features, kept as each block's sum of them. Constant time
// per draw and bounded memory. Not thread-safe.
class FeatureSums {
 public:
  // With a `chain_map`, each chain's own sum is of those features, and is a pass of its own.
  FeatureSums(std::unique_ptr<FeatureMap> map, std::unique_ptr<FeatureMap> chain_map,
              std::size_t blocks, std::size_t chains);

  void add(const Points& points, ThreadPool& pool);
  void scale_weights(double factor);
  // From now on there is no Gram matrix.
  void forget_blocks() { block_sums_.clear(); }

  [[nodiscard]] double total() const;
  [[nodiscard]] double of_chain(std::size_t chain) const;
  void add_gram(const Grouping& grouping, GroupGram& gram) const;

  [[nodiscard]] double nanoseconds_per_point() const;

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(block_sums_, chain_sums_, total_);
  }

 private:
  using Features = std::vector<double>;  // Empty until it has a point.

  void add_to_block(std::size_t block, const Features& features);
  void add_to_chain(std::size_t chain, const Features& features);

  std::unique_ptr<FeatureMap> map_;
  std::unique_ptr<FeatureMap> chain_map_;
  std::vector<SharedArray> block_sums_;
  std::vector<SharedArray> chain_sums_;
  Features total_;
  mutable std::vector<std::optional<double>> chain_norms_;  // A cache.
};

}  // namespace ksdmon::core
