find_package(benchmark CONFIG REQUIRED)

add_executable(ksdmon-bench-core core/peak.cc core/sums.cc)
target_link_libraries(ksdmon-bench-core PRIVATE ksdmon_core benchmark::benchmark fmt::fmt hwy::hwy)
target_compile_options(ksdmon-bench-core PRIVATE -O2)
set_source_files_properties(core/peak.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_DEFINITIONS "${KSDMON_HIGHWAY_TARGETS}")

add_executable(ksdmon-bench-stream core/stream.cc)
target_link_libraries(ksdmon-bench-stream PRIVATE ksdmon_core ksdmon::client fmt::fmt)
target_compile_options(ksdmon-bench-stream PRIVATE -O2)

add_executable(ksdmon-bench-live core/live.cc)
target_link_libraries(ksdmon-bench-live PRIVATE ksdmon_core ksdmon::client fmt::fmt)
target_compile_options(ksdmon-bench-live PRIVATE -O2)

add_subdirectory(client)

add_executable(ksdmon-bench-evaluate core/evaluate.cc)
target_link_libraries(ksdmon-bench-evaluate PRIVATE ksdmon_core)
