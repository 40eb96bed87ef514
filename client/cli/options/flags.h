// Flags that several commands share. The variables must outlive the parsing.
#pragma once

#include <ksdmon/client.h>

#include <CLI/CLI.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace ksdmon::cli {

// CLI11's own conversions round twice, read "010" as octal and turn -1 into a huge count.
CLI::Option* add_real_flag(CLI::App& command, const std::string& name,
                           const std::function<void(double)>& store, const std::string& help);
CLI::Option* add_positive_flag(CLI::App& command, const std::string& name,
                               const std::function<void(double)>& store, const std::string& help);
// Takes 1e6 as well as 1000000.
CLI::Option* add_count_flag(CLI::App& command, const std::string& name,
                            const std::function<void(std::uint64_t)>& store,
                            const std::string& help);

void add_threads_flag(CLI::App& command, std::size_t& threads);
void add_json_flag(CLI::App& command, bool& json);

// --server, and how to be let in.
void add_server_flags(CLI::App& command, ClientOptions& options);

// The same, for commands that cover several shards.
struct ServerList {
  std::vector<std::string> addresses;
  ClientOptions access;

  // At least one.
  [[nodiscard]] std::vector<Client> clients() const;
};
void add_server_flags(CLI::App& command, ServerList& servers);

// NAME, --json and the server, for commands about one run.
struct RunFlags {
  std::string name;
  bool json = false;
  ClientOptions server;
};
void add_run_flags(CLI::App& command, RunFlags& flags);

}  // namespace ksdmon::cli
