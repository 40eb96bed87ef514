#include "core/statistics/batch_means.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/parallel/vectorised.h"

namespace ksdmon::core {
namespace {

constexpr double least_error = 1e-150;

// So many quantities are taken together, so that the cache holds their cells for a second pass.
constexpr std::size_t quantities_at_once = 256;

// The means of some quantities, and what the cells' deviations S - W mean add up to.
class DeviationSums {
 public:
  using Row = std::array<double, quantities_at_once>;

  DeviationSums(const Cells& cells, const Grouping& of_cells, double weight, std::size_t first)
      : width(std::min(quantities_at_once, cells.width - first)) {
    vectorised([&] {
      const auto row = [&](std::size_t cell) {
        const bool exists = cell < cells.sums.size() && cells.sums[cell] != nullptr;
        return exists ? cells.sums[cell] + first : zeros.data();
      };
      for (std::size_t cell = 0; cell < cells.sums.size(); ++cell) {
        add_to_means(row(cell), row(cell + 2));
      }
      for (std::size_t k = 0; k < width; ++k) {
        means[k] /= weight;
      }
      for (std::size_t group = 0; group < cells.groups; ++group) {
        add_group(cells, of_cells, group, first);
      }
    });
  }

  std::size_t width;
  Row means{};
  Row squares{};
  Row lagged{};
  Row batches{};

 private:
  static constexpr Row zeros{};

  // The cells lie far apart, where the processor does not foresee the next.
  void add_to_means(const double* own, const double* later) {
    for (std::size_t k = 0; k < width; k += 8) {
      __builtin_prefetch(later + k);
    }
    for (std::size_t k = 0; k < width; ++k) {
      means[k] += own[k];
    }
  }

  void add_group(const Cells& cells, const Grouping& of_cells, std::size_t group,
                 std::size_t first) {
    std::fill_n(previous_.begin(), width, 0.0);
    for (std::size_t cell = group; cell < cells.sums.size(); cell += cells.groups) {
      const double* own = cells.sums[cell] != nullptr ? cells.sums[cell] + first : zeros.data();
      const double weight = cells.weights[cell];
      for (std::size_t k = 0; k < width; ++k) {
        const double deviation = own[k] - (weight * means[k]);
        squares[k] += deviation * deviation;
        lagged[k] += deviation * previous_[k];
        in_batch_[k] += deviation;
        previous_[k] = deviation;
      }
      const std::size_t next = cell + cells.groups;
      if (next >= cells.sums.size() || of_cells.group_of[next] != of_cells.group_of[cell]) {
        for (std::size_t k = 0; k < width; ++k) {
          batches[k] += in_batch_[k] * in_batch_[k];
          in_batch_[k] = 0;
        }
      }
    }
  }

  Row previous_{};
  Row in_batch_{};
};

}  // namespace

Grouping batches_of(std::size_t groups, std::size_t cells) {
  const std::size_t each = std::max<std::size_t>(2, (16 + groups - 1) / groups);
  Grouping batches(each * groups, cells);
  for (std::size_t cell = 0; cell < cells; ++cell) {
    batches.group_of[cell] = (cell / groups * each / (cells / groups) * groups) + (cell % groups);
  }
  return batches;
}

std::vector<BatchMean> batch_means(const Cells& cells) {
  const double weight = std::accumulate(cells.weights.begin(), cells.weights.end(), 0.0);
  const Grouping batches = batches_of(cells.groups, cells.sums.size());
  const auto unbiased = [](std::size_t count) { return 1 + (1 / static_cast<double>(count - 1)); };
  const auto error_of = [weight](double sum) {
    return std::min((std::sqrt(sum) / weight) + least_error, 1 / least_error);
  };
  std::vector<BatchMean> estimates(cells.width);
  for (std::size_t first = 0; first < cells.width; first += quantities_at_once) {
    const DeviationSums sums(cells, batches, weight, first);
    for (std::size_t k = 0; k < sums.width; ++k) {
      const double ratio = sums.lagged[k] / sums.squares[k];
      const double rho = ratio > 0 ? std::min(ratio, 0.95) : 0;
      const double by_cells = unbiased(cells.sums.size()) * sums.squares[k] * (1 + rho) / (1 - rho);
      const double by_batches = unbiased(batches.groups) * sums.batches[k];
      estimates[first + k] = {{sums.means[k], error_of(std::max(by_cells, by_batches))},
                              error_of(std::max(by_cells, by_batches / 1.5))};
    }
  }
  return estimates;
}

double effective_size(double variance, const BatchMean& mean) {
  const double size = variance / mean.likely_error / mean.likely_error;
  return size > 0 ? std::min(size, 1e18) : 0;
}

double chance_limit(double tests) { return std::max(2.0, std::sqrt(2 * std::log(tests)) + 0.5); }

}  // namespace ksdmon::core
