#pragma once

#include <iconv.h>

#include <optional>
#include <string>
#include <string_view>

namespace ksdmon::readers {

// Converts text between two of iconv's encodings. One thread at a time may use it.
class Transcoder {
 public:
  Transcoder(const char* from, const char* to);
  ~Transcoder();
  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;

  // Appends to `output` what it can. A character that `piece` cuts in two waits for the next
  // piece. False at an invalid character.
  bool convert(std::string_view piece, std::string& output);

  [[nodiscard]] bool inside_character() const { return !pending_.empty(); }

  // Nothing if the text is not valid.
  std::optional<std::string> whole(std::string_view text);

 private:
  iconv_t handle_;
  std::string pending_;
};

}  // namespace ksdmon::readers
