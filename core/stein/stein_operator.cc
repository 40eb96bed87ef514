#include "core/stein/stein_operator.h"

#include "core/kernels/points.h"

namespace ksdmon::core {

SteinOperator::SteinOperator(const SteinKernel& kernel)
    : kernel_(kernel), backend_(double_backend(kernel, kernel.has_linear_term())) {}

void SteinOperator::append(const DrawBatch& draws) {
  std::vector<double> diagonal;
  backend_->append(make_points(kernel_, draws, std::vector<double>(draws.count, 1),
                               std::vector<Bin>(draws.count), diagonal));
  diagonal_.insert(diagonal_.end(), diagonal.begin(), diagonal.end());
  for (std::size_t i = 0; i < draws.count; ++i) {
    if (i == 0 || !same_draws(draws, i - 1, i)) {
      repeats_.push_back(0);
    }
    ++repeats_.back();
    point_of_.push_back(repeats_.size() - 1);
  }
}

std::vector<double> SteinOperator::row(std::size_t draw, ThreadPool& pool) const {
  const double share = 1 / repeats_[point_of_[draw]];
  return product(point_of_[draw], {&share, 1}, pool);
}

std::vector<double> SteinOperator::apply(std::span<const double> v, ThreadPool& pool) const {
  std::vector<double> by_point(repeats_.size());
  for (std::size_t i = 0; i < size(); ++i) {
    by_point[point_of_[i]] += v[i] / repeats_[point_of_[i]];
  }
  return product(0, by_point, pool);
}

std::vector<double> SteinOperator::product(std::size_t first_point, std::span<const double> v,
                                           ThreadPool& pool) const {
  std::vector<double> by_point(repeats_.size());
  backend_->multiply(first_point, v, by_point, pool);
  std::vector<double> by_draw(size());
  for (std::size_t i = 0; i < size(); ++i) {
    by_draw[i] = by_point[point_of_[i]] / repeats_[point_of_[i]];
  }
  return by_draw;
}

}  // namespace ksdmon::core
