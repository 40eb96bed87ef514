#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "platform/descriptor.h"
#include "proto/wire/connection_file.h"
#include "server/access/access.h"
#include "server/access/address.h"

namespace ksdmon::server {

// The server's side of a connection file. The key stays in the data folder. A server that finds
// both as it left them keeps its token and certificate, so that running samplers outlast a restart.
// Calls throw std::invalid_argument for what only a person can mend, or else std::runtime_error.
class Invitation {
 public:
  // Writes nothing yet. Refuses a file that holds anything else, or that a running server wrote.
  Invitation(const std::filesystem::path& file, const std::filesystem::path& data_dir,
             const Address& listening);

  [[nodiscard]] const std::filesystem::path& file() const { return file_; }
  [[nodiscard]] Access access() const { return {token_, tls_}; }
  // Where samplers from before a restart look for the server.
  [[nodiscard]] std::optional<int> former_port() const { return former_port_; }

  // Writes the file, whole or not at all, and returns the address in it.
  std::string publish(int port, const std::string& page);

 private:
  std::optional<wire::ConnectionFile> claim_file();
  bool take_up(const wire::ConnectionFile& former);

  std::filesystem::path file_;
  std::filesystem::path key_file_;
  std::string host_;
  std::string token_;
  Tls tls_;
  std::optional<int> former_port_;
  platform::Descriptor lock_;  // Of the file, while this server runs.
};

}  // namespace ksdmon::server
