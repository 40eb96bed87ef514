#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include "core/draws/draw_source.h"

namespace ksdmon::bench {

// Chains of any length from a standard normal, made of stretches of one fixed pool of numbers.
class NormalSource final : public core::DrawSource {
 public:
  NormalSource(std::size_t dimension, std::size_t chains, std::uint64_t length)
      : d_(dimension), lengths_(chains, length) {}

  [[nodiscard]] std::vector<std::uint64_t> lengths() const override { return lengths_; }

  [[nodiscard]] DrawBatch read(std::size_t chain, std::uint64_t first,
                               std::size_t count) const override {
    const std::vector<double>& pool = numbers();
    DrawBatch batch{.count = count,
                    .positions = std::vector<double>(count * d_),
                    .scores = std::vector<double>(count * d_)};
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint64_t mixed = (((first + i) * lengths_.size()) + chain) * 0x9E3779B97F4A7C15U;
      const double* draw = &pool[(mixed >> 20U) % (pool.size() - d_)];
      for (std::size_t j = 0; j < d_; ++j) {
        batch.positions[(i * d_) + j] = draw[j];
        batch.scores[(i * d_) + j] = -draw[j];
      }
    }
    return batch;
  }

 private:
  static const std::vector<double>& numbers() {
    static const std::vector<double> pool = [] {
      std::mt19937_64 random(1);
      std::normal_distribution<double> normal;
      std::vector<double> values(1 << 20);
      for (double& value : values) {
        value = normal(random);
      }
      return values;
    }();
    return pool;
  }

  std::size_t d_;
  std::vector<std::uint64_t> lengths_;
};

}  // namespace ksdmon::bench
