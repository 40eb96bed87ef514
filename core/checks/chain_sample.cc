#include "core/checks/chain_sample.h"

#include <algorithm>

#include "core/draws/window.h"

namespace ksdmon::core {

std::size_t sampled_draws_per_chain(std::size_t dimension, std::size_t chains) {
  const std::size_t in_all = std::min<std::size_t>(4096, (1 << 20) / dimension);
  return std::max<std::size_t>(in_all / chains, 64);
}

ChainSample sample_chains(const DrawSource& source, std::size_t dimension,
                          const std::vector<std::uint64_t>& lengths, double skipped) {
  ChainSample sample;
  for (std::size_t chain = 0; chain < lengths.size(); ++chain) {
    if (lengths[chain] >= least_inspected_length) {
      sample.push_back({.chain = chain});
    }
  }
  for (ChainWindow& window : sample) {
    const std::uint64_t end = lengths[window.chain];
    const auto first = static_cast<std::uint64_t>(static_cast<double>(end) * skipped);
    window.span = end - first;
    read_window(source, window.chain, first, end, sampled_draws_per_chain(dimension, sample.size()),
                window.draws);
  }
  return sample;
}

std::vector<double> column_means(const std::vector<double>& rows, std::size_t dimension) {
  const std::size_t count = rows.size() / dimension;
  // Relative to the first row, so that a constant column has exactly its value as its mean.
  const double* origin = rows.data();
  std::vector<double> means(dimension);
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < dimension; ++j) {
      means[j] += rows[(i * dimension) + j] - origin[j];
    }
  }
  for (std::size_t j = 0; j < dimension; ++j) {
    means[j] = origin[j] + (means[j] / static_cast<double>(count));
  }
  return means;
}

}  // namespace ksdmon::core
