#include "client/cli/readers/input/line_reader.h"

#include <algorithm>
#include <array>
#include <utility>

#include "client/cli/readers/input/text.h"

namespace ksdmon::readers {
namespace {

// Room for a full diffusion matrix in 3,000 dimensions.
constexpr std::size_t longest_line = std::size_t{256} << 20U;

// Consumes the byte-order mark. Null for UTF-8 and other supersets of ASCII.
const char* wide_encoding(ByteSource& bytes) {
  using namespace std::string_view_literals;
  constexpr auto marks = std::to_array<std::pair<std::string_view, const char*>>({
      {"\xEF\xBB\xBF"sv, nullptr},
      {"\xFF\xFE\0\0"sv, "UTF-32LE"},
      {"\0\0\xFE\xFF"sv, "UTF-32BE"},
      {"\xFF\xFE"sv, "UTF-16LE"},
      {"\xFE\xFF"sv, "UTF-16BE"},
  });
  for (const auto& [mark, encoding] : marks) {
    if (bytes.peek(mark.size()) == mark) {
      bytes.take(mark.size());
      return encoding;
    }
  }
  // Without a mark, UTF-16 shows in the zero byte of each ASCII character.
  const std::string_view start = bytes.peek(512);
  std::array<std::size_t, 2> zeros{};
  for (std::size_t at = 0; at < start.size(); ++at) {
    zeros.at(at % 2) += start[at] == '\0' ? 1 : 0;
  }
  if (std::max(zeros[0], zeros[1]) > start.size() / 4 + 4 * std::min(zeros[0], zeros[1])) {
    return zeros[1] > zeros[0] ? "UTF-16LE" : "UTF-16BE";
  }
  return nullptr;
}

}  // namespace

LineReader::LineReader(std::unique_ptr<ByteSource> bytes) : bytes_(std::move(bytes)) {
  if (const char* encoding = wide_encoding(*bytes_)) {
    transcoder_ = std::make_unique<Transcoder>(encoding, "UTF-8");
  }
}

bool LineReader::refill() {
  unread_ = bytes_->take_some();
  const bool more = !unread_.empty();
  if (transcoder_) {
    decoded_.clear();
    if (!transcoder_->convert(unread_, decoded_) ||
        (!more && !bytes_->growing() && transcoder_->inside_character())) {
      const auto whole_lines = static_cast<std::uint64_t>(std::ranges::count(decoded_, '\n'));
      refuse(place_in(bytes_->name(), lines_ + whole_lines + 1),
             "the file starts as UTF-16 or UTF-32 text, but has an invalid character here");
    }
    unread_ = decoded_;
  }
  has_carriage_returns_ = unread_.find('\r') != std::string_view::npos;
  return more;
}

bool LineReader::next(Line& line) {
  bool ended = false;
  while (!ended && (!unread_.empty() || refill())) {
    if (unread_.empty()) {
      continue;
    }
    if (std::exchange(after_carriage_return_, false) && unread_.front() == '\n') {
      unread_.remove_prefix(1);
      continue;
    }
    std::string_view text = unread_.substr(0, unread_.find('\n'));
    if (has_carriage_returns_) {
      text = text.substr(0, text.find('\r'));
    }
    if (text.find('\0') != std::string_view::npos) {
      refuse(place_in(bytes_->name(), lines_ + 1),
             "a NUL byte: the file is damaged, or is neither text nor .npy");
    }
    if (partial_.size() + text.size() > longest_line) {
      refuse(place_in(bytes_->name(), lines_ + 1), "the line is longer than 256 MiB");
    }
    partial_ += text;
    ended = text.size() < unread_.size();
    after_carriage_return_ = ended && unread_[text.size()] == '\r';
    unread_.remove_prefix(text.size() + (ended ? 1 : 0));
  }
  if (!ended && (partial_.empty() || bytes_->growing())) {
    return false;
  }
  line.text.swap(partial_);
  partial_.clear();
  line.number = ++lines_;
  line.ended = ended;
  return true;
}

}  // namespace ksdmon::readers
