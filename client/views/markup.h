// HTML and SVG, in which a string can only ever be text.
#pragma once

#include <fmt/format.h>

#include <concepts>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace ksdmon::views {

struct Markup {
  std::string source;

  Markup& operator+=(const Markup& more) {
    source += more.source;
    return *this;
  }
};

// Printable, and safe between tags and in a quoted attribute.
std::string escaped(std::string_view text);

template <typename Value>
auto markup_argument(const Value& value) {
  if constexpr (std::same_as<Value, Markup>) {
    return std::string_view(value.source);
  } else if constexpr (std::is_arithmetic_v<Value>) {
    return value;
  } else {
    return escaped(value);
  }
}

// As fmt::format, with each string among the values escaped.
template <typename... Values>
Markup markup(fmt::format_string<decltype(markup_argument(std::declval<const Values&>()))...> form,
              const Values&... values) {
  return {fmt::format(form, markup_argument(values)...)};
}

}  // namespace ksdmon::views
