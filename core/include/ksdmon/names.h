// Between enumerators and their spellings.
#pragma once

#include <ksdmon/fields.h>
#include <ksdmon/report.h>
#include <ksdmon/settings.h>

#include <cstddef>
#include <optional>
#include <string_view>

namespace ksdmon {

template <typename Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of<Enum>.at(static_cast<std::size_t>(value));
}

template <typename Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  for (std::size_t index = 0; index < names_of<Enum>.size(); ++index) {
    if (names_of<Enum>.at(index) == name) {
      return static_cast<Enum>(index);
    }
  }
  return std::nullopt;
}

}  // namespace ksdmon
