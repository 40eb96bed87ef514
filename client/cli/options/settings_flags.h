// One flag for each field of Settings.
#pragma once

#include <ksdmon/settings.h>

#include <CLI/CLI.hpp>
#include <string>
#include <string_view>

namespace ksdmon::cli {

// `settings` must outlive the parsing.
void add_settings_flags(CLI::App& command, Settings& settings);

// `settings`, with those of `flags` that the command line gave.
Settings with_given_flags(Settings settings, const CLI::App& command, const Settings& flags);

// The flags that give these settings: empty for the defaults.
std::string as_flags(const Settings& settings);

// Spells the settings that a message names, such as `diffusion = student-t`, as flags.
std::string with_flags(std::string_view message);

// Says on standard error which of the chosen values the other settings leave without effect.
void note_unused_settings(const Settings& settings);

}  // namespace ksdmon::cli
