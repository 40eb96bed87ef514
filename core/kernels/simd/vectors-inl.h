// What every -inl.h file shares. Each is compiled once for each instruction set, by loops.cc.
#if defined(KSDMON_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KSDMON_VECTORS_INL_H
#undef KSDMON_VECTORS_INL_H
#else
#define KSDMON_VECTORS_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "core/kernels/stein_kernel.h"

HWY_BEFORE_NAMESPACE();
namespace ksdmon::core::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::ScalableTag<double>;
using Vector = hn::Vec<Doubles>;
using VectorTerms = RadialTerms<Vector>;
inline constexpr std::size_t lanes = hn::MaxLanes(Doubles());

HWY_INLINE Vector splat(double value) { return hn::Set(Doubles(), value); }
HWY_INLINE Vector load(const double* from) { return hn::LoadU(Doubles(), from); }
HWY_INLINE void store(Vector value, double* to) { hn::StoreU(value, Doubles(), to); }

// exp(x) for x <= 0. Flushes tiny results to 0, since subnormal products are very slow.
HWY_INLINE Vector decay(Vector x) {
  const Vector floor = splat(-500);
  return hn::IfThenElseZero(x > floor, hn::Exp(Doubles(), hn::Max(x, floor)));
}

}  // namespace ksdmon::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
