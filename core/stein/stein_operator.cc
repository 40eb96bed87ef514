#include "core/stein/stein_operator.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "core/kernels/points.h"
#include "core/kernels/records.h"
#include "core/parallel/parallel_if_long.h"

namespace ksdmon::core {
namespace {

RecordFormat format_of(const SteinKernel& kernel) { return {kernel, kernel.has_linear_term()}; }

// A page stays in the second-level cache while many rows pass over it.
std::size_t page_size_for(const SteinKernel& kernel) {
  const std::size_t panels = (1 << 15) / (format_of(kernel).width * points_per_panel);
  return std::clamp(panels * points_per_panel, points_per_panel, most_points_per_page);
}

std::vector<double> point_at(const SteinKernel& kernel, const PointPage& page, std::size_t place) {
  std::vector<double> point(format_of(kernel).width);
  const PanelField* panel = &page[place / points_per_panel * point.size()];
  for (std::size_t field = 0; field < point.size(); ++field) {
    point[field] = panel[field].values[place % points_per_panel];
  }
  return point;
}

std::size_t place_of_least(std::span<const double> values) {
  return static_cast<std::size_t>(std::ranges::min_element(values) - values.begin());
}

void add_multiple_of(std::span<const double> values, double factor, std::span<double> to) {
  std::ranges::transform(to, values, to.begin(),
                         [=](double sum, double x) { return sum + (factor * x); });
}

}  // namespace

SteinOperator::SteinOperator(const SteinKernel& kernel)
    : kernel_(kernel),
      page_size_(page_size_for(kernel)),
      backend_(kernel.has_matrices() ? vector_backend(kernel, kernel.has_linear_term()) : nullptr) {
}

void SteinOperator::append(const DrawBatch& draws) {
  // Neighbours in different bins are not merged.
  std::vector<Bin> bins(draws.count);
  for (std::size_t i = 0; i < draws.count; ++i) {
    bins[i].block = static_cast<std::uint16_t>(i % 2);
  }
  std::vector<double> diagonal;
  Points points = make_points(kernel_, draws, std::vector<double>(draws.count, 1), bins, diagonal);
  if (backend_) {
    std::ranges::fill(points.bins, Bin());
    backend_->append(points);
  } else {
    const std::size_t width = format_of(kernel_).width;
    std::vector<double> record;
    for (std::size_t i = 0; i < draws.count; ++i) {
      record.clear();
      append_record(kernel_, format_of(kernel_), points, i, record);
      const std::size_t place = (size() + i) % page_size_;
      if (place == 0) {
        pages_.emplace_back().reserve(page_size_ / points_per_panel * width);
      }
      PointPage& page = pages_.back();
      page.resize(((place / points_per_panel) + 1) * width);
      for (std::size_t field = 0; field < width; ++field) {
        page[page.size() - width + field].values[place % points_per_panel] = record[field];
      }
    }
  }
  diagonal_.insert(diagonal_.end(), diagonal.begin(), diagonal.end());
}

void SteinOperator::add_feature(std::vector<double> values) {
  std::ranges::transform(diagonal_, values, diagonal_.begin(),
                         [](double sum, double f) { return sum + (f * f); });
  features_.push_back(std::move(values));
}

double SteinOperator::of_features(std::span<const double> v) const {
  double sum = 0;
  for (const std::vector<double>& feature : features_) {
    sum += std::pow(dot(feature.data(), v.data(), v.size()), 2);
  }
  return sum;
}

std::size_t SteinOperator::count_in(std::size_t page) const {
  return std::min(page_size_, size() - (page * page_size_));
}

double SteinOperator::nanoseconds_per_pair() const {
  return 1 + (0.2 * static_cast<double>(kernel_.dimension));
}

std::vector<double> SteinOperator::row(std::size_t draw, ThreadPool& pool) const {
  std::vector<double> values(size());
  add_row(draw, values, pool);
  return values;
}

std::size_t SteinOperator::add_row(std::size_t draw, std::span<double> sums,
                                   ThreadPool& pool) const {
  for (const std::vector<double>& feature : features_) {
    add_multiple_of(feature, feature[draw], sums);
  }
  if (backend_) {
    const double one = 1;
    std::vector<double> values(size());
    backend_->multiply(draw, {&one, 1}, values, pool);
    std::ranges::transform(sums, values, sums.begin(), std::plus<>());
    return place_of_least(sums);
  }
  const std::vector<double> point = point_at(kernel_, pages_[draw / page_size_], draw % page_size_);
  const auto sums_of = [&](std::size_t page) {
    return sums.subspan(page * page_size_, count_in(page));
  };
  std::vector<double> least(pages_.size());
  parallel_if_long(pool, pages_.size(), static_cast<double>(size()) * nanoseconds_per_pair(),
                   [&](std::size_t page) {
                     least[page] = add_page_row(kernel_, point.data(), pages_[page], sums_of(page));
                   });
  const std::size_t page = place_of_least(least);
  return (page * page_size_) + place_of_least(sums_of(page));
}

// The pairs of a page's points with themselves and with all later ones, each for both its places.
void SteinOperator::add_products(std::size_t page, std::span<const double> v,
                                 std::span<double> out) const {
  const std::size_t first = page * page_size_;
  std::vector<std::vector<double>> points(count_in(page));
  for (std::size_t i = 0; i < points.size(); ++i) {
    points[i] = point_at(kernel_, pages_[page], i);
  }
  for (std::size_t other = page; other < pages_.size(); ++other) {
    for (std::size_t i = 0; i < points.size(); ++i) {
      const double product =
          multiply_page_row(kernel_, points[i].data(), pages_[other], v[first + i],
                            &v[other * page_size_], &out[other * page_size_]);
      out[first + i] += other == page ? 0 : product;
    }
  }
}

std::vector<double> SteinOperator::apply(std::span<const double> v, ThreadPool& pool,
                                         const std::function<void(double)>& pause) const {
  const auto tell = [&](std::size_t done, std::size_t total) {
    if (pause) {
      pause(static_cast<double>(done) / static_cast<double>(total));
    }
  };
  std::vector<double> product(size());
  for (const std::vector<double>& feature : features_) {
    add_multiple_of(feature, dot(feature.data(), v.data(), v.size()), product);
  }
  if (backend_) {
    constexpr std::size_t columns = 256;
    std::vector<double> part(size());
    for (std::size_t first = 0; first < size(); first += columns) {
      tell(first, size());
      backend_->multiply(first, v.subspan(first, std::min(columns, size() - first)), part, pool);
      std::ranges::transform(product, part, product.begin(), std::plus<>());
    }
    return product;
  }
  std::vector<double> padded(v.begin(), v.end());
  padded.resize(pages_.size() * page_size_);
  std::vector<std::vector<double>> parts(std::min(pool.size(), pages_.size()));
  for (std::size_t first = 0; first < pages_.size(); first += parts.size()) {
    tell(first, pages_.size());
    const std::size_t count = std::min(parts.size(), pages_.size() - first);
    pool.parallel_for(count, [&](std::size_t k) {
      parts[k].assign(padded.size(), 0.0);
      add_products(first + k, padded, parts[k]);
    });
    for (std::size_t k = 0; k < count; ++k) {
      std::ranges::transform(product, parts[k], product.begin(), std::plus<>());
    }
  }
  return product;
}

}  // namespace ksdmon::core
