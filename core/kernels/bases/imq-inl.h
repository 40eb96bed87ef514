// The inverse multiquadric: f(u) = (1 + u / lengthscale^2)^beta.
#if defined(KSDMON_IMQ_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KSDMON_IMQ_INL_H
#undef KSDMON_IMQ_INL_H
#else
#define KSDMON_IMQ_INL_H
#endif

#include "core/kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ksdmon::core::HWY_NAMESPACE {

struct Imq {
  RadialProfile profile;

  HWY_INLINE VectorTerms operator()(Vector u) const {
    const Vector v = u * splat(profile.inverse_square_length);
    const Vector inverse = splat(1) / (splat(1) + v);
    const Vector value = decay(splat(profile.shape) * hn::Log1p(Doubles(), v));
    const Vector slope =
        value * inverse * splat(-2 * profile.shape * profile.inverse_square_length);
    return {value, slope, slope * v * inverse * splat(2 * (profile.shape - 1))};
  }
};

// beta = -1/2, which needs no logarithm.
struct SquareRootImq {
  RadialProfile profile;

  HWY_INLINE VectorTerms operator()(Vector u) const {
    const Vector f = value(u, head_start(u));
    const Vector inverse = f * f;
    const Vector slope = f * scale() * inverse;
    return {f, slope, slope * hn::MulSub(inverse, splat(3), splat(3))};
  }

  [[nodiscard]] HWY_INLINE Vector head_start(Vector u) const {
    return begin_inverse_root(hn::MulAdd(u, scale(), splat(1)));
  }
  [[nodiscard]] HWY_INLINE Vector value(Vector u, Vector begun) const {
    return finish_inverse_root(hn::MulAdd(u, scale(), splat(1)), begun);
  }
  [[nodiscard]] HWY_INLINE Vector stein(Vector f, Vector scores, Vector cross) const {
    const Vector inverse = f * f;
    return f *
           hn::MulAdd(inverse * scale(), hn::MulAdd(inverse, splat(3), cross - splat(3)), scores);
  }

  [[nodiscard]] HWY_INLINE Vector scale() const { return splat(profile.inverse_square_length); }
};

}  // namespace ksdmon::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
