// Chooses the arithmetic of a base kernel. docs/architecture.md lists what else a new one needs.
#if defined(KSDMON_ALL_BASES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef KSDMON_ALL_BASES_INL_H
#undef KSDMON_ALL_BASES_INL_H
#else
#define KSDMON_ALL_BASES_INL_H
#endif

#include <cmath>

#include "core/kernels/bases/gaussian-inl.h"
#include "core/kernels/bases/imq-inl.h"
#include "core/kernels/bases/matern-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ksdmon::core::HWY_NAMESPACE {

// Calls use(f), where f maps a vector of squared distances to their RadialTerms.
template <typename Use>
HWY_INLINE void with_base(const RadialProfile& profile, const Use& use) {
  switch (profile.base) {
    case BaseKernel::imq:
      return profile.imq_beta == -0.5 ? use(SquareRootImq{profile}) : use(Imq{profile});
    case BaseKernel::gaussian:
      return use(Gaussian{profile});
    case BaseKernel::matern:
      return std::fmod(profile.matern_nu, 1) == 0.5 && profile.matern_nu < matern_recurrence_limit
                 ? use(HalfIntegerMatern{profile})
                 : use(Matern{profile});
  }
}

}  // namespace ksdmon::core::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
