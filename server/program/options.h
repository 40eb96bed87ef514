#pragma once

#include <string>
#include <variant>

#include "server/access/access.h"
#include "server/engine/engine.h"

namespace ksdmon::server {

struct Options {
  std::string listen = "127.0.0.1:50051";
  std::string http = "127.0.0.1:9464";
  std::string data_dir = "./ksdmon-data";
  std::string connection;  // Empty if no connection file is wanted.
  bool temporary = false;
  bool no_fsync = false;
  bool exit_with_stdin = false;
  bool allow_unauthenticated = false;
  EngineOptions engine;
  AccessFiles access;
  AllowedAccounts accounts;
};

// The options; or, having printed help or an error, the exit status.
std::variant<Options, int> parse_options(int argc, char** argv);

}  // namespace ksdmon::server
