set(contract ${CMAKE_CURRENT_SOURCE_DIR}/ksdmon/v1/monitor.proto)
set(generated_dir ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(generated ${generated_dir}/ksdmon/v1/monitor)
file(MAKE_DIRECTORY ${generated_dir})
add_custom_command(
  OUTPUT ${generated}.pb.cc ${generated}.pb.h ${generated}.grpc.pb.cc ${generated}.grpc.pb.h
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${generated_dir}
          --grpc_out=${generated_dir} --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>
          ${contract}
  DEPENDS ${contract})

add_custom_target(ksdmon_proto_headers DEPENDS ${generated}.pb.h)
add_dependencies(ksdmon_generated ksdmon_proto_headers)

add_library(ksdmon_proto STATIC ${generated}.pb.cc ${generated}.grpc.pb.cc)
add_dependencies(ksdmon_proto ksdmon_proto_headers)
target_include_directories(ksdmon_proto SYSTEM PUBLIC $<BUILD_INTERFACE:${generated_dir}>)
target_compile_options(ksdmon_proto PRIVATE -w)
target_link_libraries(ksdmon_proto PUBLIC gRPC::grpc++ protobuf::libprotobuf)
# Packaged Abseil is a release build, and lacks functions that its headers call without this.
target_compile_definitions(ksdmon_proto PUBLIC NDEBUG)

add_library(ksdmon_wire STATIC wire/connection_file.cc wire/convert.cc wire/transport.cc)
target_link_libraries(ksdmon_wire PUBLIC ksdmon_proto ksdmon_text ksdmon_types)
