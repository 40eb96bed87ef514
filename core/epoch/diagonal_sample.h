#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ksdmon::core {

// k_p(x, x) of the draws n0/2 ... 2 n0 - 1 of every chain; in a long run, of evenly spaced ones.
class DiagonalSample {
 public:
  DiagonalSample(std::uint64_t n0, std::size_t chains);

  void add(std::uint64_t draw, double diagonal, double weight);
  void scale_weights(double factor);

  // The mean over draws n/2 ... n - 1, each capped at 30 times their median: one outlier would
  // inflate a plain mean and KSD^2 alike. 0 if none has weight.
  [[nodiscard]] double typical(std::uint64_t n) const;

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(entries_);
  }

 private:
  struct Entry {
    std::uint64_t draw = 0;
    double diagonal = 0;
    double weight = 0;

    template <typename Archive>
    void serialize(Archive& archive) {
      archive(draw, diagonal, weight);
    }
  };

  std::uint64_t n0_;
  std::uint64_t spacing_;
  std::vector<Entry> entries_;
};

}  // namespace ksdmon::core
