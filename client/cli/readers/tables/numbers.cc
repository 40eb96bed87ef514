#include "client/cli/readers/tables/numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>

#include "client/cli/readers/input/text.h"

namespace ksdmon::readers {
namespace {

bool all_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::optional<double> parse_plain(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (end != text.end() || error == std::errc::invalid_argument) {
    return std::nullopt;
  }
  // from_chars gives no value for 1e-400 or 1e400, which round to zero and to infinity.
  return error == std::errc{} ? value : std::strtod(std::string(text).c_str(), nullptr);
}

// The digits of 1,234,567 if `mark` groups them in threes.
std::optional<std::string> ungrouped(std::string_view whole, std::string_view mark) {
  const std::string_view first = whole.substr(0, whole.find(mark));
  if (!all_digits(first) || first.size() > 3 || first.front() == '0') {
    return std::nullopt;
  }
  std::string digits(first);
  for (whole.remove_prefix(first.size()); !whole.empty(); whole.remove_prefix(mark.size() + 3)) {
    if (!whole.starts_with(mark) || whole.size() < mark.size() + 3 ||
        !all_digits(whole.substr(mark.size(), 3))) {
      return std::nullopt;
    }
    digits += whole.substr(mark.size(), 3);
  }
  return digits;
}

// `text` has no sign, and a decimal mark at `mark_at`.
std::optional<Number> parse_marked(std::string_view text, std::size_t mark_at) {
  const bool comma = text[mark_at] == ',';
  const std::string_view whole = text.substr(0, mark_at);
  const std::string_view fraction = text.substr(mark_at + 1);
  if (comma && !all_digits(fraction.substr(0, 1))) {
    return std::nullopt;
  }
  std::string digits(whole);
  if (!all_digits(whole)) {
    for (const std::string_view group : {comma ? "." : ",", "\u00A0", "\u202F", "'"}) {
      digits = ungrouped(whole, group).value_or(digits);
    }
  }
  const auto value = parse_plain(digits.append(".").append(fraction));
  if (!value) {
    return std::nullopt;
  }
  if (!comma) {
    return Number{*value, Number::Mark::point};
  }
  return Number{*value,
                ungrouped(text, ",") ? Number::Mark::comma_or_thousands : Number::Mark::comma};
}

// The usual number of a file with decimal commas, without allocating. Three digits after the comma
// may be thousands, and take the long way.
std::optional<double> parse_with_comma(std::string_view text) {
  std::array<char, 32> spelled{};
  const std::size_t comma = text.find(',');
  if (comma == std::string_view::npos || text.size() > spelled.size() || text.size() - comma <= 4) {
    return std::nullopt;
  }
  std::ranges::copy(text, spelled.begin());
  spelled.at(comma) = '.';
  return parse_plain({spelled.data(), text.size()});
}

std::optional<Number> parse_unusual(std::string_view text) {
  double sign = 1;
  for (const std::string_view prefix : {"+", "-", "\u2212"}) {
    if (text.starts_with(prefix)) {
      sign = prefix == "+" ? 1 : -1;
      text.remove_prefix(prefix.size());
      break;
    }
  }
  if (text.starts_with('-')) {
    return std::nullopt;
  }
  std::string spelled(text);
  // Fortran's exponent letter.
  std::ranges::replace_if(spelled, [](char letter) { return letter == 'D' || letter == 'd'; }, 'e');
  std::optional<Number> number;
  if (const std::size_t mark = spelled.find_last_of(".,"); mark != std::string::npos) {
    number = parse_marked(spelled, mark);
  } else if (const auto value = parse_plain(spelled)) {
    number = Number{*value};
  }
  if (number) {
    number->value *= sign;
  }
  return number;
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return text.size() < 12 && std::ranges::find(words, lower_case(text)) != words.end();
}

}  // namespace

std::optional<Number> parse_number(std::string_view text) {
  if (const auto value = parse_plain(text)) {
    const bool point = text.find('.') != std::string_view::npos;
    return Number{*value, point ? Number::Mark::point : Number::Mark::none};
  }
  if (const auto value = parse_with_comma(text)) {
    return Number{*value, Number::Mark::comma};
  }
  return parse_unusual(text);
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return end == text.end() && error == std::errc{} ? std::optional(value) : std::nullopt;
}

std::optional<bool> parse_flag(std::string_view text) {
  if (const auto number = parse_number(text)) {
    const bool valid = number->value == 0 || number->value == 1;
    return valid ? std::optional(number->value == 1) : std::nullopt;
  }
  if (is_one_of(text, {"true", "t", "yes"})) {
    return true;
  }
  return is_one_of(text, {"false", "f", "no"}) ? std::optional(false) : std::nullopt;
}

bool is_missing_value(std::string_view text) {
  // Spreadsheets translate their error values, but keep the capitals and the closing mark.
  const bool error_value = text.size() > 3 && text.front() == '#' &&
                           (text.back() == '!' || text.back() == '?') && text[2] < 'a' &&
                           text[1] != '#';
  return error_value || is_one_of(text, {"na", "n/a", "<na>", "null", "none", "missing", "#n/a",
                                         "#nv", "#n/d", "#n/b"});
}

void DecimalMarks::see(Number::Mark mark, std::string_view text, std::uint64_t line) {
  if (mark == Number::Mark::none) {
    return;
  }
  comma_is_decimal_ = comma_is_decimal_ || mark == Number::Mark::comma;
  const bool point = mark == Number::Mark::point;
  Example& example = point ? point_ : comma_;
  if (example.line != 0) {
    return;
  }
  example = {std::string(text), line};
  if (const Example& other = point ? comma_ : point_; other.line != 0) {
    refuse(place_in(file_, line),
           fmt::format("{} here and {} on line {} have different decimal marks; save the file "
                       "with one decimal mark and no thousands separators",
                       in_quotes(text), in_quotes(other.text), other.line));
  }
}

bool DecimalMarks::agrees(Number::Mark mark) const {
  switch (mark) {
    case Number::Mark::point:
      return comma_.line == 0;
    case Number::Mark::comma:
      return point_.line == 0;
    case Number::Mark::comma_or_thousands:
      return comma_.line != 0;
    case Number::Mark::none:
      break;
  }
  return true;
}

void DecimalMarks::check_settled() const {
  if (comma_.line != 0 && !comma_is_decimal_) {
    refuse(place_in(file_, comma_.line),
           fmt::format("the comma in {} could be a decimal mark or a thousands separator, and no "
                       "other number settles it; save the file with decimal points",
                       in_quotes(comma_.text)));
  }
}

}  // namespace ksdmon::readers
