#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <ksdmon/values.h>

#include <Eigen/Core>
#include <array>
#include <valarray>

namespace ksdmon {
namespace {

using ::testing::ElementsAre;

std::vector<double> numbers_in(const Values& values) {
  return {values.span().begin(), values.span().end()};
}

TEST(Values, ContiguousDoublesAreNotCopied) {
  const std::vector<double> vector = {1, 2};
  const Eigen::VectorXd eigen = Eigen::Vector3d(1, 2, 3);
  EXPECT_EQ(Values(vector).span().data(), vector.data());
  EXPECT_EQ(Values(std::span(vector)).span().data(), vector.data());
  EXPECT_EQ(Values(eigen).span().data(), eigen.data());
  EXPECT_EQ(Values(eigen.tail(2)).span().data(), eigen.data() + 1);
}

TEST(Values, OtherContainersAreConverted) {
  EXPECT_THAT(numbers_in(std::array<float, 2>{1, 2}), ElementsAre(1, 2));
  EXPECT_THAT(numbers_in(std::valarray<double>{1, 2}), ElementsAre(1, 2));
  EXPECT_THAT(numbers_in({1, 2}), ElementsAre(1, 2));
  EXPECT_THAT(numbers_in(0.5), ElementsAre(0.5));
}

TEST(Values, EigenStridesExpressionsAndMatricesKeepTheirMeaning) {
  const Eigen::MatrixXd matrix{{1, 2}, {3, 4}};
  EXPECT_THAT(numbers_in(matrix), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(numbers_in(matrix.row(1)), ElementsAre(3, 4));
  EXPECT_THAT(numbers_in(matrix.col(1)), ElementsAre(2, 4));
  EXPECT_THAT(numbers_in(matrix.diagonal()), ElementsAre(1, 4));
  EXPECT_THAT(numbers_in(-matrix.col(0)), ElementsAre(-1, -3));
  EXPECT_THAT(numbers_in(matrix * Eigen::Vector2d(1, 1)), ElementsAre(3, 7));
  EXPECT_THAT(numbers_in(Eigen::Array2f(1, 2)), ElementsAre(1, 2));
}

}  // namespace
}  // namespace ksdmon
