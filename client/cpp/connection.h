#pragma once

#include <grpcpp/grpcpp.h>
#include <ksdmon/client.h>
#include <ksdmon/v1/monitor.grpc.pb.h>

#include <memory>
#include <string>

#include "core/parallel/mutex.h"

namespace ksdmon::client {

using Stub = v1::Monitor::Stub;

// Where a server is, and how to be let in. Thread-safe.
class Connection {
 public:
  // Throws Error if a token or a file is unusable.
  explicit Connection(const ClientOptions& given);

  [[nodiscard]] const std::string& address() const { return address_; }
  [[nodiscard]] const std::string& page() const { return page_; }
  [[nodiscard]] bool uses_tls() const { return tls_; }
  [[nodiscard]] Seconds timeout() const { return timeout_; }

  // With a TCP connection of its own, which is made on first use.
  [[nodiscard]] std::unique_ptr<Stub> new_stub() const;

  // The stub that blocking calls share.
  std::shared_ptr<Stub> shared_stub();

  // Throws Error unless a call on the shared stub went well.
  void check(const grpc::Status& status);

  // Adds the token, and the run's name unless it is empty.
  void add_headers(grpc::ClientContext& context, const std::string& run) const;

  [[nodiscard]] Error to_error(const grpc::Status& status) const;

 private:
  std::string address_;
  std::string token_;
  std::string page_;
  std::string connection_file_;  // Empty if there is none.
  bool tls_ = false;
  Seconds timeout_;
  std::shared_ptr<grpc::ChannelCredentials> credentials_;

  Mutex mutex_;
  std::shared_ptr<Stub> shared_stub_ KSDMON_GUARDED_BY(mutex_);
};

// These throw Error for what the wire cannot carry.
void check_run_name(const std::string& name);
v1::CreateRunRequest create_request(const RunSpec& spec);

// On the monotonic clock, which a change of the system's time leaves alone.
gpr_timespec deadline_after(Seconds wait);

}  // namespace ksdmon::client
