// Between the plain types and Python, by their lists of fields. Hold the interpreter lock.
#pragma once

#include <ksdmon/fields.h>
#include <ksdmon/names.h>
#include <ksdmon/settings.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

#include <cmath>
#include <concepts>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace ksdmon::python {

namespace nb = nanobind;

// As dicts, lists, strings and numbers, in the form of the JSON.
template <typename T>
nb::object to_python(const T& value) {
  if constexpr (HasFields<T>) {
    nb::dict fields;
    each_field(value,
               [&](const char* name, const auto& field) { fields[name] = to_python(field); });
    return fields;
  } else if constexpr (is_vector<T>) {
    nb::list items;
    for (const auto& item : value) {
      items.append(to_python(item));
    }
    return items;
  } else if constexpr (is_optional<T>) {
    return value ? to_python(*value) : nb::none();
  } else if constexpr (std::is_enum_v<T>) {
    return nb::cast(std::string(name_of(value)));
  } else {
    return nb::cast(value);
  }
}

// From an object with attributes of the same names. Throws std::invalid_argument.
template <typename T>
void from_python(nb::handle object, const char* name, T& value) {
  const auto require = [&](bool holds) {
    if (!holds) {
      throw std::invalid_argument(std::string(name) + " cannot be " + nb::repr(object).c_str());
    }
  };
  if constexpr (HasFields<T>) {
    each_field(value,
               [&](const char* key, auto& field) { from_python(object.attr(key), key, field); });
  } else if constexpr (std::same_as<T, std::vector<McseTarget>>) {
    for (const auto [key, mcse] : nb::cast<nb::dict>(object)) {
      from_python(key, name, value.emplace_back().name);
      from_python(mcse, name, value.back().mcse);
    }
  } else if constexpr (is_vector<T>) {
    for (const nb::handle item : object) {
      from_python(item, name, value.emplace_back());
    }
  } else if constexpr (is_optional<T>) {
    if (!object.is_none()) {
      from_python(object, name, value.emplace());
    }
  } else if constexpr (std::is_enum_v<T>) {
    std::string spelling;
    from_python(object, name, spelling);
    const auto known = from_name<T>(spelling);
    require(known.has_value());
    value = known.value_or(value);
  } else if constexpr (std::same_as<T, bool>) {
    value = static_cast<bool>(nb::bool_(object));
  } else if constexpr (std::unsigned_integral<T>) {
    if (!nb::try_cast(object, value, false)) {  // Counts are often written as 1e6.
      double count = 0;
      require(nb::try_cast(object, count) && count >= 0 && count < 0x1p63 &&
              count == std::floor(count));
      value = static_cast<T>(count);
    }
  } else {
    require(nb::try_cast(object, value));
  }
}

}  // namespace ksdmon::python
