#include "client/cli/demo/private_server.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <memory>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <system_error>
#include <vector>

#include "platform/system.h"

extern char** environ;  // POSIX declares it in no header.

namespace ksdmon::cli {
namespace {

std::string server_program() {
  constexpr const char* name = "ksdmon-server";
  const auto beside = platform::own_program().parent_path() / name;
  return beside.is_absolute() && access(beside.c_str(), X_OK) == 0 ? beside.string() : name;
}

// In a process group of its own, so that Ctrl-C leaves it to us to end it, after the samplers.
// Returns an errno value.
int spawn_server(pid_t& process, int channel, int log) {
  std::vector<std::string> words = {server_program(), "--exit-with-stdin", "--temporary",
                                    "--listen",       "127.0.0.1:0",       "--http",
                                    "127.0.0.1:0"};
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, channel, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, channel, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, log, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int fault =
      posix_spawnp(&process, arguments[0], &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return fault;
}

std::string last_line_of(std::FILE* file) {
  std::string text;
  if (std::fseek(file, 0, SEEK_SET) != 0) {
    return text;
  }
  for (int c = 0; (c = std::fgetc(file)) != EOF;) {
    text += static_cast<char>(c);
  }
  text.erase(text.find_last_not_of('\n') + 1);
  return text.substr(text.rfind('\n') + 1);
}

}  // namespace

PrivateServer::PrivateServer() {
  try {
    start();
  } catch (...) {
    end();
    throw;
  }
}

void PrivateServer::start() {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> log(std::tmpfile(), std::fclose);
  std::array<int, 2> ends{};
  if (!log || socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start ksdmon-server");
  }
  channel_ = platform::Descriptor(ends[0]);
  const int fault = spawn_server(process_, platform::Descriptor(ends[1]).get(), fileno(log.get()));
  if (fault != 0) {
    process_ = 0;
    throw std::system_error(fault, std::generic_category(),
                            "cannot start ksdmon-server, which should be beside ksdmon or on PATH");
  }

  std::string ready;
  for (char c = 0; read(channel_.get(), &c, 1) == 1 && c != '\n';) {
    ready += c;
  }
  const auto ports = nlohmann::json::parse(ready, nullptr, false);
  if (!ports.contains("grpc")) {
    throw std::runtime_error("ksdmon-server did not start: " + last_line_of(log.get()));
  }
  address_ = ports.at("grpc").get<std::string>();
}

void PrivateServer::end() noexcept {
  channel_ = {};
  if (process_ > 0) {
    kill(process_, SIGTERM);
    waitpid(process_, nullptr, 0);
  }
}

}  // namespace ksdmon::cli
