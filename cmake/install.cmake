# What `cmake --install` copies, and how CPack makes a .deb of each of its two components.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# The client library. It is static, so what it links privately is installed with it.
set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ksdmon)
install(TARGETS ksdmon_client ksdmon_proto ksdmon_text ksdmon_types ksdmon_wire
        EXPORT ksdmon-targets COMPONENT library)
install(DIRECTORY client/cpp/include/ core/include/ DESTINATION include COMPONENT library)
install(FILES proto/ksdmon/v1/monitor.proto DESTINATION include/ksdmon/v1 COMPONENT library)
install(EXPORT ksdmon-targets NAMESPACE ksdmon:: DESTINATION ${config_dir} COMPONENT library)
write_basic_package_version_file(ksdmon-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/ksdmon-config.cmake ${PROJECT_BINARY_DIR}/ksdmon-config-version.cmake
        DESTINATION ${config_dir} COMPONENT library)

if(KSDMON_BUILD_PROGRAMS)
  install(TARGETS ksdmon ksdmon-server COMPONENT programs)
  install(FILES deploy/systemd/ksdmon.service DESTINATION lib/systemd/system COMPONENT programs)
  install(DIRECTORY deploy/grafana deploy/haproxy deploy/prometheus
          DESTINATION ${CMAKE_INSTALL_DATADIR}/ksdmon COMPONENT programs OPTIONAL
          PATTERN generator EXCLUDE PATTERN ".*" EXCLUDE PATTERN __pycache__ EXCLUDE)
  # The server holds a copy of dygraphs, whose licence must travel with it.
  install(FILES ${KSDMON_DYGRAPHS_DIR}/../../doc/libjs-dygraphs/copyright
          DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME dygraphs-copyright COMPONENT programs OPTIONAL)
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_CONTACT "The ksdmon project")
set(CPACK_STRIP_FILES ON)
# Or the builder's umask would decide who can read the installed folders.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)

set(CPACK_DEBIAN_PROGRAMS_PACKAGE_NAME ksdmon)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PROGRAMS_DESCRIPTION
    "The server, the command line, a systemd unit, dashboards and alert rules.")
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SUGGESTS prometheus)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_CONTROL_EXTRA
    ${PROJECT_SOURCE_DIR}/deploy/debian/postinst ${PROJECT_SOURCE_DIR}/deploy/debian/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libksdmon-dev)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "The C++ client library, its headers and its CMake package.")
# gRPC's CMake package does not load without its protoc plugins.
set(CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS "libgrpc++-dev, libprotobuf-dev, protobuf-compiler-grpc")

include(CPack)
