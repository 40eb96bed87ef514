// What POSIX has no call for. A system that cannot tell gives an empty answer.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

namespace ksdmon::platform {

// Of this process, in bytes.
std::optional<std::uint64_t> resident_memory();
// What a container or a batch system allows this process, in bytes.
std::optional<std::uint64_t> container_memory_limit();

// Makes the allocator reuse what is freed, and keep it where return_free_memory() can give it back.
// Call it before any thread starts.
void tune_allocator();
void return_free_memory();

// In steps of niceness, behind the threads that acknowledge draws and serve /metrics.
enum class Priority : std::uint8_t { sums = 5, readers = 10 };
// Lets other threads go first on busy cores. Only a thread's first call counts.
void lower_thread_priority(Priority priority);

// The file of the running program.
std::filesystem::path own_program();

struct ProcessStatus {
  bool running = false;  // False for one that has ended and awaits its parent.
  // Differs between two processes that had the same id.
  std::uint64_t birth_mark = 0;
  std::optional<std::filesystem::file_time_type> started;
};

// Unset if there is no such process.
std::optional<ProcessStatus> process_status(pid_t id);

// The regular files that it has open, as far as this user may see.
std::vector<std::filesystem::path> open_files(pid_t id);

}  // namespace ksdmon::platform
