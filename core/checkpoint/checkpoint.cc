#include "core/checkpoint/checkpoint.h"

#include <utility>

namespace ksdmon::core {

namespace {

std::string_view bytes_of_loan(const SharedArray::Loan& loan) {
  return {reinterpret_cast<const char*>(loan->data()), loan->size() * sizeof(double)};
}

}  // namespace

void Checkpoint::append(std::string_view bytes) {
  if (bytes.empty()) {
    return;
  }
  // A long string would take three times its room while it grows.
  constexpr std::size_t longest_joined = 64 << 10;
  std::string* last = pieces_.empty() ? nullptr : std::get_if<std::string>(&pieces_.back());
  if (last != nullptr && last->size() + bytes.size() <= longest_joined) {
    last->append(bytes);
  } else {
    pieces_.emplace_back(std::string(bytes));
  }
  size_ += bytes.size();
}

void Checkpoint::append(const SharedArray& array) {
  if (!array.values().empty()) {
    pieces_.emplace_back(array.lend());
    size_ += array.values().size() * sizeof(double);
  }
}

std::vector<std::string_view> Checkpoint::pieces() const {
  std::vector<std::string_view> views;
  for (const auto& piece : pieces_) {
    if (const auto* loan = std::get_if<SharedArray::Loan>(&piece)) {
      views.push_back(bytes_of_loan(*loan));
    } else {
      views.emplace_back(std::get<std::string>(piece));
    }
  }
  return views;
}

std::string Checkpoint::pop_front() {
  if (pieces_.empty()) {
    return {};
  }
  const auto* loan = std::get_if<SharedArray::Loan>(&pieces_.front());
  std::string bytes = loan != nullptr ? std::string(bytes_of_loan(*loan))
                                      : std::get<std::string>(std::move(pieces_.front()));
  pieces_.pop_front();
  size_ -= bytes.size();
  return bytes;
}

std::string Checkpoint::joined() const {
  std::string bytes;
  bytes.reserve(size_);
  for (const std::string_view piece : pieces()) {
    bytes.append(piece);
  }
  return bytes;
}

}  // namespace ksdmon::core
