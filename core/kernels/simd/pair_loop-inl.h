// The hot loop: the Stein kernel between a tile of new points and a page of old ones.
#if defined(KSDMON_PAIR_LOOP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KSDMON_PAIR_LOOP_INL_H
#undef KSDMON_PAIR_LOOP_INL_H
#else
#define KSDMON_PAIR_LOOP_INL_H
#endif

#include <algorithm>
#include <iterator>

#include "core/kernels/simd/pair_differences-inl.h"
#include "core/kernels/simd/pair_products-inl.h"
#include "core/kernels/simd/strips-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ksdmon::core::HWY_NAMESPACE {

template <bool linear>
class PairLoop {
 public:
  PairLoop(const SteinKernel& kernel, const RecordFormat& format, RecordSpan rows)
      : kernel_(kernel), format_(format), rows_(rows), heads_(format, rows, format.head) {}

  template <typename Base>
  void run(const Base& base, RecordSpan columns, PairTable& table) {
    table.reset(Panel<linear>::count_for(rows_) * panel_rows);
    if (PairProducts<linear>::suit(kernel_, format_, rows_)) {
      run_with<PairProducts<linear>>(base, columns, table);
    } else {
      run_with<PairDifferences<linear>>(base, columns, table);
    }
  }

 private:
  static constexpr std::size_t vectors = Panel<linear>::vectors;
  static constexpr std::size_t panel_rows = Panel<linear>::rows;

  // Two steps for each strip of columns: the sums over coordinates, then the base kernel. In one
  // loop, the base kernel's long chain of dependent steps would leave the processor waiting.
  template <typename Coordinates, typename Base>
  void run_with(const Base& base, RecordSpan columns, PairTable& table) {
    Coordinates coordinates(kernel_, format_, rows_, columns);
    for (std::size_t first = 0; first < columns.count; first += strip_columns) {
      const RecordSpan strip{columns.records + (first * format_.width), columns.bins + first,
                             std::min(strip_columns, columns.count - first)};
      coordinates.begin(strip);
      for (std::size_t panel = 0; panel < Panel<linear>::count_for(rows_); ++panel) {
        coordinates.sum(base, panel, strip, strip_);
        apply_base(base, panel, strip, table);
      }
    }
  }

  template <typename Base>
  HWY_INLINE Vector base_term(const Base& base, std::size_t column, std::size_t v) const {
    const PairSum<linear>& sums = strip_.sums[column][v];
    if constexpr (HasStages<Base>) {
      return base.stein(strip_.staged[column][v], sums[1], sums[2]);
    } else {
      const VectorTerms f = base(sums[0]);
      return hn::MulAdd(f.value, sums[1], hn::MulAdd(f.slope, sums[2], f.bend));
    }
  }

  template <typename Base>
  HWY_NOINLINE void apply_base(const Base base, std::size_t panel, RecordSpan strip,
                               PairTable& table) {
    const double* rows = heads_[panel];
    if constexpr (HasStages<Base>) {
      for (std::size_t column = 0; column < strip.count; ++column) {
        for (std::size_t v = 0; v < vectors; ++v) {
          Vector& staged = strip_.staged[column][v];
          staged = base.value(strip_.sums[column][v][0], staged);
        }
      }
    }
    for (std::size_t column = 0; column < strip.count;) {
      const Bin bin = strip.bins[column];
      Vector totals[vectors];
      for (std::size_t v = 0; v < vectors; ++v) {
        totals[v] = splat(0);
      }
      for (; column < strip.count && strip.bins[column] == bin; ++column) {
        const double* record = strip.records + (column * format_.width);
        for (std::size_t v = 0; v < vectors; ++v) {
          Vector value = base_term(base, column, v);
          if constexpr (linear) {
            value += linear_term(strip_.sums[column][v], rows + (v * lanes), record);
          }
          totals[v] = hn::MulAdd(value, splat(record[RecordFormat::weight]), totals[v]);
        }
      }
      double* of_block = table.of_block(bin.block) + (panel * panel_rows);
      double* of_chain = table.of_chain(bin.chain) + (panel * panel_rows);
      for (std::size_t v = 0; v < vectors; ++v) {
        store(load(of_block + (v * lanes)) + totals[v], of_block + (v * lanes));
        store(load(of_chain + (v * lanes)) + totals[v], of_chain + (v * lanes));
      }
    }
  }

  // ((tau^2 + <x, y>) <r, r'> + <x, r> + <y, r'> + d) / sqrt(a a'), with scores r = s - x / a.
  HWY_INLINE Vector linear_term(const PairSum<linear>& sums, const double* rows,
                                const double* record) const {
    const Vector root = load(rows + (RecordFormat::inverse_root * panel_rows));
    const Vector other_root = splat(record[RecordFormat::inverse_root]);
    const Vector inverse = root * root;
    const Vector other_inverse = other_root * other_root;
    const Vector dimension = splat(static_cast<double>(kernel_.dimension));
    const Vector tau_squared = splat(kernel_.tau_squared);
    const Vector alignments = load(rows + (RecordFormat::alignment * panel_rows)) +
                              splat(record[RecordFormat::alignment]);
    const Vector padded_norms = load(rows + (RecordFormat::padded_norm * panel_rows)) +
                                splat(record[RecordFormat::padded_norm]);
    const Vector inner = (padded_norms - sums[0]) * splat(0.5);
    const Vector score_y = sums[std::size(sums) - 1];
    const Vector x_score = alignments - (sums[2] - dimension) - score_y;
    const Vector scores = sums[1] - (other_inverse * score_y) - (inverse * x_score) +
                          (inverse * other_inverse * (inner - tau_squared));
    const Vector rest =
        alignments + (tau_squared * (inverse + other_inverse)) + (dimension - splat(2));
    const Vector scale = root * other_root;
    return hn::MulAdd(scale * inner, scores, scale * rest);
  }

  StripSums<linear> strip_;
  const SteinKernel& kernel_;
  const RecordFormat format_;
  RecordSpan rows_;
  PackedPanels<linear> heads_;
};

}  // namespace ksdmon::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
