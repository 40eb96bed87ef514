#include "core/draws/window.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

namespace ksdmon::core {

void read_window(const DrawSource& source, std::size_t chain, std::uint64_t first,
                 std::uint64_t end, std::size_t most, std::size_t stretches, DrawBatch& to) {
  const std::uint64_t count = end - first;
  stretches = count <= most ? 1 : stretches;
  const std::size_t length = count <= most ? count : most / stretches;
  for (std::size_t k = 0; k < stretches && length > 0; ++k) {
    const std::uint64_t offset = k == 0 ? 0 : (count - length) * k / (stretches - 1);
    append_draws(to, source.read(chain, first + offset, length));
    if (k == 0 && to.count == length) {  // Growing by doubling would copy a wide window often.
      to.positions.reserve(stretches * to.positions.size());
      to.scores.reserve(stretches * to.scores.size());
    }
  }
}

std::vector<double> log_weights_of(const DrawBatch& draws) {
  std::vector<double> logs = draws.log_weights;
  logs.resize(draws.count);
  std::transform(draws.weights.begin(), draws.weights.end(), logs.begin(),
                 [](double weight) { return std::log(weight); });
  return logs;
}

std::vector<double> shares_of(std::vector<double> log_weights) {
  std::vector<double> shares = std::move(log_weights);
  const double largest = *std::max_element(shares.begin(), shares.end());
  for (double& share : shares) {
    share = std::isinf(largest) ? 1 : std::exp(share - largest);
  }
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) {
    share /= total;
  }
  return shares;
}

std::vector<std::uint64_t> DrawsFrom::lengths() const {
  std::vector<std::uint64_t> left = all_.lengths();
  for (std::uint64_t& length : left) {
    length -= std::min(length, first_);
  }
  return left;
}

std::size_t usual_stretches(std::size_t most) { return std::clamp<std::size_t>(most / 16, 2, 32); }

bool has_moved(const DrawBatch& draws, std::size_t draw) {
  const std::size_t d = draws.positions.size() / draws.count;
  const double* position = &draws.positions[draw * d];
  return draw == 0 || !std::equal(position, position + d, position - d);
}

// Each number is mixed on its own, so that none waits for the one before.
std::size_t hash_of(const DrawBatch& draws, std::size_t draw) {
  const std::size_t d = draws.positions.size() / draws.count;
  const auto mix = [](const double* values, std::size_t count) {
    std::uint64_t sum = 0;
    for (std::size_t j = 0; j < count; ++j) {
      const auto bits = std::bit_cast<std::uint64_t>(values[j]) + j;
      const std::uint64_t mixed = (bits ^ (bits >> 32U)) * 0x9E3779B97F4A7C15U;
      sum += mixed ^ (mixed >> 29U);
    }
    return sum;
  };
  return mix(&draws.positions[draw * d], d) +
         (31 * mix(&draws.scores[draw * d], std::min<std::size_t>(d, 4)));
}

}  // namespace ksdmon::core
