#pragma once

#include <ksdmon/settings.h>

#include <string>

#include "core/verdict/findings.h"

namespace ksdmon::core::say {

// The cause, and then what to do.
std::string finding(const RunSpec& spec, const Finding& found);

}  // namespace ksdmon::core::say
