// The pieces that the hot loop works in. A panel of new points lies across the lanes, and meets a
// strip of old ones, which are broadcast to it. So nothing is summed across lanes, and a panel may
// mix blocks and chains.
#if defined(KSDMON_STRIPS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KSDMON_STRIPS_INL_H
#undef KSDMON_STRIPS_INL_H
#else
#define KSDMON_STRIPS_INL_H
#endif

#include <hwy/aligned_allocator.h>
#include <hwy/cache_control.h>

#include <algorithm>
#include <iterator>

#include "core/kernels/records.h"
#include "core/kernels/simd/loops.h"
#include "core/kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ksdmon::core::HWY_NAMESPACE {

inline constexpr std::size_t strip_columns = 32;
inline constexpr std::size_t cache_line = 8;  // In numbers.

// `linear`, here and below: whether the moment kernel's linear term is summed by pairs too.
template <bool linear>
struct Panel {
  // Twelve running sums leave just enough of sixteen registers.
  static constexpr std::size_t vectors = linear ? 3 : 4;
  static constexpr std::size_t rows = vectors * lanes;
  static_assert(rows_per_tile % rows == 0);

  static std::size_t count_for(RecordSpan span) { return (span.count + rows - 1) / rows; }
};

// The first `fields` numbers of each record, panel by panel and field by field.
template <bool linear>
class PackedPanels {
 public:
  PackedPanels(const RecordFormat& format, RecordSpan span, std::size_t fields)
      : fields_(fields),
        numbers_(hwy::AllocateAligned<double>(Panel<linear>::count_for(span) * rows * fields)) {
    // Spare lanes repeat the last row; their sums are never read.
    for (std::size_t row = 0; row < Panel<linear>::count_for(span) * rows; ++row) {
      const double* record = span.records + (std::min(row, span.count - 1) * format.width);
      double* lane = &numbers_[(row / rows * rows * fields) + (row % rows)];
      for (std::size_t field = 0; field < fields; ++field) {
        lane[field * rows] = record[field];
      }
    }
  }

  const double* operator[](std::size_t panel) const { return &numbers_[panel * rows * fields_]; }

 private:
  static constexpr std::size_t rows = Panel<linear>::rows;

  std::size_t fields_;
  hwy::AlignedFreeUniquePtr<double[]> numbers_;
};

// |x - y|^2, <s, s'>, <s - s', x - y> + d, and <s, y> if linear.
template <bool linear>
using PairSum = Vector[linear ? 4 : 3];

// The sums over coordinates of one panel with one strip, by column and vector.
template <bool linear>
struct StripSums {
  template <typename Base>
  HWY_INLINE void keep(const Base& base, std::size_t column, std::size_t v,
                       const PairSum<linear>& sum) {
    for (std::size_t k = 0; k < std::size(sum); ++k) {
      sums[column][v][k] = sum[k];
    }
    if constexpr (HasStages<Base>) {
      staged[column][v] = base.head_start(sum[0]);
    }
  }

  PairSum<linear> sums[strip_columns][Panel<linear>::vectors];
  Vector staged[strip_columns][Panel<linear>::vectors];
};

// Brings the next strip from memory a little at a time, while the panels pass over this one.
class StripFetcher {
 public:
  StripFetcher(const RecordFormat& format, RecordSpan columns)
      : width_(format.width), last_(columns.records + (columns.count * width_)) {}

  void begin(RecordSpan strip) {
    next_ = strip.records + (strip.count * width_);
    left_ = std::min(static_cast<std::size_t>(last_ - next_), strip_columns * width_) / cache_line;
  }

  HWY_INLINE void fetch(std::size_t lines) {
    for (; lines > 0 && left_ > 0; --lines, --left_, next_ += cache_line) {
      hwy::Prefetch(next_);
    }
  }

 private:
  std::size_t width_;
  const double* last_;
  const double* next_ = nullptr;
  std::size_t left_ = 0;
};

}  // namespace ksdmon::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
