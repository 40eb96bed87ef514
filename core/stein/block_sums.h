#pragma once

#include <ksdmon/settings.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/stein/feature_sums.h"
#include "core/stein/pair_sums.h"

namespace ksdmon::core {

// The Stein operator's sums by blocks, for draws that keep coming: each of its terms by pairs or by
// features, whichever is cheaper. A sketch has features only. Not thread-safe.
class BlockSums {
 public:
  BlockSums(const SteinKernel& kernel, bool sketch, std::size_t blocks, std::size_t chains);

  void add(const Points& points, ThreadPool& pool);
  // Restored pair sums need their points again; a sketch does not.
  [[nodiscard]] bool keeps_points() const { return pairs_.has_value(); }
  void remember(const Points& points) { pairs_->remember(points); }
  void scale_weights(double factor);
  // Frees what it can of the Gram matrix, which may not be asked for again.
  void forget_blocks();

  [[nodiscard]] double total() const;
  [[nodiscard]] double of_chain(std::size_t chain) const;
  [[nodiscard]] GroupGram gram(const Grouping& grouping) const;

  [[nodiscard]] double nanoseconds_per_point() const;

  static std::uint64_t memory_bound(const SteinKernel& kernel, bool sketch, std::size_t blocks,
                                    std::size_t chains, std::uint64_t draws);

  template <typename Archive>
  void serialize(Archive& archive) {
    for_each_term(*this, [&](auto& term) { archive(term); });
  }

 private:
  template <typename Self, typename Use>
  static void for_each_term(Self& self, const Use& use) {
    if (self.pairs_) {
      use(*self.pairs_);
    }
    for (auto& features : self.features_) {
      use(features);
    }
  }

  std::optional<PairSums> pairs_;
  std::vector<FeatureSums> features_;
};

}  // namespace ksdmon::core
