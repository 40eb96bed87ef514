// The CSV files of CmdStan and of rstan. Safe to call from any thread.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/readers/columns/column_plan.h"

namespace ksdmon::readers {

// The `# key = value` comments at the top of a file. A plain value.
class CmdStanSettings {
 public:
  // The comments are without their marks. `file` is for messages.
  CmdStanSettings(const std::vector<std::string>& comments, std::string file);

  // False for a file that Stan did not write, or that has lost its comments.
  [[nodiscard]] bool present() const { return values_.contains("stan_version_major"); }

  // It has `iter` and `warmup` for `num_samples` and `num_warmup`, and names no method.
  [[nodiscard]] bool from_rstan() const {
    return values_.contains("iter") && !values_.contains("method");
  }

  // The first value of that key, or "". The input's `file` is `data_file`, the output's is `file`.
  [[nodiscard]] std::string text(const std::string& key) const;

  // These throw ReadError if the value is missing or makes no sense.
  [[nodiscard]] std::uint64_t count(const std::string& key) const;
  [[nodiscard]] std::uint64_t thin() const;
  [[nodiscard]] std::uint64_t warmup_rows() const;
  [[nodiscard]] std::uint64_t sampling_rows() const;

  // How this version of Stan can be made to write more digits, as a sentence without its stop.
  [[nodiscard]] std::string rounding_advice() const;

  // Throws ReadError for a method or an algorithm that is known to yield no scores.
  void require_gradients() const;

 private:
  [[nodiscard]] std::uint64_t rows_for(std::uint64_t iterations) const;

  std::string file_;
  std::map<std::string, std::string> values_;
};

// Nothing for a table that is not CmdStan's. Throws ReadError for any of its files but a
// diagnostic file of HMC.
std::optional<ColumnPlan> plan_cmdstan(const TableHead& head, const ReadOptions& options,
                                       Notes& notes);

// `files` names both, for messages.
void check_same_cmdstan_model(const ColumnPlan& first, const ColumnPlan& second,
                              const std::string& files, Notes& notes);

}  // namespace ksdmon::readers
