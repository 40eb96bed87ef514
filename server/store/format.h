// The store's format: its version and its tables. Every release must open tests/data/store.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "server/store/database.h"

namespace ksdmon::server {

inline constexpr std::int64_t store_format_version = 2;

void create_tables(Database& database);

// Throws a Refusal unless this is a store of ksdmon that this release can read.
void check_format(Database& database);

// CRC-32 of the parts, one after another. SQLite itself does not notice a changed value.
std::int64_t checksum(std::initializer_list<std::string_view> parts);

// For damage to one run's values, in a file that is otherwise sound.
Refusal damaged(std::string_view run, const std::string& what);

}  // namespace ksdmon::server
