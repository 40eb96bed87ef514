#include "proto/wire/transport.h"

#include <array>
#include <cstddef>
#include <optional>

namespace ksdmon::wire {
namespace {

constexpr std::string_view hex_digits = "0123456789ABCDEF";

bool is_unreserved(char c) {
  return (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-' ||
         c == '.' || c == '_' || c == '~';
}

// Takes the first character off `text`, or one byte if that starts none.
std::optional<char32_t> take_character(std::string_view& text) {
  const std::string_view start = text;
  const auto lead = static_cast<unsigned char>(start.front());
  text.remove_prefix(1);
  if (lead < 0x80) {
    return lead;
  }
  const std::size_t length = lead >= 0xF0 ? 4 : (lead >= 0xE0 ? 3 : 2);
  if (lead < 0xC0 || lead > 0xF4 || start.size() < length) {
    return std::nullopt;
  }
  char32_t code = lead & (0x7FU >> length);
  for (const char c : start.substr(1, length - 1)) {
    const auto byte = static_cast<unsigned char>(c);
    if ((byte & 0xC0U) != 0x80U) {
      return std::nullopt;
    }
    code = (code << 6U) | (byte & 0x3FU);
  }
  constexpr std::array<char32_t, 5> least_code = {0, 0, 0x80, 0x800, 0x10000};
  if (code < least_code.at(length) || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) {
    return std::nullopt;
  }
  text.remove_prefix(length - 1);
  return code;
}

bool is_control(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string mend_text(std::string_view text, bool spell_controls) {
  std::string mended;
  mended.reserve(text.size());
  while (!text.empty()) {
    const std::string_view start = text;
    const std::optional<char32_t> code = take_character(text);
    if (!code) {
      mended += "\xEF\xBF\xBD";
    } else if (spell_controls && is_control(*code)) {
      mended += "\\u";
      for (const unsigned shift : {12U, 8U, 4U, 0U}) {
        mended += hex_digits[(*code >> shift) & 0xFU];
      }
    } else {
      mended += start.substr(0, start.size() - text.size());
    }
  }
  return mended;
}

}  // namespace

std::string percent_encode(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    if (is_unreserved(c)) {
      encoded += c;
    } else {
      const auto byte = static_cast<unsigned char>(c);
      encoded += {'%', hex_digits[byte >> 4U], hex_digits[byte & 0xFU]};
    }
  }
  return encoded;
}

std::string as_utf8(std::string_view text) { return mend_text(text, false); }

std::string printable(std::string_view text) { return mend_text(text, true); }

}  // namespace ksdmon::wire
