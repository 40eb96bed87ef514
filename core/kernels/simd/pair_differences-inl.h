// The sums over coordinates from differences, which stay accurate far from the origin and for
// repeated draws.
#if defined(KSDMON_PAIR_DIFFERENCES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KSDMON_PAIR_DIFFERENCES_INL_H
#undef KSDMON_PAIR_DIFFERENCES_INL_H
#else
#define KSDMON_PAIR_DIFFERENCES_INL_H
#endif

#include <iterator>

#include "core/kernels/simd/strips-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ksdmon::core::HWY_NAMESPACE {

template <bool linear>
class PairDifferences {
 public:
  PairDifferences(const SteinKernel& kernel, const RecordFormat& format, RecordSpan rows,
                  RecordSpan columns)
      : d_(kernel.dimension),
        format_(format),
        fetcher_(format, columns),
        panels_(format, rows, format.width) {}

  void begin(RecordSpan strip) { fetcher_.begin(strip); }

  template <typename Base>
  void sum(const Base& base, std::size_t panel, RecordSpan strip, StripSums<linear>& out) {
    const std::size_t slices = (d_ + slice - 1) / slice;
    sum_slice<true>(base, panels_[panel], strip, 0, d_ / slices, out);
    for (std::size_t k = 1; k < slices; ++k) {
      sum_slice<false>(base, panels_[panel], strip, d_ * k / slices, d_ * (k + 1) / slices, out);
    }
  }

 private:
  static constexpr std::size_t vectors = Panel<linear>::vectors;
  static constexpr std::size_t panel_rows = Panel<linear>::rows;
  // The first-level cache holds this many coordinates of a panel, and its sums with a strip.
  static constexpr std::size_t slice = 1024 / panel_rows;
  using PanelSums = PairSum<linear>[vectors];

  static HWY_INLINE void add_coordinate(const double* rows, const double* column, PanelSums& sums) {
    const Vector y = splat(column[0]);
    const Vector other_score = splat(column[1]);
    for (std::size_t v = 0; v < vectors; ++v) {
      const Vector score = load_once(rows + panel_rows + (v * lanes));
      sums[v][1] = hn::MulAdd(score, other_score, sums[v][1]);
      if constexpr (linear) {
        sums[v][3] = hn::MulAdd(score, y, sums[v][3]);
      }
      const Vector gap = y - load(rows + (v * lanes));
      sums[v][2] = hn::MulAdd(other_score - score, gap, sums[v][2]);
      sums[v][0] = hn::MulAdd(gap, gap, sums[v][0]);
    }
  }

  // Adds the coordinates start ... end - 1 to the strip's sums.
  template <bool first_slice, typename Base>
  HWY_NOINLINE void sum_slice(const Base base, const double* rows, RecordSpan strip,
                              std::size_t start, std::size_t end, StripSums<linear>& out) {
    const auto dimension = static_cast<double>(d_);
    const std::size_t width = format_.width;
    const std::size_t offset = format_.head + (2 * start);
    const std::size_t length = 2 * (end - start);
    constexpr std::size_t passes = rows_per_tile / panel_rows;
    const std::size_t lines = (length + (cache_line * passes / 2)) / (cache_line * passes);
    rows += offset * panel_rows;
    for (std::size_t column = 0; column < strip.count; ++column) {
      const double* record = strip.records + (column * width) + offset;
      const double* ahead = record + (column + 2 < strip.count ? 2 * width : 0);
      fetcher_.fetch(lines);
      PanelSums sums;
      for (std::size_t v = 0; v < vectors; ++v) {
        for (std::size_t k = 0; k < std::size(sums[v]); ++k) {
          sums[v][k] = first_slice ? splat(k == 2 ? dimension : 0) : out.sums[column][v][k];
        }
      }
      std::size_t at = 0;
      do {
        hwy::Prefetch(ahead + at);
        add_coordinate(rows + (at * panel_rows), record + at, sums);
        at += 2;
      } while (at < length);
      for (std::size_t v = 0; v < vectors; ++v) {
        out.keep(base, column, v, sums[v]);
      }
    }
  }

  std::size_t d_;
  RecordFormat format_;
  StripFetcher fetcher_;
  PackedPanels<linear> panels_;
};

}  // namespace ksdmon::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
