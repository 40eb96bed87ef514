add_executable(ksdmon-scripted-sampler scripted_sampler.cc)
target_link_libraries(ksdmon-scripted-sampler PRIVATE ksdmon::client nlohmann_json::nlohmann_json)
target_compile_options(ksdmon-scripted-sampler PRIVATE -O0)

# The same sampler on the released clients, whose sources come from git's history.
set(released_commit 1cbe735)
set(released ${CMAKE_CURRENT_BINARY_DIR}/released)
if(NOT EXISTS ${released} AND NOT KSDMON_SANITIZE)
  execute_process(
    COMMAND git archive --output ${released}.tar ${released_commit}
            client/cpp client/python/src core/include proto
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} RESULT_VARIABLE no_history ERROR_QUIET)
  if(NOT no_history)
    file(ARCHIVE_EXTRACT INPUT ${released}.tar DESTINATION ${released})
  endif()
endif()
if(NOT EXISTS ${released})
  return()
endif()

set(messages ${released}/ksdmon/v1/monitor)
add_custom_command(
  OUTPUT ${messages}.pb.cc ${messages}.grpc.pb.cc
  COMMAND protobuf::protoc -I ${released}/proto --cpp_out=${released} --grpc_out=${released}
          --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin> ksdmon/v1/monitor.proto)
file(GLOB sources ${released}/client/cpp/*.cc ${released}/proto/wire/*.cc)
add_executable(ksdmon-released-sampler
  ${messages}.pb.cc ${messages}.grpc.pb.cc ${sources} scripted_sampler.cc)
# Setting the folders, rather than adding to them, keeps today's headers out.
set_target_properties(ksdmon-released-sampler PROPERTIES
  INCLUDE_DIRECTORIES "${released};${released}/core/include;${released}/client/cpp/include"
  UNITY_BUILD ON EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(ksdmon-released-sampler PRIVATE -O0 -w)
target_link_libraries(ksdmon-released-sampler PRIVATE
  gRPC::grpc++ protobuf::libprotobuf nlohmann_json::nlohmann_json Threads::Threads)
