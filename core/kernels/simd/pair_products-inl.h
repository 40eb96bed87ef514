// The sums over coordinates as matrix products, which in many dimensions run nearer the processor's
// peak than differences do. They lose digits far from the origin: see suit().
#if defined(KSDMON_PAIR_PRODUCTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KSDMON_PAIR_PRODUCTS_INL_H
#undef KSDMON_PAIR_PRODUCTS_INL_H
#else
#define KSDMON_PAIR_PRODUCTS_INL_H
#endif

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <array>

#include "core/kernels/records.h"
#include "core/kernels/simd/matrix_product-inl.h"
#include "core/kernels/simd/strips-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ksdmon::core::HWY_NAMESPACE {

// With z = x / lengthscale^2 + s, the products <x, y>, <s, s'> and <z, z'> give all three sums.
// The linear term needs <x, s'> and <s, y> apart, so they take the place of <z, z'>.
template <bool linear>
class PairProducts {
 public:
  // A squared distance is off by about 1e-16 |x|^2. That is harmless if the row is near the origin,
  // wherever the column is, except for Matern kernels, which take its root.
  static bool suit(const SteinKernel& kernel, const RecordFormat& format, RecordSpan rows) {
    constexpr std::size_t least_dimension = 32;
    constexpr double farthest = 64;  // In lengthscales.
    if (kernel.dimension < least_dimension || kernel.profile.base == BaseKernel::matern) {
      return false;
    }
    const double steepness = std::max(kernel.slope_at_zero, kernel.profile.inverse_square_length);
    for (std::size_t row = 0; row < rows.count; ++row) {
      const double* body = rows.records + (row * format.width) + format.head;
      double square_norm = 0;
      for (std::size_t j = 0; j < kernel.dimension; ++j) {
        square_norm += body[2 * j] * body[2 * j];
      }
      if (square_norm * steepness > farthest * farthest) {
        return false;
      }
    }
    return true;
  }

  PairProducts(const SteinKernel& kernel, const RecordFormat& format, RecordSpan rows,
               RecordSpan columns)
      : d_(kernel.dimension),
        scale_(kernel.profile.inverse_square_length),
        format_(format),
        fetcher_(format, columns),
        rows_(hwy::AllocateAligned<double>(factors * d_ * rows_per_tile)),
        columns_(hwy::AllocateAligned<double>(factors * strip_columns * slice)),
        products_(hwy::AllocateAligned<double>(products * strip_columns * rows_per_tile)),
        bands_((rows.count + band_rows - 1) / band_rows) {
    // A panel's spare lanes may reach past the last band.
    std::fill_n(products_.get(), products * strip_columns * rows_per_tile, 0.0);
    for (std::size_t row = 0; row < bands_ * band_rows; ++row) {
      pack_row(row, rows.records + (std::min(row, rows.count - 1) * format.width) + format.head);
    }
  }

  HWY_NOINLINE void begin(RecordSpan strip) {
    fetcher_.begin(strip);
    std::fill_n(products_.get(), bands_ * products * strip_columns * band_rows, 0.0);
    column_norms_.fill(0);
    column_alignments_.fill(0);
    const std::size_t slices = (d_ + slice - 1) / slice;
    for (std::size_t k = 0; k < slices; ++k) {
      const std::size_t start = d_ * k / slices;
      const std::size_t depth = (d_ * (k + 1) / slices) - start;
      for (std::size_t column = 0; column < strip.count; ++column) {
        pack_column(column, strip.records + (column * format_.width) + format_.head + (2 * start),
                    depth);
      }
      for (std::size_t band = 0; band < bands_; ++band) {
        for (std::size_t product = 0; product < products; ++product) {
          multiply(band, product, strip.count, start, depth);
        }
      }
    }
  }

  template <typename Base>
  HWY_NOINLINE void sum(const Base base, std::size_t panel, RecordSpan strip,
                        StripSums<linear>& out) const {
    const Vector inverse_scale = splat(1 / scale_);
    for (std::size_t v = 0; v < Panel<linear>::vectors; ++v) {
      const std::size_t row = (panel * Panel<linear>::rows) + (v * lanes);
      const Vector norm = load(&row_norms_[row]);
      const Vector alignment = load(&row_alignments_[row]) + splat(static_cast<double>(d_));
      for (std::size_t column = 0; column < strip.count; ++column) {
        const auto product = [&](std::size_t which) HWY_ATTR {
          return load(product_at(row / band_rows, which, column) + (row % band_rows));
        };
        PairSum<linear> sums;
        sums[0] = hn::Max(hn::NegMulAdd(product(0), splat(2), norm + splat(column_norms_[column])),
                          splat(0));
        sums[1] = product(1);
        sums[2] = alignment + splat(column_alignments_[column]);
        if constexpr (linear) {
          sums[2] -= product(2) + product(3);
          sums[3] = product(3);
        } else {
          sums[2] -= hn::MulSub(product(2) - product(1), inverse_scale, product(0) * splat(scale_));
        }
        out.keep(base, column, v, sums);
      }
    }
  }

