// The hot loop. A panel of new points lies across the lanes, and old points are broadcast to it one
// at a time, so nothing is summed across lanes and a panel may mix blocks and chains. It works on
// differences, which stay accurate far from the origin and for repeated draws.
#if defined(KSDMON_PAIR_LOOP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KSDMON_PAIR_LOOP_INL_H
#undef KSDMON_PAIR_LOOP_INL_H
#else
#define KSDMON_PAIR_LOOP_INL_H
#endif

#include <hwy/aligned_allocator.h>
#include <hwy/cache_control.h>

#include <algorithm>
#include <array>

#include "core/kernels/records.h"
#include "core/kernels/simd/loops.h"
#include "core/kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ksdmon::core::HWY_NAMESPACE {

// `linear`: whether the moment kernel's linear term is summed here too.
template <bool linear>
class PairLoop {
 public:
  // Twelve running sums leave just enough of sixteen registers.
  static constexpr std::size_t vectors = linear ? 3 : 4;
  static constexpr std::size_t panel_rows = vectors * lanes;
  static constexpr std::size_t sums_per_pair = linear ? 4 : 3;
  // The first-level cache holds this many coordinates of a panel, and its sums with a strip.
  static constexpr std::size_t slice = 1024 / panel_rows;
  static constexpr std::size_t strip_columns = 32;
  static constexpr std::size_t line = 8;  // Numbers in a cache line.

  PairLoop(const SteinKernel& kernel, const RecordFormat& format, RecordSpan rows)
      : kernel_(kernel),
        format_(format),
        panels_((rows.count + panel_rows - 1) / panel_rows),
        packed_(hwy::AllocateAligned<double>(panels_ * panel_rows * format.width)) {
    // Spare lanes repeat the last row; their sums are never read.
    for (std::size_t row = 0; row < panels_ * panel_rows; ++row) {
      const double* record = rows.records + (std::min(row, rows.count - 1) * format.width);
      double* lane = panel(row / panel_rows) + (row % panel_rows);
      for (std::size_t field = 0; field < format.width; ++field) {
        lane[field * panel_rows] = record[field];
      }
    }
  }

  // Two passes over each strip of columns: the sums over coordinates, then the base kernel. In one
  // pass, the base kernel's long chain of dependent steps would leave the processor waiting.
  template <typename Base>
  void run(const Base& base, RecordSpan columns, PairTable& table) {
    table.reset(panels_ * panel_rows);
    const std::size_t d = kernel_.dimension;
    end_ = columns.records + (columns.count * format_.width);
    const std::size_t slices = (d + slice - 1) / slice;
    for (std::size_t first = 0; first < columns.count; first += strip_columns) {
      const RecordSpan strip{columns.records + (first * format_.width), columns.bins + first,
                             std::min(strip_columns, columns.count - first)};
      upcoming_ = strip.records + (strip.count * format_.width);
      for (std::size_t index = 0; index < panels_; ++index) {
        sum_coordinates<true>(base, panel(index), strip, 0, d / slices);
        for (std::size_t k = 1; k < slices; ++k) {
          sum_coordinates<false>(base, panel(index), strip, d * k / slices, d * (k + 1) / slices);
        }
        apply_base(base, index, strip, table);
      }
    }
  }

 private:
  // |x - y|^2, <s, s'>, <s - s', x - y> + d, and <s, y> if linear.
  using PairSum = std::array<Vector, sums_per_pair>;
  using PanelSums = std::array<PairSum, vectors>;

  double* panel(std::size_t index) { return &packed_[index * panel_rows * format_.width]; }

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

  // The next strip comes from memory a little at a time, while the panels pass over this one.
  HWY_INLINE void fetch_upcoming(std::size_t lines) {
    for (; lines > 0 && end_ - upcoming_ >= std::ptrdiff_t{line}; --lines, upcoming_ += line) {
      hwy::Prefetch(upcoming_);
    }
  }

  template <typename Base>
  HWY_INLINE void keep(const Base& base, std::size_t column, const PanelSums& sums) {
    for (std::size_t v = 0; v < vectors; ++v) {
      for (std::size_t k = 0; k < sums_per_pair; ++k) {
        strip_sums_[column][v][k] = sums[v][k];
      }
      if constexpr (HasHeadStart<Base>) {
        head_starts_[column][v] = base.head_start(sums[v][0]);
      }
    }
  }

