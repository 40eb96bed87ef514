# What `cmake --install` copies, and how CPack makes a .deb of each of its two components.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ksdmon)

# ksdmon_export(PART TARGET...): each part has its own file, so that using one takes none of the
# other's libraries. Ours are static, so what they link privately is installed with them.
function(ksdmon_export part)
  install(TARGETS ${ARGN} EXPORT ksdmon-${part} COMPONENT library)
  install(EXPORT ksdmon-${part} NAMESPACE ksdmon:: DESTINATION ${config_dir} COMPONENT library)
endfunction()

ksdmon_export(types ksdmon_types)
install(DIRECTORY core/include/ DESTINATION include COMPONENT library)
if(KSDMON_BUILD_CORE)
  ksdmon_export(core ksdmon_core)
endif()
if(NOT KSDMON_CORE_ONLY)
  ksdmon_export(client ksdmon_client ksdmon_proto ksdmon_text ksdmon_wire)
  install(DIRECTORY client/cpp/include/ DESTINATION include COMPONENT library)
  install(FILES proto/ksdmon/v1/monitor.proto DESTINATION include/ksdmon/v1 COMPONENT library)
endif()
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
  install(FILES server/http/page/dygraphs/LICENSE
          DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME dygraphs-copyright COMPONENT programs)
endif()

if(NOT PROJECT_IS_TOP_LEVEL OR KSDMON_CORE_ONLY)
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
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "The C++ client and the core, their headers and their CMake package.")
# gRPC's CMake package does not load without its protoc plugins.
set(CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS "libgrpc++-dev, libprotobuf-dev, protobuf-compiler-grpc")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_RECOMMENDS "libhwy-dev, zlib1g-dev")  # For the core.

include(CPack)
