// Standard output and standard error, which may or may not be a terminal.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "client/cli/output/text.h"

namespace ksdmon::cli {

// The numbers are those of the terminal's colour codes.
enum class Ink : std::uint8_t { bold = 1, faint = 2, red = 31, green = 32, yellow = 33, cyan = 36 };

// What a stream can show now. A plain value; the default suits a pipe.
struct Display {
  bool is_terminal = false;  // And one that can move its cursor.
  bool colour = false;
  bool unicode = false;
  std::size_t width = 1000;  // Piped text is not wrapped, so that grep finds a whole sentence.
  std::size_t height = 24;

  static Display of(std::FILE* stream);

  [[nodiscard]] std::string paint(Ink ink, const std::string& text) const;
  [[nodiscard]] std::string bar(double share, std::size_t length, Ink ink = Ink::cyan) const;
};

// These write to standard output.
void print_lines(const Lines& lines);
void print_json(const nlohmann::json& json);

// These write to standard error, and make their text printable.
void print_note(std::string_view message);
void print_error(std::string_view message);

// Some lines at the foot of a terminal that are drawn over and over, and erased in the end. Nothing
// else may write to the terminal meanwhile. Does nothing on a pipe. Not thread-safe.
class LiveLines {
 public:
  explicit LiveLines(std::FILE* stream) : stream_(stream) {}
  ~LiveLines() { show({}); }
  LiveLines(const LiveLines&) = delete;
  LiveLines& operator=(const LiveLines&) = delete;

  // What does not fit the window is cut off.
  void show(const Lines& lines);

 private:
  std::FILE* stream_;
  std::size_t shown_ = 0;
};

}  // namespace ksdmon::cli
