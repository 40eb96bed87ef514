// The hot loop: the Stein kernel between a tile of new points and a page of old ones.
#if defined(KSDMON_PAIR_LOOP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KSDMON_PAIR_LOOP_INL_H
#undef KSDMON_PAIR_LOOP_INL_H
#else
#define KSDMON_PAIR_LOOP_INL_H
#endif

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <limits>
#include <type_traits>

#include "core/kernels/bases/all-inl.h"
#include "core/kernels/simd/pair_differences-inl.h"
#include "core/kernels/simd/pair_products-inl.h"
#include "core/kernels/simd/strips-inl.h"
#include "core/kernels/simd/units-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ksdmon::core::HWY_NAMESPACE {

// Sums in T over a stretch of a strip, and in double beyond that.
template <typename T, bool linear>
class PairLoop {
 public:
  PairLoop(const SteinKernel& kernel, const RecordFormat& format, RecordSpan rows)
      : units_(kernel, format),
        rows_(rows),
        steepness_(std::max(kernel.slope_at_zero, kernel.profile.inverse_square_length)),
        row_heads_(format, rows, format.head, [this](const double* record, T* to) {
          for (std::size_t field = 1; field < units_.format().head; ++field) {
            to[field] = units_.head(record, field);
          }
        }) {}

  // False if T cannot hold these points, which never happens in double.
  bool run(RecordSpan columns, PairTable& table) {
    table.reset(panels_for<T>(rows_) * panel_rows<T>);
    if (suits_products()) {
      run_with<PairProducts<T, linear>>(columns, table);
    } else if (!Units<T>::converts || is_within(units_.place_origin(rows_), linear ? 8 : 32)) {
      run_with<PairDifferences<T, linear>>(columns, table);
    } else {
      return false;
    }
    return !Units<T>::converts || hn::AllTrue(Doubles(), hn::IsFinite(checksum_));
  }

 private:
  using V = VectorOf<T>;

  [[nodiscard]] bool is_within(double square_distance, double lengthscales) const {
    return square_distance * steepness_ <= lengthscales * lengthscales;
  }

  // A squared distance is then off by the last digit of |x|^2. That is harmless if the row is near
  // the origin, wherever the column is, except for Matern kernels, which take its root.
  [[nodiscard]] bool suits_products() const {
    const SteinKernel& kernel = units_.kernel();
    bool suits =
        kernel.dimension >= least_product_dimension && kernel.profile.base != BaseKernel::matern;
    for (std::size_t row = 0; row < rows_.count && suits; ++row) {
      suits = is_within(rows_.records[(row * units_.format().width) + RecordFormat::square_norm],
                        Units<T>::converts ? 4 : 64);
    }
    return suits;
  }

  // Two steps for each strip of columns: the sums over coordinates, then the base kernel. In one
  // loop, the base kernel's long chain of dependent steps would leave the processor waiting.
  template <typename Coordinates>
  void run_with(RecordSpan columns, PairTable& table) {
    Coordinates coordinates(units_, rows_, columns);
    for (std::size_t first = 0; first < columns.count; first += strip_columns) {
      const RecordSpan strip = strip_at(units_.format(), columns, first);
      coordinates.begin(first);
      read_heads(strip);
      for (std::size_t panel = 0; panel < panels_for<T>(rows_); ++panel) {
        with_base(units_.kernel().profile, [&](const auto& base) HWY_ATTR {
          if constexpr (HasStages<std::remove_cvref_t<decltype(base)>>) {
            coordinates.sum(base, panel, row_heads_[panel], heads_, strip_);
            finish_stages(base, strip.count);
            add_up(base, panel, strip, table);
          } else {
            coordinates.sum(Evaluated(), panel, row_heads_[panel], heads_, strip_);
            evaluate(base, strip.count);
            add_up(Evaluated(), panel, strip, table);
          }
        });
      }
    }
  }

  // Cuts the strip where its bin changes. Floats get weights relative to the largest of a stretch.
  void read_heads(RecordSpan strip) {
    const RecordFormat& format = units_.format();
    const auto weight = [&](std::size_t column) { return strip.records[column * format.width]; };
    for (std::size_t first = 0, end = 0; first < strip.count; first = end) {
      double largest = std::numeric_limits<double>::min();
      for (; end < strip.count && strip.bins[end] == strip.bins[first]; ++end) {
        largest = std::max(largest, std::abs(weight(end)));
      }
      const double unit = Units<T>::converts ? largest : 1;
      stretches_[first] = {end, unit * units_.value_unit()};
      const double inverse = 1 / unit;
      for (std::size_t column = first; column < end; ++column) {
        const double share = weight(column) * inverse;
        // Products of subnormal numbers are very slow.
        heads_[RecordFormat::weight][column] =
            Units<T>::converts && std::abs(share) < 1e-30 ? 0 : static_cast<T>(share);
      }
    }
    for (std::size_t field = 1; field < format.head; ++field) {
      for (std::size_t column = 0; column < strip.count; ++column) {
        heads_[field][column] = units_.head(strip.records + (column * format.width), field);
      }
    }
  }

  template <typename Base>
  HWY_NOINLINE void finish_stages(const Base base, std::size_t count) {
    for (std::size_t column = 0; column < count; ++column) {
      for (std::size_t v = 0; v < panel_vectors; ++v) {
        V& staged = strip_.staged[column][v];
        staged = base.value(strip_.sums[column][v][0], staged);
      }
    }
  }

