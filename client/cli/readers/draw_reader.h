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
  Entry& entry_of_row();
  void check_labels(Entry& entry);
  void append_draw(DrawBatch& batch);

  Table& draws_;
  Table* scores_;
  ColumnPlan plan_;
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
