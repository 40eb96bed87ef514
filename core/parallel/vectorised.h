#pragma once

namespace ksdmon::core {

// Runs plain loops over the parameters, which the compiler vectorises, on AVX2 where there is that.
// The results are the same on every processor.
#ifdef __x86_64__
template <typename Loops>
[[gnu::target("avx2"), gnu::flatten]] void on_avx2(const Loops& loops) {
  loops();
}
#endif

template <typename Loops>
void vectorised(const Loops& loops) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) {
    on_avx2(loops);
    return;
  }
#endif
  loops();
}

}  // namespace ksdmon::core
