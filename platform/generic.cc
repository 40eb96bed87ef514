// system.h and network.h for a system that has only POSIX.
#include <cerrno>
#include <csignal>

#include "platform/network.h"
#include "platform/system.h"

namespace ksdmon::platform {

std::optional<std::uint64_t> resident_memory() { return std::nullopt; }
std::optional<std::uint64_t> container_memory_limit() { return std::nullopt; }
void tune_allocator() {}
void return_free_memory() {}
void lower_thread_priority(Priority /*priority*/) {}
std::optional<uid_t> peer_account(int /*socket*/) { return std::nullopt; }
std::vector<sockaddr_storage> network_addresses() { return {}; }
std::filesystem::path own_program() { return {}; }
std::vector<std::filesystem::path> open_files(pid_t /*id*/) { return {}; }

std::optional<ProcessStatus> process_status(pid_t id) {
  if (id <= 0 || (kill(id, 0) != 0 && errno == ESRCH)) {
    return std::nullopt;
  }
  return ProcessStatus{.running = true};
}

}  // namespace ksdmon::platform
