#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <vector>

#include "platform/system.h"

namespace ksdmon::follow {

// A process on this machine, told apart from a later one with the same id. A plain value.
class SamplerProcess {
 public:
  // Throws std::runtime_error if there is no such process.
  explicit SamplerProcess(pid_t id);

  [[nodiscard]] pid_t id() const { return id_; }
  // Unset where the system does not tell.
  [[nodiscard]] std::optional<std::filesystem::file_time_type> started() const {
    return found_.started;
  }

  // False also for one that has ended and awaits its parent.
  [[nodiscard]] bool running() const;

  // Those that this user may see.
  [[nodiscard]] std::vector<std::filesystem::path> open_files() const {
    return platform::open_files(id_);
  }

  // These throw std::runtime_error if this user may not signal it.
  void check_may_signal() const { send(0); }
  void terminate() const;

 private:
  void send(int signal) const;

  pid_t id_;
  platform::ProcessStatus found_;
};

}  // namespace ksdmon::follow
