#include "client/cli/readers/input/transcoder.h"

#include <cerrno>
#include <cstdint>

#include "client/cli/readers/read_run.h"

namespace ksdmon::readers {

Transcoder::Transcoder(const char* from, const char* to) : handle_(iconv_open(to, from)) {
  if (reinterpret_cast<std::intptr_t>(handle_) == -1) {
    throw ReadError(std::string("this system cannot convert text from ") + from + " to " + to);
  }
}

Transcoder::~Transcoder() { iconv_close(handle_); }

bool Transcoder::convert(std::string_view piece, std::string& output) {
  pending_ += piece;
  char* from = pending_.data();
  std::size_t unread = pending_.size();
  std::size_t room = 3 * unread;  // The worst case: one byte of Windows-1252 to three of UTF-8.
  output.resize(output.size() + room);
  char* to = output.data() + output.size() - room;
  const bool valid =
      iconv(handle_, &from, &unread, &to, &room) != static_cast<std::size_t>(-1) || errno == EINVAL;
  output.resize(output.size() - room);
  pending_.erase(0, pending_.size() - unread);
  return valid;
}

std::optional<std::string> Transcoder::whole(std::string_view text) {
  std::string output;
  if (!convert(text, output) || inside_character()) {
    return std::nullopt;
  }
  return output;
}

}  // namespace ksdmon::readers