 private:
  static constexpr std::size_t factors = linear ? 2 : 3;  // x, s and z.
  static constexpr std::size_t products = linear ? 4 : 3;
  static constexpr std::array<std::size_t, 4> row_factors{0, 1, linear ? 0 : 2, 1};
  static constexpr std::array<std::size_t, 4> column_factors{0, 1, linear ? 1 : 2, 0};
  static constexpr std::size_t band_rows = 3 * lanes;  // With four columns, a register tile.
  static constexpr std::size_t slice = 128;

  [[nodiscard]] double* row_factor(std::size_t band, std::size_t factor) const {
    return &rows_[((band * factors) + factor) * d_ * band_rows];
  }
  [[nodiscard]] double* column_factor(std::size_t factor) const {
    return &columns_[factor * strip_columns * slice];
  }
  [[nodiscard]] double* product_at(std::size_t band, std::size_t which, std::size_t column) const {
    return &products_[((((band * products) + which) * strip_columns) + column) * band_rows];
  }

  void pack_row(std::size_t row, const double* body) {
    double* lane = row_factor(row / band_rows, 0) + (row % band_rows);
    double norm = 0;
    double alignment = 0;
    for (std::size_t j = 0; j < d_; ++j) {
      const double x = body[2 * j];
      const double s = body[(2 * j) + 1];
      lane[j * band_rows] = x;
      lane[(d_ + j) * band_rows] = s;
      if constexpr (!linear) {
        lane[((2 * d_) + j) * band_rows] = (x * scale_) + s;
      }
      norm += x * x;
      alignment += x * s;
    }
    row_norms_[row] = norm;
    row_alignments_[row] = alignment;
  }

  void pack_column(std::size_t column, const double* body, std::size_t depth) {
    const std::size_t done = pack_coordinates(Doubles(), column, body, 0, depth);
    pack_coordinates(hn::CappedTag<double, 1>(), column, body, done, depth);
  }

  // As many whole vectors as there are from `j` on. Returns where it stopped.
  template <typename Tag>
  HWY_INLINE std::size_t pack_coordinates(Tag tag, std::size_t column, const double* body,
                                          std::size_t j, std::size_t depth) {
    const auto scale = hn::Set(tag, scale_);
    double* to = column_factor(0) + (column * depth);
    auto norm = hn::Zero(tag);
    auto alignment = hn::Zero(tag);
    for (; j + hn::Lanes(tag) <= depth; j += hn::Lanes(tag)) {
      hn::Vec<Tag> x;
      hn::Vec<Tag> s;
      hn::LoadInterleaved2(tag, body + (2 * j), x, s);
      hn::StoreU(x, tag, to + j);
      hn::StoreU(s, tag, to + (strip_columns * slice) + j);
      if constexpr (!linear) {
        hn::StoreU(hn::MulAdd(x, scale, s), tag, to + (2 * strip_columns * slice) + j);
      }
      norm = hn::MulAdd(x, x, norm);
      alignment = hn::MulAdd(x, s, alignment);
    }
    column_norms_[column] += hn::GetLane(hn::SumOfLanes(tag, norm));
    column_alignments_[column] += hn::GetLane(hn::SumOfLanes(tag, alignment));
    return j;
  }

  HWY_INLINE void multiply(std::size_t band, std::size_t product, std::size_t columns,
                           std::size_t start, std::size_t depth) {
    const double* right = row_factor(band, row_factors[product]) + (start * band_rows);
    const double* left = column_factor(column_factors[product]);
    for (std::size_t column = 0; column < columns; column += 4) {
      fetcher_.fetch(1 + (depth / (bands_ * products)));
      ProductLoop({std::min<std::size_t>(4, columns - column), depth, band_rows},
                  left + (column * depth), right, product_at(band, product, column))
          .run();
    }
  }

  std::size_t d_;
  double scale_;
  RecordFormat format_;
  StripFetcher fetcher_;
  hwy::AlignedFreeUniquePtr<double[]> rows_;
  hwy::AlignedFreeUniquePtr<double[]> columns_;
  hwy::AlignedFreeUniquePtr<double[]> products_;
  std::size_t bands_;
  std::array<double, rows_per_tile> row_norms_{};
  std::array<double, rows_per_tile> row_alignments_{};
  std::array<double, strip_columns> column_norms_{};
  std::array<double, strip_columns> column_alignments_{};
};

}  // namespace ksdmon::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
