#pragma once

#include <cstdint>

namespace ksdmon::server {

enum class Right : std::uint8_t { none, read, write };

}  // namespace ksdmon::server
