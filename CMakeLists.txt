cmake_minimum_required(VERSION 3.25)
project(ksdmon VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Live convergence monitor for Monte Carlo samplers")

# A project that embeds ksdmon gets the client library alone.
option(KSDMON_BUILD_PROGRAMS "Build the server and the command line" ${PROJECT_IS_TOP_LEVEL})
option(KSDMON_INSTALL "Add install and packaging rules" ${PROJECT_IS_TOP_LEVEL})
option(KSDMON_BUILD_TESTS "Build the tests" OFF)
option(KSDMON_BUILD_BENCHMARKS "Build the benchmarks" OFF)

include(cmake/build_options.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(core)
add_subdirectory(proto)
add_subdirectory(client/cpp)
if(KSDMON_BUILD_PROGRAMS)
  add_subdirectory(server)
  add_subdirectory(client/cli)
endif()
if(KSDMON_INSTALL)
  include(cmake/install.cmake)
endif()
if(KSDMON_BUILD_TESTS OR KSDMON_BUILD_BENCHMARKS)
  enable_testing()
  add_subdirectory(tests)
endif()
