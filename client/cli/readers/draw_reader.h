#pragma once

#include <ksdmon/draws.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/readers/columns/column_plan.h"
#include "client/cli/readers/read_run.h"
#include "client/cli/readers/tables/table.h"

namespace ksdmon::readers {

struct Chain {
  DrawBatch draws;
  ChainOrigin origin;
};

// Turns a table's rows into the draws of its chains. One thread at a time may use it.
class DrawReader {
 public:
  // `scores` is null if `draws` holds them. All but the plan must outlive this.
  DrawReader(Table& draws, Table* scores, ColumnPlan plan, Notes& notes);

  // Takes the log densities from a table of their own, which must outlive this.
  void use_log_densities(Table& table);

  // Reads a row. False at the end; in a growing file, a later call may find more.
  bool read_row();

  // Hands over the draws read since the last call. Numbered chains are in the order of their
  // numbers, and others as they first appeared.
  std::vector<Chain> take_chains();

  [[nodiscard]] std::uint64_t rows() const { return rows_; }

 private:
  struct Entry {
    Chain chain;
    std::optional<double> number;
    std::optional<std::int64_t> last_count;
  };

  bool next_rows();
  void next_log_density(bool more_draws);
  Entry& entry_of_row();
  void check_labels(Entry& entry);
  void append_draw(DrawBatch& batch);
  void append_extra(const DrawColumn& extra, std::vector<double>& values);
  void append_extra(const DrawColumn& extra, std::vector<std::uint8_t>& flags);

  Table& draws_;
  Table* scores_;
  ColumnPlan plan_;
  Table* log_densities_ = nullptr;
  LogDensityPlan log_density_plan_;
  double log_density_ = 0;  // Of the current row.
  Notes& notes_;
  std::uint64_t rows_ = 0;
  std::vector<Entry> entries_;
  std::map<std::string, std::size_t> entry_of_label_;
  bool noted_order_ = false;
};

// Adds a note if a parameter never moves while its score does.
void note_rounded_parameters(const ColumnPlan& plan, const std::vector<DrawBatch>& chains,
                             Notes& notes);

}  // namespace ksdmon::readers