  // Adds the coordinates start ... end - 1 to the strip's sums.
  template <bool first_slice, typename Base>
  HWY_NOINLINE void sum_coordinates(const Base base, const double* rows, RecordSpan strip,
                                    std::size_t start, std::size_t end) {
    const auto dimension = static_cast<double>(kernel_.dimension);
    const std::size_t width = format_.width;
    const std::size_t offset = format_.head + (2 * start);
    const std::size_t length = 2 * (end - start);
    constexpr std::size_t passes = rows_per_tile / panel_rows;
    const std::size_t lines = (length + (line * passes / 2)) / (line * passes);
    rows += offset * panel_rows;
    for (std::size_t column = 0; column < strip.count; ++column) {
      const double* record = strip.records + (column * width) + offset;
      const double* ahead = record + (column + 2 < strip.count ? 2 * width : 0);
      fetch_upcoming(lines);
      PanelSums sums;
      for (std::size_t v = 0; v < vectors; ++v) {
        for (std::size_t k = 0; k < sums_per_pair; ++k) {
          sums[v][k] = first_slice ? splat(k == 2 ? dimension : 0) : strip_sums_[column][v][k];
        }
      }
      std::size_t at = 0;
      do {
        hwy::Prefetch(ahead + at);
        add_coordinate(rows + (at * panel_rows), record + at, sums);
        at += 2;
      } while (at < length);
      keep(base, column, sums);
    }
  }

  template <typename Base>
  HWY_INLINE VectorTerms terms_at(const Base& base, std::size_t column, std::size_t v) const {
    if constexpr (HasHeadStart<Base>) {
      return base(strip_sums_[column][v][0], head_starts_[column][v]);
    } else {
      return base(strip_sums_[column][v][0]);
    }
  }

  template <typename Base>
  HWY_NOINLINE void apply_base(const Base base, std::size_t index, RecordSpan strip,
                               PairTable& table) {
    const double* rows = panel(index);
    for (std::size_t column = 0; column < strip.count;) {
      const Bin bin = strip.bins[column];
      std::array<Vector, vectors> totals;
      for (std::size_t v = 0; v < vectors; ++v) {
        totals[v] = splat(0);
      }
      for (; column < strip.count && strip.bins[column] == bin; ++column) {
        const double* record = strip.records + (column * format_.width);
        for (std::size_t v = 0; v < vectors; ++v) {
          const PairSum& sums = strip_sums_[column][v];
          const VectorTerms f = terms_at(base, column, v);
          Vector value = hn::MulAdd(f.value, sums[1], hn::MulAdd(f.slope, sums[2], f.bend));
          if constexpr (linear) {
            value += linear_term(sums, rows + (v * lanes), record);
          }
          totals[v] = hn::MulAdd(value, splat(record[RecordFormat::weight]), totals[v]);
        }
      }
      double* of_block = table.of_block(bin.block) + (index * panel_rows);
      double* of_chain = table.of_chain(bin.chain) + (index * panel_rows);
      for (std::size_t v = 0; v < vectors; ++v) {
        store(load(of_block + (v * lanes)) + totals[v], of_block + (v * lanes));
        store(load(of_chain + (v * lanes)) + totals[v], of_chain + (v * lanes));
      }
    }
  }

  // ((tau^2 + <x, y>) <r, r'> + <x, r> + <y, r'> + d) / sqrt(a a'), with scores r = s - x / a.
  HWY_INLINE Vector linear_term(const PairSum& sums, const double* rows,
                                const double* record) const {
    const Vector root = load(rows + (RecordFormat::inverse_root * panel_rows));
    const Vector other_root = splat(record[RecordFormat::inverse_root]);
    const Vector inverse = root * root;
    const Vector other_inverse = other_root * other_root;
    const Vector dimension = splat(static_cast<double>(kernel_.dimension));
    const Vector tau_squared = splat(kernel_.tau_squared);
    const Vector alignments = load(rows + (RecordFormat::alignment * panel_rows)) +
                              splat(record[RecordFormat::alignment]);
    const Vector spreads =
        load(rows + (RecordFormat::spread * panel_rows)) + splat(record[RecordFormat::spread]);
    const Vector inner = (spreads - sums[0]) * splat(0.5);
    const Vector score_y = sums.back();
    const Vector x_score = alignments - (sums[2] - dimension) - score_y;
    const Vector scores = sums[1] - (other_inverse * score_y) - (inverse * x_score) +
                          (inverse * other_inverse * (inner - tau_squared));
    const Vector rest =
        alignments + (tau_squared * (inverse + other_inverse)) + (dimension - splat(2));
    const Vector scale = root * other_root;
    return hn::MulAdd(scale * inner, scores, scale * rest);
  }

  const SteinKernel& kernel_;
  const RecordFormat format_;
  std::size_t panels_;
  const double* upcoming_ = nullptr;
  const double* end_ = nullptr;
  hwy::AlignedFreeUniquePtr<double[]> packed_;
  std::array<PanelSums, strip_columns> strip_sums_;
  std::array<std::array<Vector, vectors>, strip_columns> head_starts_;
};

}  // namespace ksdmon::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
