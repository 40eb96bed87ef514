// Small helpers for messages. Safe to call from any thread.
#pragma once

#include <cstdint>
#include <string>

#include "text/text.h"

namespace ksdmon::server {

// Such as "512 bytes" or "1.5 GiB".
std::string size_text(std::uint64_t bytes);

}  // namespace ksdmon::server
