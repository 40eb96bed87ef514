#include "client/cli/follow/sampler_process.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <ctime>
#include <fstream>
#include <iterator>
#include <sstream>
#include <stdexcept>

namespace ksdmon::follow {
namespace {

struct ProcessStatus {
  bool running = false;
  std::string start_ticks;  // Since boot. Empty if there is no such process.
};

ProcessStatus status_of(pid_t id) {
  std::string line;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", id)), line, '\0');
  // See proc(5). The fields from the third on follow the program's name, which may hold anything.
  std::istringstream rest(line.substr(line.rfind(')') + 1));
  const std::vector<std::string> fields(std::istream_iterator<std::string>(rest), {});
  constexpr std::size_t start_time = 22 - 3;
  if (fields.size() <= start_time) {
    return {};
  }
  return {fields[0] != "Z" && fields[0] != "X", fields[start_time]};
}

}  // namespace

SamplerProcess::SamplerProcess(pid_t id) : id_(id), start_ticks_(status_of(id).start_ticks) {
  if (start_ticks_.empty()) {
    throw std::runtime_error(
        fmt::format("--pid {}: there is no such process; if the sampler has finished, send without "
                    "--follow; if it failed, see its own output",
                    id));
  }
}

std::filesystem::file_time_type SamplerProcess::started() const {
  timespec uptime{};
  clock_gettime(CLOCK_BOOTTIME, &uptime);
  const std::chrono::duration<double> age(
      static_cast<double>(uptime.tv_sec) + 1e-9 * static_cast<double>(uptime.tv_nsec) -
      std::stod(start_ticks_) / static_cast<double>(sysconf(_SC_CLK_TCK)));
  return std::filesystem::file_time_type::clock::now() -
         std::chrono::duration_cast<std::chrono::milliseconds>(age);
}

bool SamplerProcess::running() const {
  const ProcessStatus status = status_of(id_);
  return status.running && status.start_ticks == start_ticks_;
}

std::vector<std::filesystem::path> SamplerProcess::open_files() const {
  std::vector<std::filesystem::path> files;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(fmt::format("/proc/{}/fd", id_), error);
       !error && entry != std::filesystem::directory_iterator(); entry.increment(error)) {
    std::error_code closed;
    if (entry->is_regular_file(closed)) {
      files.push_back(std::filesystem::read_symlink(entry->path(), closed));
    }
  }
  return files;
}

// Not SIGINT: a script's background jobs ignore it.
void SamplerProcess::terminate() const { send(SIGTERM); }

void SamplerProcess::send(int signal) const {
  if (running() && kill(id_, signal) != 0 && errno != ESRCH) {
    throw std::runtime_error(fmt::format("--pid {}: cannot signal that process: {}", id_,
                                         std::generic_category().message(errno)));
  }
}

}  // namespace ksdmon::follow
