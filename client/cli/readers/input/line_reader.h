#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "client/cli/readers/input/byte_source.h"

namespace ksdmon::readers {

struct Line {
  std::string text;          // Without its line end.
  std::uint64_t number = 0;  // From 1.
  bool ended = true;         // False for a last line that has no line end.
};

// Lines of text that end in LF, CRLF or CR. One thread at a time.
class LineReader {
 public:
  explicit LineReader(std::unique_ptr<ByteSource> bytes);

  // False at the end. A growing file's last line waits for its line end, and a later call goes on.
  bool next(Line& line);

  [[nodiscard]] const ByteSource& source() const { return *bytes_; }

 private:
  bool refill();

  std::unique_ptr<ByteSource> bytes_;
  std::string_view unread_;
  std::string partial_;
  std::uint64_t lines_ = 0;
  bool after_carriage_return_ = false;
  bool has_carriage_returns_ = false;  // In `unread_`.
};

}  // namespace ksdmon::readers
