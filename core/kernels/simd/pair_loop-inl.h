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

#include <algorithm>
#include <array>

#include "core/kernels/records.h"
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
  // This many coordinates of a panel stay in the first-level cache.
  static constexpr std::size_t slice = 1600 / panel_rows;

  PairLoop(const SteinKernel& kernel, const RecordFormat& format, RecordSpan rows)
      : kernel_(kernel),
        format_(format),
        panels_((rows.count + panel_rows - 1) / panel_rows),
        chunk_(std::max<std::size_t>(48, 16384 / format.width)),
        packed_(hwy::AllocateAligned<double>(panels_ * panel_rows * format.width)),
        partial_(hwy::AllocateAligned<double>(
            kernel.dimension > slice ? chunk_ * sums_per_pair * panel_rows : 1)) {
    // Spare lanes repeat the last row; their sums are never read.
    for (std::size_t row = 0; row < panels_ * panel_rows; ++row) {
      const double* record = rows.records + (std::min(row, rows.count - 1) * format.width);
      double* lane = panel(row / panel_rows) + (row % panel_rows);
      for (std::size_t field = 0; field < format.width; ++field) {
        lane[field * panel_rows] = record[field];
      }
    }
  }

  template <typename Base>
  void run(const Base& base, RecordSpan columns, PairTable& table) {
    table.reset(panels_ * panel_rows);
    // A chunk of columns stays in the second-level cache while every panel passes over it.
    for (std::size_t first = 0; first < columns.count; first += chunk_) {
      const RecordSpan chunk{columns.records + (first * format_.width), columns.bins + first,
                             std::min(chunk_, columns.count - first)};
      for (std::size_t index = 0; index < panels_; ++index) {
        std::size_t start = 0;
        for (; start + slice < kernel_.dimension; start += slice) {
          add_slice(panel(index), chunk, start);
        }
        finish_chunk(base, index, chunk, start, table);
      }
    }
  }

 private:
  // For each vector of the panel: |x - y|^2, <s, s'>, <s - s', x - y>, and <s, y> if linear.
  using Sums = std::array<std::array<Vector, sums_per_pair>, vectors>;

  double* panel(std::size_t index) { return &packed_[index * panel_rows * format_.width]; }
  double* partial(std::size_t column) { return &partial_[column * sums_per_pair * panel_rows]; }

  // The sums over the coordinates before `end`, given those before `start` in partial(column).
  HWY_INLINE Sums sums_until(const double* rows, const double* record, std::size_t column,
                             std::size_t start, std::size_t end) {
    Sums sums;
#pragma GCC unroll 12
    for (std::size_t k = 0; k < vectors * sums_per_pair; ++k) {
      sums[k / sums_per_pair][k % sums_per_pair] =
          start == 0 ? splat(0) : load(partial(column) + (k * lanes));
    }
    rows += (format_.head + (2 * start)) * panel_rows;
    const double* last = record + format_.head + (2 * end);
    for (const double* at = record + format_.head + (2 * start); at != last; at += 2) {
      const Vector y = splat(at[0]);
      const Vector other_score = splat(at[1]);
#pragma GCC unroll 4
      for (std::size_t v = 0; v < vectors; ++v) {
        const Vector score = load(rows + panel_rows + (v * lanes));
        sums[v][1] = hn::MulAdd(score, other_score, sums[v][1]);
        if constexpr (linear) {
          sums[v][3] = hn::MulAdd(score, y, sums[v][3]);
        }
        const Vector gap = y - load(rows + (v * lanes));
        sums[v][2] = hn::MulAdd(other_score - score, gap, sums[v][2]);
        sums[v][0] = hn::MulAdd(gap, gap, sums[v][0]);
      }
      rows += 2 * panel_rows;
    }
    return sums;
  }

  HWY_NOINLINE void add_slice(const double* rows, RecordSpan chunk, std::size_t start) {
    for (std::size_t column = 0; column < chunk.count; ++column) {
      const Sums sums =
          sums_until(rows, chunk.records + (column * format_.width), column, start, start + slice);
#pragma GCC unroll 12
      for (std::size_t k = 0; k < vectors * sums_per_pair; ++k) {
        store(sums[k / sums_per_pair][k % sums_per_pair], partial(column) + (k * lanes));
      }
    }
  }

  template <typename Base>
  HWY_NOINLINE void finish_chunk(const Base base, std::size_t index, RecordSpan chunk,
                                 std::size_t start, PairTable& table) {
    const double* rows = panel(index);
    const std::size_t d = kernel_.dimension;
    const Vector dimension = splat(static_cast<double>(d));
    for (std::size_t column = 0; column < chunk.count;) {
      const Bin bin = chunk.bins[column];
      std::array<Vector, vectors> totals;
      totals.fill(splat(0));
      for (; column < chunk.count && chunk.bins[column] == bin; ++column) {
        const double* record = chunk.records + (column * format_.width);
        const Sums sums = sums_until(rows, record, column, start, d);
#pragma GCC unroll 4
        for (std::size_t v = 0; v < vectors; ++v) {
          const VectorTerms f = base(sums[v][0]);
          Vector value =
              hn::MulAdd(f.value, sums[v][1], hn::MulAdd(f.slope, sums[v][2] + dimension, f.bend));
          if constexpr (linear) {
            value += linear_term(sums[v], rows + (v * lanes), record);
          }
          totals[v] = hn::MulAdd(value, splat(record[RecordFormat::weight]), totals[v]);
        }
      }
      for (double* to : {table.of_block(bin.block), table.of_chain(bin.chain)}) {
#pragma GCC unroll 4
        for (std::size_t v = 0; v < vectors; ++v) {
          double* at = to + (index * panel_rows) + (v * lanes);
          store(load(at) + totals[v], at);
        }
      }
    }
  }

  // ((tau^2 + <x, y>) <r, r'> + <x, r> + <y, r'> + d) / sqrt(a a'), with scores r = s - x / a.
  HWY_INLINE Vector linear_term(const std::array<Vector, sums_per_pair>& sums, const double* rows,
                                const double* record) const {
    const Vector root = load(rows + (RecordFormat::inverse_root * panel_rows));
    const Vector other_root = splat(record[RecordFormat::inverse_root]);
    const Vector inverse = root * root;
    const Vector other_inverse = other_root * other_root;
    const Vector tau_squared = splat(kernel_.tau_squared);
    const Vector alignments = load(rows + (RecordFormat::alignment * panel_rows)) +
                              splat(record[RecordFormat::alignment]);
    const Vector spreads =
        load(rows + (RecordFormat::spread * panel_rows)) + splat(record[RecordFormat::spread]);
    const Vector inner = (spreads - sums[0]) * splat(0.5);
    const Vector score_y = sums.back();
    const Vector x_score = alignments - sums[2] - score_y;
    const Vector scores = sums[1] - (other_inverse * score_y) - (inverse * x_score) +
                          (inverse * other_inverse * (inner - tau_squared));
    const Vector rest = alignments + (tau_squared * (inverse + other_inverse)) +
                        splat(static_cast<double>(kernel_.dimension) - 2);
    const Vector scale = root * other_root;
    return hn::MulAdd(scale * inner, scores, scale * rest);
  }

  const SteinKernel& kernel_;
  const RecordFormat format_;
  std::size_t panels_;
  std::size_t chunk_;
  hwy::AlignedFreeUniquePtr<double[]> packed_;
  hwy::AlignedFreeUniquePtr<double[]> partial_;
};

}  // namespace ksdmon::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
