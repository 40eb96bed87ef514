# How the Python extension is built. nanobind's stable ABI starts at Python 3.12, so one module for
# 3.11 and one for the stable ABI serve every supported Python. Both may lie in one folder.
set(KSDMON_STABLE_ABI_PYTHON "" CACHE FILEPATH
    "A Python of 3.12 or later, for a second module that every such Python loads")

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 3 CONFIG REQUIRED)

add_custom_target(ksdmon_extension)

function(ksdmon_add_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "OPTIONS;SOURCES;LIBRARIES")
  nanobind_add_module(${name} NB_SUPPRESS_WARNINGS ${arg_OPTIONS} ${arg_SOURCES})
  get_target_property(nanobind_library ${name} LINK_LIBRARIES)
  target_compile_options(${nanobind_library} PRIVATE -w)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
  set_target_properties(${name} PROPERTIES OUTPUT_NAME _core)
  if(NOT SKBUILD)
    # In place, where the tests and an editable install import the package from.
    set_target_properties(${name} PROPERTIES
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_SOURCE_DIR}/client/python/src/ksdmon)
  endif()
  if(LINUX)
    # Or another extension's Eigen, fmt or C++ library could stand in for ours.
    target_link_options(${name} PRIVATE
                        LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/extension.map)
  endif()
  add_dependencies(ksdmon_extension ${name})
endfunction()

# ksdmon_add_extension(SOURCES ... LIBRARIES ...): ksdmon._core, as the target ksdmon_extension.
function(ksdmon_add_extension)
  ksdmon_add_module(ksdmon_module ${ARGN})
  if(NOT KSDMON_STABLE_ABI_PYTHON)
    return()
  endif()
  # FindPython finds one Python. Of the second, nanobind needs these three things.
  execute_process(
    COMMAND ${KSDMON_STABLE_ABI_PYTHON} -c "import sysconfig; print(sysconfig.get_path('include'))"
    OUTPUT_VARIABLE Python_INCLUDE_DIRS OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(Python_VERSION 3.12)
  add_library(Python::SABIModule INTERFACE IMPORTED)
  ksdmon_add_module(ksdmon_stable_module ${ARGN} OPTIONS STABLE_ABI)
endfunction()
