// Each plain type lists its fields once, beside its definition. JSON, the wire, flags, checkpoints
// and the Python extension are all derived from those lists.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>

namespace ksdmon {

// A type T is listed by an overload of list_fields(Of<T>, field), which calls
// field(name, pointer to the member) for each member. Settings add a SettingInfo.
template <typename Type>
struct Of {};

template <typename Type>
concept HasFields =
    requires { list_fields(Of<std::remove_const_t<Type>>(), [](const auto&... /*field*/) {}); };

// Calls visit(name, member) for each field of `value`, which may be const.
template <HasFields Type, typename Visit>
constexpr void each_field(Type& value, Visit visit) {
  list_fields(
      Of<std::remove_const_t<Type>>(),
      [&](const char* name, auto member, const auto&... /*info*/) { visit(name, value.*member); });
}

// How enumerators are spelled in flags, JSON and metrics, in the order of their enumeration.
template <typename Enum>
inline constexpr std::array<std::string_view, 0> names_of{};

// A field is a number, a string, an enumerator, a listed type, or one of these two.
template <typename Type>
inline constexpr bool is_optional = false;
template <typename Type>
inline constexpr bool is_optional<std::optional<Type>> = true;

template <typename Type>
inline constexpr bool is_vector = false;
template <typename Type>
inline constexpr bool is_vector<std::vector<Type>> = true;

}  // namespace ksdmon
