#pragma once

#include <cstddef>
#include <limits>
#include <numeric>
#include <vector>

namespace ksdmon::core {

// Gathers blocks into a few groups, such as the batches of the stopping rule.
struct Grouping {
  static constexpr std::size_t left_out = std::numeric_limits<std::size_t>::max();

  Grouping(std::size_t group_count, std::size_t blocks)
      : groups(group_count), group_of(blocks, left_out) {}

  std::size_t groups;
  std::vector<std::size_t> group_of;  // By block.
};

// Entry (a, b) is the sum of w_i w_j k_p(i, j) over i in group a and j in group b.
class GroupGram {
 public:
  explicit GroupGram(std::size_t groups) : size_(groups), entries_(groups * groups) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] double total() const {
    return std::accumulate(entries_.begin(), entries_.end(), 0.0);
  }
  double& operator()(std::size_t a, std::size_t b) { return entries_[(a * size_) + b]; }
  double operator()(std::size_t a, std::size_t b) const { return entries_[(a * size_) + b]; }

 private:
  std::size_t size_;
  std::vector<double> entries_;
};

}  // namespace ksdmon::core
