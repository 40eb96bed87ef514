// Failing identities in words. A size is given only if it is `sized`: known to be true.
#pragma once

#include <string>
#include <string_view>

#include "core/verdict/identity.h"
#include "core/wording/names.h"

namespace ksdmon::core::say {

std::string wrong_mean(const std::string& name, double error, bool sized);
std::string wrong_variance(const std::string& name, double excess, bool sized);
// All of them on average, with one as an example.
std::string wrong_variances(const std::string& name, double excess, double average, bool sized);

std::string scores_do_not_follow(const std::string& name, bool point_outward);

inline std::string given_the_others() { return " (given the other parameters)"; }

// Any other kind.
std::string wrong(const Identity& identity, const std::string& subject);
// To follow the words on the same parameter.
std::string and_tail(const Identity& tail);

// For ParameterError::moment.
std::string_view moment_of(Identity::Kind kind);

}  // namespace ksdmon::core::say
