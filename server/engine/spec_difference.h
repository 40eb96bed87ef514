#pragma once

#include <ksdmon/settings.h>

#include <string>

namespace ksdmon::server {

// The first way in which two valid specs of one name differ, such as "dimension 3, not 4". Empty if
// they mean the same.
std::string spec_difference(const RunSpec& stored, const RunSpec& wanted);

}  // namespace ksdmon::server
