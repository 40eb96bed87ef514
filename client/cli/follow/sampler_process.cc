#include "client/cli/follow/sampler_process.h"

#include <fmt/format.h>

#include <cerrno>
#include <csignal>
#include <stdexcept>
#include <system_error>

namespace ksdmon::follow {

SamplerProcess::SamplerProcess(pid_t id) : id_(id) {
  const auto status = platform::process_status(id);
  if (!status) {
    throw std::runtime_error(
        fmt::format("--pid {}: there is no such process; if the sampler has finished, send without "
                    "--follow; if it failed, see its own output",
                    id));
  }
  found_ = *status;
}

bool SamplerProcess::running() const {
  const auto status = platform::process_status(id_);
  return status && status->running && status->birth_mark == found_.birth_mark;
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
