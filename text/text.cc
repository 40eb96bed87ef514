#include "text/text.h"

#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <array>
#include <cstdio>

namespace ksdmon {
namespace {

struct Character {
  unsigned code = 0;
  std::string_view bytes;
};

// Takes the first character off `text`, or one byte if that starts none.
Character take_character(std::string_view& text) {
  rapidjson::MemoryStream stream(text.data(), text.size());
  unsigned code = 0;
  if (!rapidjson::UTF8<>::Decode(stream, &code)) {
    text.remove_prefix(1);
    return {0xFFFD, "\uFFFD"};
  }
  const Character character{code, text.substr(0, stream.Tell())};
  text.remove_prefix(stream.Tell());
  return character;
}

bool is_control(unsigned code) { return code < 0x20 || (code >= 0x7F && code <= 0x9F); }

bool changes_layout(unsigned code) {
  return (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::string as_utf8(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    result += take_character(text).bytes;
  }
  return result;
}

std::string printable(std::string_view text, std::size_t most_bytes) {
  std::string result;
  std::array<char, 16> spelled{};
  while (!text.empty()) {
    auto [code, bytes] = take_character(text);
    if (is_control(code) || changes_layout(code)) {
      std::snprintf(spelled.data(), spelled.size(), "\\u%04X", code);
      bytes = spelled.data();
    }
    if (result.size() + bytes.size() > most_bytes) {
      return result + "...";
    }
    result += bytes;
  }
  return result;
}

bool has_control_character(std::string_view text) {
  while (!text.empty()) {
    if (is_control(take_character(text).code)) {
      return true;
    }
  }
  return false;
}

}  // namespace ksdmon
