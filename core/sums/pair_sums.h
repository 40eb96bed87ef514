#pragma once

#include <cstddef>
#include <vector>

#include "core/kernels/records.h"
#include "core/parallel/thread_pool.h"
#include "core/sums/compensated_sum.h"
#include "core/sums/grouping.h"

namespace ksdmon::core {

// The exact block Gram matrix: each new point is paired with every earlier one. The order of
// summation does not depend on the threads. Not thread-safe.
class PairSums {
 public:
  PairSums(const SteinKernel& kernel, bool with_linear_term, std::size_t blocks,
           std::size_t chains);

  void add(const Points& points, ThreadPool& pool);
  // For points that restored sums already cover.
  void remember(const Points& points);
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
  struct Page {
    std::vector<double> records;
    std::vector<Bin> bins;
  };
  struct Tile;

  void sum_tile(Tile& tile) const;
  void absorb(const Tile& tile);
  void append(RecordSpan span);

  SteinKernel kernel_;
  RecordFormat format_;
  std::size_t blocks_;
  double nanoseconds_per_pair_;
  std::size_t page_size_;
  std::size_t points_ = 0;
  std::vector<Page> pages_;
  // The lower triangle of H, where G = H + H'.
  std::vector<CompensatedSum> block_gram_;
  std::vector<CompensatedSum> chain_sums_;
  CompensatedSum total_;
};

}  // namespace ksdmon::core
