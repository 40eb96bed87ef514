// tests/end_to_end/test_files.py reads arrays that numpy itself saved.
#include "tests/readers/reading.h"

namespace ksdmon::readers {
namespace {

using Npy = Reading;

std::string npy(const std::string& type, const std::string& shape,
                const std::vector<double>& values, const std::string& fortran_order = "False") {
  const std::string header =
      "{'descr': " + type + ", 'fortran_order': " + fortran_order + ", 'shape': " + shape + ", }\n";
  return std::string("\x93NUMPY\x01") + '\0' + static_cast<char>(header.size()) + '\0' + header +
         std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double));
}

TEST_F(Npy, BothOrdersGiveTheSameDraws) {
  const RunFiles run = read(npy("'<f8'", "(3, 2)", {1.5, -2, 0.25, 1234.5, -3, 4}),
                            npy("'<f8'", "(3, 2)", {-1.5, -0.25, 3, 2, 0.001, -4}, "True"));
  EXPECT_EQ(run.chains, plain_draws());
  EXPECT_THAT(run.origins.at(0).place(2), HasSubstr("draws.csv, row 3"));
}

TEST_F(Npy, TheFirstOfThreeAxesIsTheChain) {
  const RunFiles run = read(npy("'<f8'", "(2, 2, 2)", {1, 2, 3, 4, 5, 6, 7, 8}),
                            npy("'<f8'", "(2, 2, 2)", {1, 5, 3, 7, 2, 6, 4, 8}, "True"));
  const DrawBatch second{.count = 2, .positions = {5, 6, 7, 8}, .scores = {5, 6, 7, 8}};
  EXPECT_THAT(run.chains, ElementsAre(testing::_, second));
}

TEST_F(Npy, FieldsAreColumns) {
  const RunFiles run = read(npy("[('mu', '<f8'), ('score_mu', '<f8')]", "(2,)", {1, -1, 2, -2}));
  EXPECT_THAT(run.parameter_names, ElementsAre("mu"));
  EXPECT_THAT(run.chains.at(0).scores, ElementsAre(-1, -2));
}

TEST_F(Npy, AShapeThatLooksTransposedIsNoted) {
  const std::string wide = npy("'<f8'", "(1, 2)", {0.5, 2});
  EXPECT_THAT(read(wide, wide).notes, Contains(HasSubstr("transpose")));
}

TEST_F(Npy, FaultsAreRefused) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {npy("'<f8'", "(2,)", {1}), "cut short"},
      {npy("'<f8'", "(1,)", {1, 2}), "more data follows"},
      {npy("'<f8'", "(99999999999, 9999)", {1}, "True"), "cut short"},
      {npy("'<f8'", "(99999999999, 99999999999)", {1}), "too large"},
      {npy("'<f8'", "(0, 2)", {}), "no draws"},
      {npy("'<f8'", "()", {1}), "it must be (draw, parameter)"},
      {npy("'|O'", "(1,)", {1}), "values of type \"|O\""},
      {npy("'<c16'", "(1,)", {1, 2}), "values of type \"<c16\""},
      {npy("'<f8'", "(1", {1}), "header is damaged"},
      {"\x93NUMPY\x01", "header is cut short"},
  };
  for (const auto& [bytes, cause] : cases) {
    EXPECT_THAT(refusal(bytes, bytes), HasSubstr(cause));
  }
  EXPECT_THAT(refusal(npy("'<f8'", "(1, 2)", {1, 2})), HasSubstr("--scores"));
}

}  // namespace
}  // namespace ksdmon::readers
