# find_package(ksdmon) gives the target ksdmon::client.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(gRPC CONFIG)

include(${CMAKE_CURRENT_LIST_DIR}/ksdmon-targets.cmake)
