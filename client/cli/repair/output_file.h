#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "client/cli/readers/columns/cmdstan.h"

namespace ksdmon::repair {

// A CSV file of CmdStan's sampler, finished or not. A plain value. Faults throw ReadError.
class OutputFile {
 public:
  // Reads it through, and refuses one that has no draws or is damaged before its last line.
  explicit OutputFile(std::string path);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const readers::CmdStanSettings& settings() const { return settings_; }
  [[nodiscard]] const std::string& header() const { return header_; }
  [[nodiscard]] std::uint64_t draws() const { return rows_ - settings_.warmup_rows(); }

  // The comments above the header, as a run that was asked for `draws` draws would have them.
  [[nodiscard]] std::vector<std::string> preamble(std::uint64_t draws) const;

  // Writes the file as that run would have.
  void write_finished(std::uint64_t draws, std::ostream& out) const;

 private:
  std::string path_;
  std::string name_;
  std::vector<std::string> preamble_;
  readers::CmdStanSettings settings_;
  std::string header_;
  std::uint64_t header_line_ = 0;
  std::uint64_t rows_ = 0;
  std::vector<std::string> footer_;  // Empty unless it is whole.
};

}  // namespace ksdmon::repair
