#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ksdmon::core {

struct RHat {
  double value = 0;
  std::size_t parameter = 0;
};

// Each chain's own means and variances, in stretches from one look to the next. Batches that pool
// several chains average their differences away, so such runs are also held to split R-hat.
class ChainSpread {
 public:
  // With n0 = 0 it keeps nothing.
  ChainSpread(std::uint64_t n0, std::size_t chains, std::size_t dimension);

  void add(std::size_t chain, std::uint64_t draw, const double* u);

  // The largest over the parameters, from about the latest half of n draws, where n is a look.
  [[nodiscard]] RHat split_r_hat(std::uint64_t n) const;

  static constexpr std::size_t first_stretch = 4;
  static constexpr std::size_t stretches = 12;

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(sums_);
  }

 private:
  [[nodiscard]] std::size_t place(std::size_t chain, std::size_t stretch) const {
    return ((chain * stretches) + stretch - first_stretch) * 2 * d_;
  }

  std::uint64_t stretch_draws_;
  std::size_t chains_;
  std::size_t d_;
  std::vector<double> sums_;  // Of u and u^2, by chain, stretch and parameter.
};

}  // namespace ksdmon::core
