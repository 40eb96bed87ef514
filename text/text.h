// Text from users, files and peers, made safe to pass on. Safe to call from any thread.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace ksdmon {

// Protobuf refuses strings that are not UTF-8. Each offending byte becomes U+FFFD.
std::string as_utf8(std::string_view text);

// For one line of a terminal, a log or a message: as_utf8(), with control characters, line
// separators and changes of writing direction spelled out as \uXXXX. What goes beyond `most_bytes`
// becomes "...".
std::string printable(std::string_view text, std::size_t most_bytes = std::string::npos);

// U+0000 to U+001F, and U+007F to U+009F.
bool has_control_character(std::string_view text);

}  // namespace ksdmon
