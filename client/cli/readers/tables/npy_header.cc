#include "client/cli/readers/tables/npy_header.h"

#include <fmt/format.h>

#include <algorithm>

#include "client/cli/readers/input/encoding.h"
#include "client/cli/readers/input/limits.h"
#include "client/cli/readers/input/text.h"
#include "client/cli/readers/tables/numbers.h"
#include "client/cli/readers/tables/table.h"

namespace ksdmon::readers {
namespace {

// Reads a Python literal such as {'descr': '<f8', 'fortran_order': False, 'shape': (3, 2), }.
class NpyHeaderParser {
 public:
  NpyHeaderParser(std::string_view text, std::string_view file) : rest_(text), file_(file) {}

  NpyHeader parse() {
    bool has_order = false;
    expect("{");
    each_until("}", [&] {
      const std::string_view key = string();
      expect(":");
      if (key == "descr") {
        description();
      } else if (key == "fortran_order") {
        header_.fortran_order = accept("True");
        has_order = header_.fortran_order || accept("False");
      } else if (key == "shape") {
        expect("(");
        each_until(")", [&] { header_.shape.push_back(length()); });
      } else {
        damaged();
      }
    });
    if (header_.fields.empty() || !has_order) {
      damaged();
    }
    return header_;
  }

 private:
  [[noreturn]] void damaged() const {
    refuse(file_, "the .npy header is damaged, or describes nested fields, at " +
                      in_quotes(trimmed(rest_)));
  }

  bool accept(std::string_view token) {
    rest_ = trimmed(rest_);
    const bool found = rest_.starts_with(token);
    rest_.remove_prefix(found ? token.size() : 0);
    return found;
  }

  void expect(std::string_view token) {
    if (!accept(token)) {
      damaged();
    }
  }

  template <typename ReadItem>
  void each_until(std::string_view closing, ReadItem read_item) {
    while (!accept(closing)) {
      read_item();
      if (!accept(",")) {
        expect(closing);
        return;
      }
    }
  }

  std::string_view string() {
    const char quote = accept("\"") ? '"' : '\'';
    if (quote == '\'') {
      expect("'");
    }
    const std::size_t end = rest_.find(quote);
    if (end == std::string_view::npos) {
      damaged();
    }
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  std::uint64_t length() {
    const std::size_t end = std::min(rest_.find_first_not_of("0123456789"), rest_.size());
    const auto value = parse_integer(rest_.substr(0, end));
    if (!value) {
      damaged();
    }
    rest_.remove_prefix(end);
    accept("L");  // Python 2 wrote it.
    return static_cast<std::uint64_t>(*value);
  }

  void description() {
    if (!header_.fields.empty()) {
      damaged();
    }
    header_.structured = accept("[");
    if (!header_.structured) {
      add_field("", string());
      return;
    }
    each_until("]", [&] {
      expect("(");
      const std::string_view name = string();
      expect(",");
      add_field(name, string());
      expect(")");
    });
  }

  void add_field(std::string_view name, std::string_view type) {
    constexpr std::string_view readable = " f4 f8 i1 i2 i4 i8 u1 u2 u4 u8 b1 ";
    if (type.size() != 3 || std::string_view("<>|").find(type[0]) == std::string_view::npos ||
        readable.find(fmt::format(" {} ", type.substr(1))) == std::string_view::npos) {
      refuse(file_, fmt::format("the array holds values of type {}; save it as float64 or float32",
                                in_quotes(type)));
    }
    header_.fields.push_back({.name = decoded(trimmed(name)),
                              .kind = type[1],
                              .size = static_cast<std::size_t>(type[2] - '0'),
                              .offset = header_.item_size,
                              .big_endian = type[0] == '>'});
    header_.item_size += header_.fields.back().size;
  }

  std::string_view rest_;
  std::string_view file_;
  NpyHeader header_;
};

std::string_view take_header_bytes(ByteSource& bytes, std::size_t size) {
  const std::string_view taken = bytes.take(size);
  if (taken.size() < size) {
    refuse(bytes.name(), "the .npy header is cut short");
  }
  return taken;
}

}  // namespace

NpyHeader read_npy_header(ByteSource& bytes) {
  const auto version =
      static_cast<unsigned char>(take_header_bytes(bytes, npy_magic.size() + 2)[npy_magic.size()]);
  if (version < 1 || version > 3) {
    refuse(bytes.name(), fmt::format("version {} of the .npy format is unknown", version));
  }
  std::size_t size = 0;
  unsigned shift = 0;
  for (const char byte : take_header_bytes(bytes, version == 1 ? 2 : 4)) {
    size |= std::size_t{static_cast<unsigned char>(byte)} << shift;
    shift += 8;
  }
  if (size > most_row_mebibytes << 20U) {
    refuse(bytes.name(),
           fmt::format("the .npy header is longer than the limit of {} MiB", most_row_mebibytes));
  }
  return NpyHeaderParser(take_header_bytes(bytes, size), bytes.name()).parse();
}

}  // namespace ksdmon::readers
