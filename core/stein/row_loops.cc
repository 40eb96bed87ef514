// Highway compiles this once for each instruction set.
#include "core/stein/row_loops.h"

#include <algorithm>
#include <array>
#include <limits>

#include "core/kernels/records.h"

// The bases' plain functions are compiled with the hot loop.
#define KSDMON_ALL_BASES_ONCE

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/stein/row_loops.cc"
#include <hwy/foreach_target.h>
// These come after foreach_target.h.
#include <hwy/cache_control.h>

#include "core/kernels/bases/all-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ksdmon::core::HWY_NAMESPACE {

template <bool linear>
class PageRow {
 public:
  PageRow(const SteinKernel& kernel, const double* point)
      : d_(kernel.dimension),
        head_(RecordFormat(kernel, linear).head),
        tau_squared_(kernel.tau_squared),
        point_(point) {}

  // Calls take(j, k_p(point, j ... j + lanes - 1)) for every point j of the page's panels.
  template <typename Base, typename Take>
  HWY_INLINE void run(const Base& base, const PointPage& page, const Take& take) const {
    const std::size_t width = head_ + (2 * d_);
    for (std::size_t at = 0, first = 0; at < page.size(); at += width, first += points_per_panel) {
      const PanelField* panel = &page[at];
      const PanelField* ahead = at + (3 * width) <= page.size() ? panel + (2 * width) : panel;
      for (std::size_t lane = 0; lane < points_per_panel; lane += 2 * lanes) {
        Sums left = start();
        Sums right = start();
        for (std::size_t field = head_; field < width; field += 2) {
          for (const std::size_t next : {field, field + 1}) {
            hwy::Prefetch(&ahead[next].values[lane]);
            hwy::Prefetch(&ahead[next].values[lane + lanes]);
          }
          add(panel, field, lane, left);
          add(panel, field, lane + lanes, right);
        }
        take(first + lane, finish(base, panel, lane, left));
        take(first + lane + lanes, finish(base, panel, lane + lanes, right));
      }
    }
  }

 private:
  // With the point's x and s, and the others' y and s'.
  struct Sums {
    Vector distance;  // |x - y|^2
    Vector scores;    // <s, s'>
    Vector cross;     // <s - s', x - y>
    Vector score_y;   // <s, y>
  };

  static HWY_INLINE Sums start() { return {splat(0), splat(0), splat(0), splat(0)}; }

  HWY_INLINE void add(const PanelField* panel, std::size_t field, std::size_t lane,
                      Sums& sums) const {
    const Vector y = load(&panel[field].values[lane]);
    const Vector other_score = load(&panel[field + 1].values[lane]);
    const Vector score = splat(point_[field + 1]);
    const Vector gap = splat(point_[field]) - y;
    sums.distance = hn::MulAdd(gap, gap, sums.distance);
    sums.scores = hn::MulAdd(score, other_score, sums.scores);
    sums.cross = hn::MulAdd(score - other_score, gap, sums.cross);
    if constexpr (linear) {
      sums.score_y = hn::MulAdd(score, y, sums.score_y);
    }
  }

  template <typename Base>
  HWY_INLINE Vector finish(const Base& base, const PanelField* panel, std::size_t lane,
                           const Sums& sums) const {
    const Vector d = splat(static_cast<double>(d_));
    const VectorTerms f = base(sums.distance);
    Vector value = hn::MulAdd(f.value, sums.scores, hn::MulAdd(f.slope, sums.cross + d, f.bend));
    if constexpr (linear) {
      const auto theirs = [&](std::size_t field)
                              HWY_ATTR { return load(&panel[field].values[lane]); };
      const Vector root = splat(point_[RecordFormat::inverse_root]);
      const Vector other_root = theirs(RecordFormat::inverse_root);
      const Vector shrink = root * root;
      const Vector other_shrink = other_root * other_root;
      const Vector tau_squared = splat(tau_squared_);
      // tau^2 + <x, y>, then <x, s> + <y, s'>, and the scores r = s - x / a of the linear term.
      const Vector inner = splat(0.5) * (splat(point_[RecordFormat::padded_norm]) +
                                         theirs(RecordFormat::padded_norm) - sums.distance);
      const Vector own = splat(point_[RecordFormat::alignment]) + theirs(RecordFormat::alignment);
      const Vector r_r = sums.scores - (shrink * (own - sums.cross - sums.score_y)) +
                         (other_shrink * ((shrink * (inner - tau_squared)) - sums.score_y));
      const Vector x_r = own + (tau_squared * (shrink + other_shrink)) - splat(2);
      value = hn::MulAdd(root * other_root, hn::MulAdd(inner, r_r, x_r + d), value);
    }
    return value * splat(point_[RecordFormat::weight]) *
           load(&panel[RecordFormat::weight].values[lane]);
  }

