ksdmon_test(client_test
  SOURCES
    fake_server.cc
    run_test.cc
    values_test.cc
    wire_test.cc
  LIBRARIES ksdmon_client ksdmon_wire Eigen3::Eigen)

# For the end-to-end tests.
add_executable(ksdmon-test-sampler test_sampler.cc)
target_link_libraries(ksdmon-test-sampler PRIVATE ksdmon::client ksdmon_json)
target_compile_options(ksdmon-test-sampler PRIVATE -O0)
