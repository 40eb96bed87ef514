// How enumerators are spelled in flags, JSON and metrics.
#pragma once

#include <ksdmon/report.h>
#include <ksdmon/settings.h>

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace ksdmon {

// Each list is in the order of its enumeration.
template <typename Enum>
inline constexpr std::array<std::string_view, 0> names_of{};
template <>
inline constexpr auto names_of<BaseKernel> =
    std::to_array<std::string_view>({"imq", "gaussian", "matern"});
template <>
inline constexpr auto names_of<Diffusion> =
    std::to_array<std::string_view>({"langevin", "student-t", "supplied"});
template <>
inline constexpr auto names_of<DiffusionShape> =
    std::to_array<std::string_view>({"scalar", "diagonal", "full"});
template <>
inline constexpr auto names_of<Scale> = std::to_array<std::string_view>({"auto", "none"});
template <>
inline constexpr auto names_of<StopOn> =
    std::to_array<std::string_view>({"either", "converged", "biased", "neither"});
template <>
inline constexpr auto names_of<Verdict> =
    std::to_array<std::string_view>({"running", "converged", "biased", "stopped"});
template <>
inline constexpr auto names_of<StopCause> =
    std::to_array<std::string_view>({"none", "verdict", "max_ksd", "max_draws", "request"});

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
