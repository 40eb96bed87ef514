#include "server/program/process.h"

#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <thread>

namespace ksdmon::server {
namespace {

sigset_t exit_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  return signals;
}

// The least of the limits of this process's control group and of the groups above it.
std::uint64_t control_group_memory(std::uint64_t least) {
  const auto lower_to = [&](const std::filesystem::path& file) {
    std::uint64_t limit = 0;
    if (std::ifstream(file) >> limit) {  // No limit reads "max".
      least = std::min(least, limit);
    }
  };
  lower_to("/sys/fs/cgroup/memory/memory.limit_in_bytes");
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with("0::/")) {
      std::filesystem::path group = "/sys/fs/cgroup";
      lower_to(group / "memory.max");
      for (const auto& part : std::filesystem::path(line.substr(4))) {
        lower_to((group /= part) / "memory.max");
      }
    }
  }
  return least;
}

}  // namespace

void prepare_process() {
  // Or the store could be opened as standard error, and be written over by the log.
  for (int descriptor = 0; descriptor <= STDERR_FILENO; ++descriptor) {
    if (fcntl(descriptor, F_GETFD) < 0) {
      open("/dev/null", O_RDWR);
    }
  }
  const sigset_t signals = exit_signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  // A closed pipe and a file-size limit are failed writes, not reasons to die.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  // Every chain may bring its own connection.
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
#ifdef __GLIBC__
  // With an arena for each thread, memory that runs have freed is seldom returned.
  mallopt(M_ARENA_MAX, std::max(1, static_cast<int>(std::thread::hardware_concurrency() / 4)));
  // Large buffers get mappings of their own, or they leave holes in the heap.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 8 << 20);
#endif
}

std::string wait_for_exit_request(bool watch_stdin) {
  const sigset_t signals = exit_signals();
  const int signal_source = signalfd(-1, &signals, SFD_CLOEXEC);
  if (signal_source < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot wait for signals");
  }
  std::array<pollfd, 2> sources = {
      {{signal_source, POLLIN, 0}, {watch_stdin ? STDIN_FILENO : -1, POLLIN, 0}}};
  while (true) {
    if (poll(sources.data(), sources.size(), -1) < 0) {
      continue;
    }
    signalfd_siginfo signal{};
    if (sources[0].revents != 0 && read(signal_source, &signal, sizeof signal) > 0) {
      return signal.ssi_signo == SIGTERM ? "SIGTERM" : "SIGINT";
    }
    std::array<char, 4096> ignored{};
    if (sources[1].revents != 0 && read(STDIN_FILENO, ignored.data(), ignored.size()) <= 0) {
      return "end of standard input";
    }
  }
}

std::uint64_t usable_memory() {
  std::uint64_t bytes = control_group_memory(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0) {
      bytes = std::min<std::uint64_t>(bytes, limit.rlim_cur);
    }
  }
  return bytes;
}

}  // namespace ksdmon::server
