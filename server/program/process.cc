#include "server/program/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <thread>

#include "platform/descriptor.h"
#include "platform/system.h"

namespace ksdmon::server {
namespace {

sigset_t exit_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  return signals;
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

  umask(S_IRWXG | S_IRWXO);  // The store is private even in a folder that others may enter.

  // Every chain may bring its own connection.
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  platform::tune_allocator();
}

std::string wait_for_exit_request(bool watch_stdin) {
  static std::atomic<bool> input_ended = false;
  if (watch_stdin) {
    // Left to run: nothing portable interrupts a read.
    std::thread([] {
      std::array<char, 4096> ignored{};
      pollfd input{STDIN_FILENO, POLLIN, 0};  // It may have been left non-blocking.
      while (platform::retry_interrupted([&] { return poll(&input, 1, -1); }) > 0 &&
             read(STDIN_FILENO, ignored.data(), ignored.size()) > 0) {
      }
      input_ended = true;
      kill(getpid(), SIGTERM);
    }).detach();
  }
  const sigset_t signals = exit_signals();
  int signal = 0;
  sigwait(&signals, &signal);
  if (input_ended) {
    return "end of standard input";
  }
  return signal == SIGTERM ? "SIGTERM" : "SIGINT";
}

std::uint64_t usable_memory() {
  std::uint64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  bytes = std::min(bytes, platform::container_memory_limit().value_or(bytes));
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0) {
      bytes = std::min<std::uint64_t>(bytes, limit.rlim_cur);
    }
  }
  return bytes;
}

}  // namespace ksdmon::server
