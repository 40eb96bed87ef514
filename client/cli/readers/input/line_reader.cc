#include "client/cli/readers/input/line_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <utility>

#include "client/cli/readers/input/encoding.h"
#include "client/cli/readers/input/limits.h"
#include "client/cli/readers/input/text.h"

namespace ksdmon::readers {
namespace {

// By whichever separator gives the most, since the file's own is not known yet.
bool has_too_many_columns(std::string_view text) {
  if (text.size() < most_columns) {
    return false;
  }
  std::size_t gaps = 0;
  for (std::size_t at = 1; at + 1 < text.size(); ++at) {
    gaps += text[at] == ' ' && text[at - 1] != ' ' ? 1 : 0;
  }
  return gaps >= most_columns || std::ranges::any_of(std::string_view(",;\t"), [&](char separator) {
           return std::cmp_greater_equal(std::ranges::count(text, separator), most_columns);
         });
}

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
    if (partial_.size() + text.size() > most_row_mebibytes << 20U) {
      refuse(place_in(bytes_->name(), lines_ + 1),
             fmt::format("the line is longer than the limit of {} MiB", most_row_mebibytes));
    }
    partial_ += text;
    ended = text.size() < unread_.size();
    after_carriage_return_ = ended && unread_[text.size()] == '\r';
    unread_.remove_prefix(text.size() + (ended ? 1 : 0));
  }
  if (!ended && (partial_.empty() || bytes_->growing())) {
    return false;
  }
  if (has_too_many_columns(partial_)) {
    refuse(place_in(bytes_->name(), lines_ + 1),
           "the line has more than the limit of " + counted(most_columns, "column"));
  }
  line.text.swap(partial_);
  partial_.clear();
  line.number = ++lines_;
  line.ended = ended;
  return true;
}

}  // namespace ksdmon::readers