  std::size_t d_;
  std::size_t head_;
  double tau_squared_;
  const double* point_;
};

template <typename Base, bool linear>
HWY_NOINLINE void fill_row(const Base base, const PageRow<linear> row, const PointPage& page,
                           double* HWY_RESTRICT out) {
  row.run(base, page, [out](std::size_t j, Vector values) HWY_ATTR { store(values, out + j); });
}

// Returns how many values it gave.
std::size_t page_row(const SteinKernel& kernel, const double* point, const PointPage& page,
                     double* out) {
  with_base(kernel.profile, [&](const auto& base) HWY_ATTR {
    if (kernel.has_linear_term()) {
      fill_row(base, PageRow<true>(kernel, point), page, out);
    } else {
      fill_row(base, PageRow<false>(kernel, point), page, out);
    }
  });
  return page.size() / RecordFormat(kernel, kernel.has_linear_term()).width * points_per_panel;
}

double add_page_row_here(const SteinKernel& kernel, const double* point, const PointPage& page,
                         std::span<double> sums) {
  for (std::size_t j = 0; j < sums.size(); j += 8) {
    hwy::Prefetch(&sums[j]);
  }
  alignas(64) std::array<double, most_points_per_page> row;
  page_row(kernel, point, page, row.data());
  Vector least = splat(std::numeric_limits<double>::infinity());
  std::size_t j = 0;
  for (; j + lanes <= sums.size(); j += lanes) {
    const Vector sum = load(&sums[j]) + load(&row[j]);
    store(sum, &sums[j]);
    least = hn::Min(least, sum);
  }
  double found = hn::GetLane(hn::MinOfLanes(Doubles(), least));
  for (; j < sums.size(); ++j) {
    sums[j] += row[j];
    found = std::min(found, sums[j]);
  }
  return found;
}

double multiply_page_row_here(const SteinKernel& kernel, const double* point, const PointPage& page,
                              double factor, const double* v, double* out) {
  alignas(64) std::array<double, most_points_per_page> row;
  const std::size_t count = page_row(kernel, point, page, row.data());
  Vector product = splat(0);
  for (std::size_t j = 0; j < count; j += lanes) {
    const Vector values = load(&row[j]);
    product = hn::MulAdd(values, load(v + j), product);
    store(hn::MulAdd(values, splat(factor), load(out + j)), out + j);
  }
  return hn::GetLane(hn::SumOfLanes(Doubles(), product));
}

}  // namespace ksdmon::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ksdmon::core {

HWY_EXPORT(add_page_row_here);
HWY_EXPORT(multiply_page_row_here);

double add_page_row(const SteinKernel& kernel, const double* point, const PointPage& page,
                    std::span<double> sums) {
  return HWY_DYNAMIC_DISPATCH(add_page_row_here)(kernel, point, page, sums);
}

double multiply_page_row(const SteinKernel& kernel, const double* point, const PointPage& page,
                         double factor, const double* v, double* out) {
  return HWY_DYNAMIC_DISPATCH(multiply_page_row_here)(kernel, point, page, factor, v, out);
}

}  // namespace ksdmon::core
#endif
