#include "client/cli/readers/input/line_reader.h"

#include <cstddef>
#include <utility>

#include "client/cli/readers/input/encoding.h"
#include "client/cli/readers/input/text.h"

namespace ksdmon::readers {
namespace {

// Room for a full diffusion matrix in 3,000 dimensions.
constexpr std::size_t longest_line = std::size_t{256} << 20U;

}  // namespace

LineReader::LineReader(std::unique_ptr<ByteSource> bytes) : bytes_(open_text(std::move(bytes))) {}

bool LineReader::refill() {
  unread_ = bytes_->take_some();
  has_carriage_returns_ = unread_.find('\r') != std::string_view::npos;
  return !unread_.empty();
}

bool LineReader::next(Line& line) {
  bool ended = false;
  while (!ended && (!unread_.empty() || refill())) {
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
             "a NUL byte: the file is damaged, is neither text nor .npy, or is UTF-16 without a "
             "byte-order mark");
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
