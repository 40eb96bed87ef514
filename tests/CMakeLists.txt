add_subdirectory(calibration)
if(KSDMON_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(NOT KSDMON_BUILD_TESTS)
  return()
endif()

find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)
include(GoogleTest)

add_custom_target(all_tests)

# ksdmon_test(NAME SOURCES ... LIBRARIES ...): one program, whose tests carry the label NAME.
function(ksdmon_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  target_compile_definitions(${name} PRIVATE KSDMON_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")
  # Optimising test code costs more time than it saves.
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  add_dependencies(all_tests ${name})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES LABELS ${name} TIMEOUT 300)
endfunction()

add_subdirectory(core)
if(KSDMON_BUILD_PROGRAMS)
  add_subdirectory(server)
  add_subdirectory(client)
  add_subdirectory(conformance)
  add_subdirectory(readers)
endif()
