#include "server/engine/text.h"

#include <array>
#include <cstdio>

namespace ksdmon::server {

std::string printable(std::string_view text, std::size_t most_bytes) {
  std::string result;
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    const bool continues_character = (byte & 0xC0U) == 0x80U;
    if (result.size() >= most_bytes + (continues_character ? 3 : 0)) {
      return result + "...";
    }
    if (continues_character && byte < 0xA0 && result.ends_with('\xC2')) {
      result.back() = ' ';  // U+0080 to U+009F, which some terminals obey.
    } else {
      result += byte < 0x20 || byte == 0x7F ? ' ' : character;
    }
  }
  return result;
}

std::string size_text(std::uint64_t bytes) {
  if (bytes < 1024) {
    return std::to_string(bytes) + " bytes";
  }
  constexpr std::array units = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double value = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; value >= 1024; ++unit) {
    value /= 1024;
  }
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.4g %s", value, units.at(unit));
  return text.data();
}

}  // namespace ksdmon::server
