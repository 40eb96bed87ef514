find_package(Threads REQUIRED)

if(KSDMON_BUILD_CORE)
  find_package(cereal CONFIG REQUIRED)
  find_package(Eigen3 CONFIG REQUIRED)
  find_package(fmt CONFIG REQUIRED)
  find_package(hwy CONFIG REQUIRED)
  find_package(nlohmann_json CONFIG REQUIRED)
  find_package(ZLIB REQUIRED)
  # Boost's headers can come without its CMake package.
  if(NOT TARGET Boost::headers)
    find_path(Boost_INCLUDE_DIR boost/version.hpp REQUIRED)
    add_library(Boost::headers INTERFACE IMPORTED)
    target_include_directories(Boost::headers INTERFACE ${Boost_INCLUDE_DIR})
  endif()
endif()

if(NOT KSDMON_CORE_ONLY)
  # This finds Protobuf too, in the one mode whose targets agree with gRPC's.
  find_package(gRPC CONFIG REQUIRED)
endif()

if(KSDMON_BUILD_PROGRAMS)
  find_package(CLI11 CONFIG REQUIRED)
  find_package(GnuTLS REQUIRED)
  find_package(prometheus-cpp CONFIG REQUIRED)
  find_package(spdlog CONFIG REQUIRED)
  find_package(SQLite3 REQUIRED)
  if(NOT TARGET SQLite3::SQLite3)  # Its name in current CMake.
    add_library(SQLite3::SQLite3 ALIAS SQLite::SQLite3)
  endif()
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd)
endif()
