#include "client/cli/readers/growing_file.h"

#include "client/cli/readers/columns/cmdstan.h"

namespace ksdmon::readers {

std::unique_ptr<Table> open_growing_table(const std::string& path, Notes& notes) {
  auto bytes = open_growing_bytes(path);
  if (!bytes) {
    return nullptr;
  }
  const std::size_t earlier_notes = notes.size();
  auto table = open_text_table(std::move(bytes), notes);
  if (!table->head().sample.empty()) {
    return table;
  }
  CmdStanSettings(table->head().comments, table->head().file).require_gradients();
  notes.resize(earlier_notes);  // The next try will make them again.
  return nullptr;
}

bool GrowingFile::open() {
  if (table_) {
    return true;
  }
  auto table = open_growing_table(path_, notes_);
  if (!table) {
    return false;
  }
  plan_ = plan_table(table->head(), options_, notes_);
  if (plan_.chain) {
    refuse(table->head().place(),
           "a chain column cannot be followed, since a run declares its chains at the start; give "
           "one file for each chain, and --ignore-column for this column");
  }
  table_ = std::move(table);
  return true;
}

void GrowingFile::align_with(const ColumnPlan& first, const std::string& first_file) {
  align_plans(first, first_file, plan_, head().file, notes_);
}

Chain GrowingFile::read(std::size_t most) {
  if (!reader_) {
    reader_.emplace(*table_, nullptr, plan_, notes_);
  }
  const std::uint64_t last_row = std::max(reader_->rows(), plan_.skipped_rows) + most;
  while (reader_->rows() < last_row && reader_->read_row()) {
  }
  std::vector<Chain> chains = reader_->take_chains();
  return chains.empty() ? Chain{} : std::move(chains.front());
}

}  // namespace ksdmon::readers
