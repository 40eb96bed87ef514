// Protobuf logs through Abseil from 22 on, and gRPC from 1.65 on. Before, each had its own hook.
#include "server/rpc/library_logs.h"

#include <google/protobuf/stubs/common.h>
#include <grpc/support/log.h>
#include <grpcpp/version_info.h>

#include <string>

#if GOOGLE_PROTOBUF_VERSION >= 4022000
#include <absl/log/globals.h>
#include <absl/log/initialize.h>
#include <absl/log/log_entry.h>
#include <absl/log/log_sink.h>
#include <absl/log/log_sink_registry.h>
#else
#include <google/protobuf/stubs/logging.h>
#endif

namespace ksdmon::server {
namespace {

void (*library_log)(Level, std::string_view, const LogFields&) = nullptr;

#if GOOGLE_PROTOBUF_VERSION >= 4022000
class ErrorSink final : public absl::LogSink {
  void Send(const absl::LogEntry& entry) override {
    if (entry.log_severity() >= absl::LogSeverity::kError) {
      const bool protobuf = entry.source_filename().find("protobuf") != std::string_view::npos;
      library_log(Level::warning, protobuf ? "protobuf" : "grpc",
                  {{"message", std::string(entry.text_message())}});
    }
  }
};
#endif

}  // namespace

// Errors only: below them are gRPC's traces, which show headers and so tokens.
void route_library_logs(void (*log)(Level, std::string_view, const LogFields&)) {
  library_log = log;
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  static auto* const sink = new ErrorSink;  // Never destroyed: gRPC may log during exit.
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  absl::AddLogSink(sink);
#else
  google::protobuf::SetLogHandler([](google::protobuf::LogLevel /*level*/, const char* /*file*/,
                                     int /*line*/, const std::string& message) {
    library_log(Level::warning, "protobuf", {{"message", message}});
  });
#endif
#if GRPC_CPP_VERSION_MAJOR == 1 && GRPC_CPP_VERSION_MINOR < 65
  gpr_set_log_function([](gpr_log_func_args* entry) {
    if (entry->severity == GPR_LOG_SEVERITY_ERROR) {
      library_log(Level::warning, "grpc", {{"message", entry->message}});
    }
  });
#endif
}

}  // namespace ksdmon::server
