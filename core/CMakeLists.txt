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
  draws/draw_source.cc
  parallel/thread_pool.cc)
target_link_libraries(ksdmon_core PUBLIC ksdmon_types Threads::Threads)
