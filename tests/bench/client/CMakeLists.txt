find_package(benchmark CONFIG REQUIRED)

add_executable(ksdmon-bench-push push.cc ${PROJECT_SOURCE_DIR}/client/cli/demo/private_server.cc)
target_link_libraries(ksdmon-bench-push PRIVATE
  ksdmon::client ksdmon_platform benchmark::benchmark Eigen3::Eigen nlohmann_json::nlohmann_json)
add_dependencies(ksdmon-bench-push ksdmon-server)
