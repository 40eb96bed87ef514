#include "core/checkpoint/checkpoint.h"

namespace ksdmon::core {

void Checkpoint::append(std::string_view bytes) {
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
  if (!array.values->empty()) {
    pieces_.emplace_back(array);
    size_ += array.values->size() * sizeof(double);
  }
}

std::vector<std::string_view> Checkpoint::pieces() const {
  std::vector<std::string_view> views;
  for (const auto& piece : pieces_) {
    if (const auto* array = std::get_if<SharedArray>(&piece)) {
      views.emplace_back(reinterpret_cast<const char*>(array->values->data()),
                         array->values->size() * sizeof(double));
    } else {
      views.emplace_back(std::get<std::string>(piece));
    }
  }
  return views;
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
