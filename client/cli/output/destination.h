// Where a path that the user gave for output leads. An empty path and "-" are standard output.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace ksdmon::cli {

// Also as /dev/stdout, or under the name of the file that it is redirected to.
bool is_standard_output(const std::string& path);

// The regular file that the output makes or replaces, at the end of any links. None for standard
// output, a device or a pipe. Throws std::system_error if it cannot be written.
std::optional<std::filesystem::path> file_to_replace(const std::string& path);

// Whether both are one regular file, by whatever names. The input "-" is standard input.
bool is_same_file(const std::string& input, const std::string& output);

}  // namespace ksdmon::cli
