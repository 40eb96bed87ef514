# The plain values that core, wire and client all speak. Header-only, and public.
add_library(ksdmon_types INTERFACE)
target_include_directories(ksdmon_types INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(ksdmon_types INTERFACE cxx_std_20)

if(NOT KSDMON_BUILD_PROGRAMS)
  return()
endif()

add_subdirectory(json)

add_library(ksdmon_core STATIC
  checkpoint/checkpoint.cc
  checkpoint/save_and_restore.cc
  checks/agreement_check.cc
  checks/chain_checks.cc
  checks/chain_sample.cc
  checks/edge_check.cc
  checks/live_warnings.cc
  checks/sign_check.cc
  checks/tail_check.cc
  checks/weight_check.cc
  draws/draw_source.cc
  draws/window.cc
  frame/frame.cc
  frame/geometric_mean.cc
  kernels/bases/matern_function.cc
  kernels/bases/scale_mixture.cc
  kernels/fourier_features.cc
  kernels/linear_features.cc
  kernels/matrix_pairs.cc
  kernels/points.cc
  kernels/records.cc
  kernels/simd/loops.cc
  kernels/stein_kernel.cc
  memory_bound.cc
  monitor.cc
  parallel/thread_pool.cc
  sums/feature_sums.cc
  sums/kernel_sums.cc
  sums/pair_sums.cc
  tally/chain_spread.cc
  tally/diagonal_sample.cc
  tally/epoch.cc
  tally/tally.cc
  validation.cc
  verdict/identities.cc
  verdict/later_draws.cc
  verdict/look.cc
  verdict/stop_policy.cc
  verdict/stopping_rule.cc)
target_link_libraries(ksdmon_core
  PUBLIC ksdmon_types Threads::Threads
  PRIVATE Boost::headers cereal::cereal Eigen3::Eigen fmt::fmt hwy::hwy ZLIB::ZLIB)
# Unoptimised, the arithmetic is too slow even for tests.
target_compile_options(ksdmon_core PRIVATE -O2 -fno-math-errno)
target_compile_definitions(ksdmon_core PRIVATE CEREAL_FUTURE_EXPERIMENTAL)  # For its adapters.

# Each of these has heavy headers of its own.
set_source_files_properties(frame/geometric_mean.cc kernels/simd/loops.cc
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# The scalar target is kept, for tests and benchmarks. Register tiles are arrays of vectors, which
# targets with scalable vectors do not allow.
set(highway_targets HWY_COMPILE_ALL_ATTAINABLE
    "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
# Only at -O3 does GCC unroll a tile's loops early enough to keep the tile in registers.
set_source_files_properties(kernels/simd/loops.cc PROPERTIES
                            COMPILE_DEFINITIONS "${highway_targets}" COMPILE_OPTIONS -O3)
set(KSDMON_HIGHWAY_TARGETS "${highway_targets}" PARENT_SCOPE)
