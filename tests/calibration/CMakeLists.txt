add_library(ksdmon_trials STATIC
  hard_scenarios.cc models.cc nuts.cc samplers.cc scenarios.cc targets.cc trial.cc)
target_link_libraries(ksdmon_trials PUBLIC ksdmon_core)
target_compile_options(ksdmon_trials PRIVATE -O1)

if(KSDMON_BUILD_BENCHMARKS)
  add_executable(ksdmon-calibrate main.cc)
  target_link_libraries(ksdmon-calibrate PRIVATE ksdmon_trials CLI11::CLI11 fmt::fmt)
  target_compile_options(ksdmon-calibrate PRIVATE -O0)
endif()
