// libFuzzer's entry point; scripts/fuzz-readers builds and runs it.
#include <cstddef>
#include <cstdint>

#include "tests/readers/fuzz/read_anything.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  ksdmon::readers::fuzz::read_anything({reinterpret_cast<const char*>(data), size},
                                       std::filesystem::temp_directory_path());
  return 0;
}
