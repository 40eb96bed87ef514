// Credentials that the server makes for itself. These throw std::runtime_error.
#pragma once

#include <string>
#include <vector>

#include "server/access/access.h"

namespace ksdmon::server {

std::string new_token();

// A new key, and a certificate of its own signing for these names and numeric addresses.
Tls self_signed(const std::vector<std::string>& hosts);

}  // namespace ksdmon::server
