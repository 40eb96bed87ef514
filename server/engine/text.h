// Small helpers for messages. Safe to call from any thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace ksdmon::server {

// UTF-8 text with a space for each control character, cut to about `most_bytes` and marked if cut.
std::string printable(std::string_view text, std::size_t most_bytes);

// Such as "512 bytes" or "1.5 GiB".
std::string size_text(std::uint64_t bytes);

}  // namespace ksdmon::server