  // Stands for a base without stages, whose whole term evaluate() leaves in `staged`.
  struct Evaluated {};

  template <typename Base>
  HWY_NOINLINE void evaluate(const Base base, std::size_t count) {
    for (std::size_t k = 0; k < count * panel_vectors; ++k) {
      T sums[3][lanes_of<T>];
      for (std::size_t which = 0; which < 3; ++which) {
        store(strip_.sums[k / panel_vectors][k % panel_vectors][which], sums[which]);
      }
      for (std::size_t lane = 0; lane < lanes_of<T>; lane += lanes) {
        const auto sum = [&](std::size_t which)
                             HWY_ATTR { return load_doubles(Doubles(), &sums[which][lane]); };
        const VectorTerms f = base(sum(0));
        store_doubles(hn::MulAdd(f.value, sum(1), hn::MulAdd(f.slope, sum(2), f.bend)), Doubles(),
                      &sums[0][lane]);
      }
      strip_.staged[k / panel_vectors][k % panel_vectors] = load(sums[0]);
    }
  }

  template <typename Base>
  HWY_INLINE V term(const Base& base, const T* rows, std::size_t column, std::size_t v) const {
    const PairSum<T, linear>& sums = strip_.sums[column][v];
    V value = strip_.staged[column][v];
    if constexpr (HasStages<Base>) {
      value = base.stein(value, sums[1], sums[2]);
    }
    if constexpr (linear) {
      value += linear_term(sums, rows + (v * lanes_of<T>), column);
    }
    return value;
  }

  template <typename Base>
  HWY_NOINLINE void add_up(const Base base, std::size_t panel, RecordSpan strip, PairTable& table) {
    const T* rows = row_heads_[panel];
    for (std::size_t column = 0; column < strip.count;) {
      const Bin bin = strip.bins[column];
      const Stretch stretch = stretches_[column];
      V totals[panel_vectors];
      for (V& total : totals) {
        total = splat<T>(0);
      }
      for (; column < stretch.end; ++column) {
        const V weight = splat<T>(heads_[RecordFormat::weight][column]);
        for (std::size_t v = 0; v < panel_vectors; ++v) {
          totals[v] = hn::MulAdd(term(base, rows, column, v), weight, totals[v]);
        }
      }
      T by_row[panel_rows<T>];
      for (std::size_t v = 0; v < panel_vectors; ++v) {
        store(totals[v], by_row + (v * lanes_of<T>));
      }
      add_rows(by_row, stretch.unit, table.of_block(bin.block) + (panel * panel_rows<T>),
               table.of_chain(bin.chain) + (panel * panel_rows<T>));
    }
  }

  HWY_INLINE void add_rows(const T* totals, double unit, double* of_block, double* of_chain) {
    Vector checksum = checksum_;
    for (std::size_t row = 0; row < panel_rows<T>; row += lanes) {
      Vector total = load_doubles(Doubles(), totals + row);
      if constexpr (Units<T>::converts) {
        checksum += total;
        total *= splat(unit);
      }
      store(load(of_block + row) + total, of_block + row);
      store(load(of_chain + row) + total, of_chain + row);
    }
    checksum_ = checksum;
  }

  // ((tau^2 + <x, y>) <r, r'> + <x, r> + <y, r'> + d) / sqrt(a a'), with scores r = s - x / a.
  HWY_INLINE V linear_term(const PairSum<T, linear>& sums, const T* rows,
                           std::size_t column) const {
    const auto of_both = [&](std::size_t field) HWY_ATTR {
      return load(rows + (field * panel_rows<T>)) + splat<T>(heads_[field][column]);
    };
    const V root = load(rows + (RecordFormat::inverse_root * panel_rows<T>));
    const V other_root = splat<T>(heads_[RecordFormat::inverse_root][column]);
    const V inverse = root * root;
    const V other_inverse = other_root * other_root;
    const V dimension = splat<T>(static_cast<T>(units_.kernel().dimension));
    const V tau_squared = splat<T>(static_cast<T>(units_.kernel().tau_squared));
    const V alignments = of_both(RecordFormat::alignment);
    const V inner = (of_both(RecordFormat::padded_norm) - sums[0]) * splat<T>(0.5);
    const V score_y = sums[std::size(sums) - 1];
    const V x_score = alignments - (sums[2] - dimension) - score_y;
    const V scores = sums[1] - (other_inverse * score_y) - (inverse * x_score) +
                     (inverse * other_inverse * (inner - tau_squared));
    const V rest =
        alignments + (tau_squared * (inverse + other_inverse)) + (dimension - splat<T>(2));
    const V scale = root * other_root;
    return hn::MulAdd(scale * inner, scores, scale * rest);
  }

  struct Stretch {
    std::size_t end;
    double unit;
  };

  StripSums<T, linear> strip_;
  Vector checksum_ = splat(0);  // Not finite once a float has overflowed.
  Units<T> units_;
  RecordSpan rows_;
  double steepness_;
  PackedPanels<T> row_heads_;
  StripHeads<T> heads_{};
  std::array<Stretch, strip_columns> stretches_{};  // By their first column.
};

}  // namespace ksdmon::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
