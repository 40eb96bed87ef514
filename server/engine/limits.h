// What a server admits, and the checks that need no state. Safe to call from any thread.
#pragma once

#include <ksdmon/draws.h>
#include <ksdmon/settings.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace ksdmon::server {

struct Limits {
  std::uint64_t dimension = 100'000;
  std::uint64_t chains = 4096;
  std::uint64_t runs = 10'000;
  std::uint64_t streams = 20'000;
  std::uint64_t name_length = 256;  // In bytes, of a run or a parameter.
  std::uint64_t message_size = std::uint64_t{16} << 20;
  std::uint64_t memory = std::uint64_t{4} << 30;
  std::uint64_t disk = std::uint64_t{1} << 40;
};

// By the name of the flag that sets each, such as "max-chains".
std::map<std::string, std::uint64_t> limits_by_flag(const Limits& limits);

// These throw a Refusal, or core::InvalidInput, that names the cause.
void check_new_run(const RunSpec& spec, const Limits& limits);
void check_message_size(std::uint64_t bytes, const Limits& limits);

}  // namespace ksdmon::server
