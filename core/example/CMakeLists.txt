# A project of its own, as a user's would be: cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.25)
project(self_monitoring LANGUAGES CXX)

if(NOT TARGET ksdmon::core)
  find_package(ksdmon CONFIG REQUIRED COMPONENTS core)
endif()
add_executable(self-monitoring self_monitoring.cc)
target_link_libraries(self-monitoring PRIVATE ksdmon::core)
