#include "tests/readers/fuzz/read_anything.h"
#include "tests/readers/reading.h"

namespace ksdmon::readers {
namespace {

using FuzzCorpus = Reading;

TEST_F(FuzzCorpus, SeedsAndPastFindingsAreReadOrRefused) {
  int inputs = 0;
  for (const auto& entry : std::filesystem::directory_iterator(data_path("fuzz_readers"))) {
    EXPECT_NO_THROW(fuzz::read_anything(contents_of(entry.path()), path(""))) << entry.path();
    ++inputs;
  }
  EXPECT_GT(inputs, 0);
}

}  // namespace
}  // namespace ksdmon::readers
