#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "client/cli/readers/draw_reader.h"
#include "client/cli/readers/input/growing_bytes.h"

namespace ksdmon::readers {

// The table in a file that is being written; null until it has a whole row. Throws ReadError.
std::unique_ptr<Table> open_growing_table(const std::string& path, Notes& notes);

// One chain's file, read while its sampler writes it. One thread at a time may use it. Faults throw
// ReadError, and a rerun of the sampler throws FileRewritten.
class GrowingFile {
 public:
  // `options` and `notes` must outlive this.
  GrowingFile(std::string path, const ReadOptions& options, Notes& notes)
      : path_(std::move(path)), options_(options), notes_(notes) {}

  // False until the file exists and has a whole row. The rest of the members need it to be true.
  bool open();

  [[nodiscard]] const TableHead& head() const { return table_->head(); }
  [[nodiscard]] const ColumnPlan& plan() const { return plan_; }

  // Takes the parameter order of another file of the run. Call it before read().
  void align_with(const ColumnPlan& first, const std::string& first_file);

  // At most `most` of the draws that have not been read yet.
  Chain read(std::size_t most);

  // Whether read() has reached CmdStan's closing comment.
  [[nodiscard]] bool complete() const { return table_ && table_->saw_footer(); }

 private:
  std::string path_;
  const ReadOptions& options_;
  Notes& notes_;
  std::unique_ptr<Table> table_;
  ColumnPlan plan_;
  std::optional<DrawReader> reader_;
};

}  // namespace ksdmon::readers
