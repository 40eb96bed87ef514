// What is wrong with draws that have mixed, in words.
#pragma once

#include <ksdmon/settings.h>

#include <string>
#include <string_view>

#include "core/verdict/findings.h"
#include "core/verdict/worst_errors.h"

namespace ksdmon::core::say {

std::string misfit(const RunSpec& spec, const Misfit& found);

// What follows those words while there is no verdict.
std::string doubt(const Misfit& found);

// For a ParameterError.
std::string subject_of(const RunSpec& spec, const SizedError& error);
std::string_view moment_of(Aspect aspect);

}  // namespace ksdmon::core::say
