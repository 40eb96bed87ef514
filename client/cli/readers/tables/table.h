#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "client/cli/readers/input/byte_source.h"
#include "client/cli/readers/input/text.h"

namespace ksdmon::readers {

// What is known of a table before its rows are read. A plain value.
struct TableHead {
  std::string file;  // As messages name it.
  bool binary = false;
  std::size_t width = 0;
  std::vector<std::string> names;  // One for each column, or none at all.
  std::uint64_t names_line = 0;
  std::uint64_t first_row_line = 0;
  bool names_in_comment = false;
  bool comma_separated = false;
  std::vector<std::string> comments;             // Those above the first row.
  std::vector<std::vector<std::string>> sample;  // The first rows, `width` cells each.
  std::uint64_t rows_per_chain = 0;              // Set where the file's shape gives the chains.

  // The header's place, for messages about columns.
  [[nodiscard]] std::string place() const {
    return names_line == 0 ? file : place_in(file, names_line);
  }

  // "column "mu"", or "column 3" if it has no name.
  [[nodiscard]] std::string column_title(std::size_t column) const {
    const bool named = column < names.size() && !names[column].empty();
    return "column " + (named ? in_quotes(names[column]) : std::to_string(column + 1));
  }
};

// Rows of cells, read once from top to bottom. One thread at a time may use it. Faults throw
// ReadError.
class Table {
 public:
  Table() = default;
  virtual ~Table() = default;
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;

  [[nodiscard]] virtual const TableHead& head() const = 0;

  // False at the end. In a growing file, a later call may find more.
  virtual bool next_row() = 0;

  // Of the current row. The view lasts until the next call.
  virtual double number(std::size_t column) = 0;
  // NaN, and never a refusal, if the cell is not clearly a number.
  virtual double number_or_nan(std::size_t column) { return number(column); }
  virtual std::string_view text(std::size_t column) = 0;
  [[nodiscard]] virtual std::uint64_t line() const = 0;
  virtual void numbers(std::span<const std::size_t> columns, double* to) {
    for (const std::size_t column : columns) {
      *to++ = number(column);
    }
  }

  // Whether the rows read so far are followed by CmdStan's closing comment.
  [[nodiscard]] virtual bool saw_footer() const { return false; }

  [[nodiscard]] std::string place() const { return place_in(head().file, line(), head().binary); }
};

// Each adds to `notes`, which must outlive the table.
std::unique_ptr<Table> open_text_table(std::unique_ptr<ByteSource> bytes, Notes& notes);
std::unique_ptr<Table> open_npy_table(std::unique_ptr<ByteSource> bytes, Notes& notes);

inline constexpr std::string_view npy_magic = "\x93NUMPY";

// The content decides the format, not the file's name.
inline std::unique_ptr<Table> open_table(const std::string& path, Notes& notes) {
  auto bytes = open_bytes(path);
  return bytes->peek(npy_magic.size()) == npy_magic ? open_npy_table(std::move(bytes), notes)
                                                    : open_text_table(std::move(bytes), notes);
}

}  // namespace ksdmon::readers
