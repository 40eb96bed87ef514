// The server's dealings with the operating system.
#pragma once

#include <cstdint>
#include <string>

namespace ksdmon::server {

// Sets up signals, files and the allocator. Call it before any thread starts.
void prepare_process();

// Waits for SIGTERM or SIGINT, or if asked for the end of standard input, and names what came.
std::string wait_for_exit_request(bool watch_stdin);

// In bytes: the machine's memory, or less if a control group or a resource limit says so.
std::uint64_t usable_memory();

}  // namespace ksdmon::server
