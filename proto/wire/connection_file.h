// The file that `ksdmon-server --connection` writes and clients read: one JSON object of strings.
#pragma once

#include <optional>
#include <string>

namespace ksdmon::wire {

inline constexpr const char* connection_variable = "KSDMON_CONNECTION";

struct ConnectionFile {
  std::string server;  // HOST:PORT, as other machines reach it.
  std::string token;
  std::string certificate;  // The server's own, in PEM.
  std::string page;         // The live page's URL, as the server's machine reaches it.
};

std::string connection_text(const ConnectionFile& file);

// Unset if the text is of no such file. Keys that it does not know are ignored.
std::optional<ConnectionFile> parse_connection(const std::string& text);

}  // namespace ksdmon::wire
