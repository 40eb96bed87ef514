// An array saved by numpy: (draw), (draw, column) or (chain, draw, column). The fields of a
// structured array, (draw) or (chain, draw), are its columns.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "client/cli/readers/input/limits.h"
#include "client/cli/readers/tables/npy_header.h"
#include "client/cli/readers/tables/table.h"
#include "core/validation.h"

namespace ksdmon::readers {
namespace {

static_assert(std::endian::native == std::endian::little);

bool is_plain_double(const NpyField& field) {
  return field.kind == 'f' && field.size == 8 && !field.big_endian;
}

double decode(const NpyField& field, const char* item) {
  if (is_plain_double(field)) {
    double value = 0;
    std::memcpy(&value, item + field.offset, sizeof value);
    return value;
  }
  std::uint64_t bits = 0;
  for (std::size_t index = 0; index < field.size; ++index) {
    const std::size_t at = field.big_endian ? index : field.size - 1 - index;
    bits = bits << 8U | static_cast<unsigned char>(item[field.offset + at]);
  }
  if (field.kind == 'f') {
    return field.size == 8 ? std::bit_cast<double>(bits)
                           : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  }
  if (field.kind == 'i') {
    const std::size_t unused = 64 - 8 * field.size;
    return static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
  }
  return static_cast<double>(bits);
}

class NpyTable final : public Table {
 public:
  NpyTable(std::unique_ptr<ByteSource> bytes, Notes& notes)
      : bytes_(std::move(bytes)), header_(read_npy_header(*bytes_)) {
    head_.file = bytes_->name();
    head_.binary = true;
    take_shape(notes);
    // A row of a Fortran array is spread over the whole file.
    if (header_.fortran_order) {
      data_ = whole(bytes_->take(rows_ * row_size_), rows_ * row_size_);
    }
    take_sample();
  }

  [[nodiscard]] const TableHead& head() const override { return head_; }
  [[nodiscard]] std::uint64_t line() const override { return rows_read_; }

  bool next_row() override {
    if (rows_read_ == rows_) {
      if (!bytes_->peek(1).empty()) {
        refuse(head_.file, "more data follows the array; save each array to a file of its own");
      }
      return false;
    }
    if (!header_.fortran_order) {
      data_ = whole(bytes_->take(row_size_), row_size_);
    }
    ++rows_read_;
    return true;
  }

  double number(std::size_t column) override {
    return value(header_.fortran_order ? rows_read_ - 1 : 0, column);
  }

  void numbers(std::span<const std::size_t> columns, double* to) override {
    if (header_.structured || header_.fortran_order || !is_plain_double(header_.fields.front())) {
      Table::numbers(columns, to);
      return;
    }
    const char* row = data_.data();
    for (const std::size_t column : columns) {
      std::memcpy(to++, row + (column * sizeof(double)), sizeof(double));
    }
  }

  std::string_view text(std::size_t column) override {
    text_ = fmt::format("{}", number(column));
    return text_;
  }

 private:
  void take_shape(Notes& notes) {
    std::vector<std::uint64_t> axes = header_.shape;
    const std::string shape = fmt::format("({})", fmt::join(axes, ", "));
    if (header_.structured || axes.size() == 1) {
      axes.push_back(1);
    }
    if (axes.size() != 2 && axes.size() != 3) {
      refuse(head_.file, "the array has shape " + shape +
                             "; it must be (draw, parameter) or (chain, draw, parameter)");
    }
    std::uint64_t size = header_.item_size;
    for (const std::uint64_t length : axes) {
      if (length == 0 || __builtin_mul_overflow(size, length, &size)) {
        refuse(head_.file,
               "the array has shape " + shape + (length == 0 ? ": no draws" : ": too large"));
      }
    }
    chains_ = axes.size() == 3 ? axes[0] : 1;
    const std::uint64_t draws = axes[axes.size() - 2];
    rows_ = chains_ * draws;
    row_size_ = size / rows_;
    head_.rows_per_chain = axes.size() == 3 ? draws : 0;
    head_.width = header_.structured ? header_.fields.size() : axes.back();
    if (chains_ > core::most_chains || head_.width > most_columns) {
      refuse(
          head_.file,
          fmt::format("read as (chain, draw, parameter) or (draw, parameter), the shape {} passes "
                      "the limit of {} or {}; if its axes are in another order, transpose it",
                      shape, counted(core::most_chains, "chain"), counted(most_columns, "column")));
    }
    if (header_.structured) {
      for (const NpyField& field : header_.fields) {
        head_.names.push_back(field.name);
      }
    }
    if (draws < std::max(chains_, axes.back())) {
      notes.push_back(
          fmt::format("{}: read shape {} as {} of {} in {}; if its axes are in another "
                      "order, transpose the array",
                      head_.file, shape, counted(chains_, "chain"), counted(draws, "draw"),
                      counted(head_.width, "column")));
    }
  }

  void take_sample() {
    const std::uint64_t rows = std::min<std::uint64_t>(rows_, 8);
    if (!header_.fortran_order) {
      data_ = whole(bytes_->peek(rows * row_size_), rows * row_size_);
    }
    head_.sample.resize(rows);
    for (std::uint64_t row = 0; row < rows; ++row) {
      for (std::size_t column = 0; column < head_.width; ++column) {
        head_.sample[row].push_back(fmt::format("{}", value(row, column)));
      }
    }
  }

  [[nodiscard]] std::string_view whole(std::string_view data, std::uint64_t size) const {
    if (data.size() < size) {
      refuse(head_.file, "the file is cut short: its header promises " + counted(rows_, "row"));
    }
    return data;
  }

  // `row` counts from the start of `data_`.
  [[nodiscard]] double value(std::uint64_t row, std::size_t column) const {
    const std::size_t last_axis = header_.structured ? 0 : column;
    std::uint64_t offset = row * row_size_ + last_axis * header_.item_size;
    if (header_.fortran_order) {
      const std::uint64_t draws = rows_ / chains_;
      offset = (row / draws + chains_ * (row % draws) + rows_ * last_axis) * header_.item_size;
    }
    return decode(header_.fields[column - last_axis], data_.data() + offset);
  }

  std::unique_ptr<ByteSource> bytes_;
  NpyHeader header_;
  TableHead head_;
  std::uint64_t chains_ = 1;
  std::uint64_t rows_ = 0;
  std::uint64_t row_size_ = 0;
  std::uint64_t rows_read_ = 0;
  std::string_view data_;  // Of `bytes_`.
  std::string text_;
};

}  // namespace

std::unique_ptr<Table> open_npy_table(std::unique_ptr<ByteSource> bytes, Notes& notes) {
  return std::make_unique<NpyTable>(std::move(bytes), notes);
}

}  // namespace ksdmon::readers
