# A user's project, which the tests build outside the checkout.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

set(PART client CACHE STRING "What it links: client or core")

if(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(ksdmon GIT_REPOSITORY ${GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(ksdmon)
else()
  find_package(ksdmon 0.1 REQUIRED ${COMPONENTS})
endif()

add_executable(consumer ${PART}.cc)
target_link_libraries(consumer PRIVATE ksdmon::${PART})
install(TARGETS consumer)
