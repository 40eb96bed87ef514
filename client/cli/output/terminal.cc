#include "client/cli/output/terminal.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "core/json/json.h"
#include "text/text.h"

namespace ksdmon::cli {
namespace {

std::string_view environment_text(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool locale_is_utf8() {
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    if (const std::string_view locale = environment_text(name); !locale.empty()) {
      return locale.ends_with("UTF-8") || locale.ends_with("utf8");
    }
  }
  return false;
}

// A failure to write to standard output is reported once, when the command ends.
void write_now(std::FILE* stream, const std::string& text) {
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

void print_message(Ink ink, const char* label, std::string_view message) {
  write_now(stderr, fmt::format("ksdmon: {} {}\n", Display::of(stderr).paint(ink, label),
                                printable(message)));
}

}  // namespace

Display Display::of(std::FILE* stream) {
  if (isatty(fileno(stream)) == 0 || environment_text("TERM") == "dumb") {
    return {};
  }
  winsize window{};
  const bool sized =
      ioctl(fileno(stream), TIOCGWINSZ, &window) == 0 && window.ws_col > 0 && window.ws_row > 0;
  return {.is_terminal = true,
          .colour = environment_text("NO_COLOR").empty(),
          .unicode = locale_is_utf8(),
          .width = sized ? window.ws_col : 80U,
          .height = sized ? window.ws_row : 24U};
}

std::string Display::paint(Ink ink, const std::string& text) const {
  return colour ? fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(ink), text) : text;
}

std::string Display::bar(double share, std::size_t length, Ink ink) const {
  const auto filled = static_cast<std::size_t>((share > 0 ? std::min(share, 1.0) : 0) *
                                               static_cast<double>(length));
  if (!unicode) {
    return fmt::format("[{:#<{}}{:-<{}}]", "", filled, "", length - filled);
  }
  return paint(ink, fmt::format("{:█<{}}", "", filled)) +
         paint(Ink::faint, fmt::format("{:░<{}}", "", length - filled));
}

void print_lines(const Lines& lines) {
  std::string text;
  for (const std::string& line : lines) {
    text += line + '\n';
  }
  write_now(stdout, text);
}

void print_json(const nlohmann::json& json) {
  print_lines({json_text(json, Display::of(stdout).is_terminal ? 2 : -1)});
}

void print_note(std::string_view message) { print_message(Ink::cyan, "note:", message); }

void print_error(std::string_view message) { print_message(Ink::red, "error:", message); }

void LiveLines::show(const Lines& lines) {
  const Display display = Display::of(stream_);
  if (!display.is_terminal || (shown_ == 0 && lines.empty())) {
    return;
  }
  // Wrapping is off while drawing, so each line takes one row and the way back up is known.
  std::string text = shown_ > 1 ? fmt::format("\r\x1b[{}A\x1b[?7l", shown_ - 1) : "\r\x1b[?7l";
  shown_ = std::min(lines.size(), display.height);
  for (std::size_t row = 0; row < shown_; ++row) {
    text += (row == 0 ? "\x1b[K" : "\n\x1b[K") + lines[row];
  }
  write_now(stream_, text + "\x1b[J\x1b[?7h");
}

}  // namespace ksdmon::cli
