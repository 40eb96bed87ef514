#include "core/epoch/diagonal_sample.h"

#include <algorithm>

namespace ksdmon::core {

// An odd spacing does not fall in step with a sampler that alternates.
DiagonalSample::DiagonalSample(std::uint64_t n0, std::size_t chains)
    : n0_(n0), spacing_(std::min(n0 * chains / 32768, n0 / 32) | 1U) {}

void DiagonalSample::add(std::uint64_t draw, double diagonal, double weight) {
  if (draw >= n0_ / 2 && draw < 2 * n0_ && draw % spacing_ == 0 && weight > 0) {
    entries_.push_back({draw, diagonal, weight});
  }
}

void DiagonalSample::scale_weights(double factor) {
  for (Entry& entry : entries_) {
    entry.weight *= factor;
  }
}

double DiagonalSample::typical(std::uint64_t n) const {
  std::vector<Entry> latest;
  std::copy_if(entries_.begin(), entries_.end(), std::back_inserter(latest),
               [n](const Entry& entry) { return entry.draw >= n / 2 && entry.draw < n; });
  if (latest.empty()) {
    return 0;
  }
  const auto smaller = [](const Entry& a, const Entry& b) { return a.diagonal < b.diagonal; };
  const auto middle = latest.begin() + static_cast<std::ptrdiff_t>(latest.size() / 2);
  std::nth_element(latest.begin(), middle, latest.end(), smaller);
  const auto below =
      latest.size() % 2 == 1 ? middle : std::max_element(latest.begin(), middle, smaller);
  const double cap = 30 * (below->diagonal + middle->diagonal) / 2;
  double sum = 0;
  double weight = 0;
  for (const Entry& entry : latest) {
    sum += entry.weight * std::min(entry.diagonal, cap);
    weight += entry.weight;
  }
  return weight > 0 ? sum / weight : 0;
}

}  // namespace ksdmon::core
