// Numbers as R, pandas, numpy, Fortran and spreadsheets in any language write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ksdmon::readers {

struct Number {
  // `comma_or_thousands` is 1,234: one and a bit, or over a thousand.
  enum class Mark : std::uint8_t { none, point, comma, comma_or_thousands };

  double value = 0;
  Mark mark = Mark::none;
};

std::optional<Number> parse_number(std::string_view text);

inline bool is_number(std::string_view text) { return parse_number(text).has_value(); }

// Digits alone, with an optional sign.
std::optional<std::int64_t> parse_integer(std::string_view text);

// true, false, T, F, yes, no, 1 or 0.
std::optional<bool> parse_flag(std::string_view text);

// NA, null, #DIV/0! and their like.
bool is_missing_value(std::string_view text);

// A file has one decimal mark: where it has both, one of them groups thousands, and a value would
// be misread by a factor of 1,000. One thread at a time may use it.
class DecimalMarks {
 public:
  explicit DecimalMarks(std::string file) : file_(std::move(file)) {}

  // Throws ReadError once both marks are seen.
  void see(Number::Mark mark, std::string_view text, std::uint64_t line);

  // Whether a number with this mark is unambiguous beside those seen so far.
  [[nodiscard]] bool agrees(Number::Mark mark) const;

  // Throws ReadError if no number has settled what the commas are.
  void check_settled() const;

 private:
  struct Example {
    std::string text;
    std::uint64_t line = 0;
  };

  std::string file_;
  Example point_;
  Example comma_;
  bool comma_is_decimal_ = false;
};

}  // namespace ksdmon::readers
