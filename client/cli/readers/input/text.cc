#include "client/cli/readers/input/text.h"

#include <fmt/core.h>

#include <algorithm>

#include "client/cli/readers/input/transcoder.h"
#include "client/cli/readers/read_run.h"

namespace ksdmon::readers {
namespace {

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view no_break_space = "\u00A0";
  while (!text.empty()) {
    if (text.front() == ' ' || text.front() == '\t') {
      text.remove_prefix(1);
    } else if (text.back() == ' ' || text.back() == '\t') {
      text.remove_suffix(1);
    } else if (text.front() == no_break_space.front() && text.starts_with(no_break_space)) {
      text.remove_prefix(no_break_space.size());
    } else if (text.back() == no_break_space.back() && text.ends_with(no_break_space)) {
      text.remove_suffix(no_break_space.size());
    } else {
      break;
    }
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') {
      letter = static_cast<char>(letter - 'A' + 'a');
    }
  }
  return result;
}

std::string as_utf8(std::string_view text) {
  if (std::ranges::all_of(text, [](char byte) { return (byte & 0x80) == 0; })) {
    return std::string(text);
  }
  // Converting to UTF-16 also refuses code points beyond Unicode's last.
  if (Transcoder("UTF-8", "UTF-16LE").whole(text)) {
    return std::string(text);
  }
  if (auto converted = Transcoder("WINDOWS-1252", "UTF-8").whole(text)) {
    return *converted;
  }
  return Transcoder("ISO-8859-1", "UTF-8").whole(text).value_or("");
}

std::string printable(std::string_view text) {
  const std::string valid = as_utf8(text);
  std::string result;
  for (std::size_t at = 0; at < valid.size(); ++at) {
    const auto byte = static_cast<unsigned char>(valid[at]);
    if (byte < 0x20 || byte == 0x7F) {
      result += fmt::format("\\x{:02x}", byte);
    } else if (byte == 0xC2 && static_cast<unsigned char>(valid[at + 1]) < 0xA0) {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(valid[++at]));
    } else {
      result += valid[at];
    }
  }
  return result;
}

std::string in_quotes(std::string_view text) {
  std::size_t length = 60;
  if (text.size() <= length) {
    return '"' + printable(text) + '"';
  }
  while (length > 56 && is_continuation(text[length])) {
    --length;
  }
  return '"' + printable(text.substr(0, length)) + "...\"";
}

std::string listed(const std::vector<std::string>& texts) {
  const std::size_t shown = std::min<std::size_t>(texts.size(), 6);
  std::string result;
  for (std::size_t index = 0; index < shown; ++index) {
    result += (index == 0 ? "" : ", ") + in_quotes(texts[index]);
  }
  if (shown < texts.size()) {
    result += fmt::format(" and {} more", texts.size() - shown);
  }
  return result;
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string place_in(std::string_view file, std::uint64_t line, bool binary) {
  return fmt::format("{}, {} {}", file, binary ? "row" : "line", line);
}

void refuse(std::string_view place, std::string_view cause) {
  throw ReadError(fmt::format("{}: {}", place, cause));
}

}  // namespace ksdmon::readers
