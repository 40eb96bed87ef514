# The only place for calls that POSIX lacks. A system gives Linux's functions or generic.cc's.
add_library(ksdmon_platform STATIC descriptor.cc)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  target_sources(ksdmon_platform PRIVATE linux.cc linux_network.cc)
  if(KSDMON_BUILD_TESTS)  # So that it goes on compiling.
    add_library(ksdmon_platform_generic OBJECT generic.cc)
  endif()
else()
  target_sources(ksdmon_platform PRIVATE generic.cc)
endif()
