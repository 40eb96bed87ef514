// The header of numpy's .npy format, versions 1 to 3.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "client/cli/readers/input/byte_source.h"

namespace ksdmon::readers {

struct NpyField {
  std::string name;  // Empty unless the array is structured.
  char kind = 'f';   // f, i, u or b, as in numpy.
  std::size_t size = 0;
  std::size_t offset = 0;  // Within one item.
  bool big_endian = false;
};

struct NpyHeader {
  std::vector<NpyField> fields;  // At least one.
  std::size_t item_size = 0;
  bool structured = false;
  bool fortran_order = false;
  std::vector<std::uint64_t> shape;
};

// Consumes it. Throws ReadError.
NpyHeader read_npy_header(ByteSource& bytes);

}  // namespace ksdmon::readers
