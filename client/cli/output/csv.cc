#include "client/cli/output/csv.h"

#include <fmt/format.h>

#include <cerrno>
#include <iterator>
#include <system_error>
#include <utility>

#include "client/cli/output/destination.h"
#include "text/text.h"

namespace ksdmon::cli {

CsvWriter::CsvWriter(const std::string& path) : name_("standard output"), file_(stdout) {
  if (!is_standard_output(path)) {
    name_ = path;
    if (const auto file = file_to_replace(path)) {
      partial_.emplace(*file);
    }
    file_ = std::fopen(partial_ ? partial_->path().c_str() : path.c_str(), "w");
  }
  if (file_ == nullptr) {
    fail();
  }
}

CsvWriter::~CsvWriter() {
  if (file_ != nullptr && file_ != stdout) {
    std::fclose(file_);
  }
}

void CsvWriter::text(std::string_view value) {
  std::string cell = printable(value);
  // Apostrophes are skipped so that a reader can tell ours from one that is part of the text.
  const std::size_t first = cell.find_first_not_of('\'');
  if (first != std::string::npos && cell.find_first_of("=+-@") == first) {
    cell.insert(0, "'");
  }
  if (cell.find_first_of(",;\"# ") == std::string::npos) {
    row_ += cell + ',';
    return;
  }
  row_ += '"';
  for (const char c : cell) {
    row_.append(c == '"' ? 2 : 1, c);
  }
  row_ += "\",";
}

void CsvWriter::count(std::uint64_t value) {
  fmt::format_to(std::back_inserter(row_), "{},", value);
}

void CsvWriter::number(std::optional<double> value) {
  if (value) {
    fmt::format_to(std::back_inserter(row_), "{}", *value);
  }
  row_ += ',';
}

void CsvWriter::end_row() {
  row_.back() = '\n';
  if (std::fwrite(row_.data(), 1, row_.size(), file_) != row_.size()) {
    fail();
  }
  row_.clear();
}

void CsvWriter::close() {
  std::FILE* file = std::exchange(file_, nullptr);
  if ((file == stdout ? std::fflush(file) : std::fclose(file)) != 0) {
    fail();
  }
  if (partial_) {
    partial_->replace_target();
  }
}

void CsvWriter::fail() const {
  throw std::system_error(errno, std::generic_category(), "cannot write to " + name_);
}

}  // namespace ksdmon::cli
