add_library(ksdmon_client STATIC
  chain_stream.cc
  client.cc
  connection.cc
  draw_queue.cc
  finish_progress.cc
  run.cc
  run_state.cc
  sender.cc
  status_errors.cc)
add_library(ksdmon::client ALIAS ksdmon_client)
set_target_properties(ksdmon_client PROPERTIES EXPORT_NAME client)
target_include_directories(ksdmon_client PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(ksdmon_client PUBLIC ksdmon_types PRIVATE ksdmon_wire Threads::Threads)

if(KSDMON_BUILD_PROGRAMS)
  add_executable(ksdmon-example example/mala.cc)
  target_link_libraries(ksdmon-example PRIVATE ksdmon::client Eigen3::Eigen)
endif()
