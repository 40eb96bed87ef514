#include <gmock/gmock.h>

#include <functional>
#include <limits>

#include "tests/core/support.h"

namespace ksdmon::core {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

RunSpec named_spec(const Settings& settings = {}) { return {"r", 2, 3, {"mu", "tau"}, settings}; }

void expect_refusal(const Settings& settings, const std::function<void(DrawBatch&)>& spoil,
                    const std::string& message) {
  DrawBatch batch = normal_draws(3, 2, 1);
  spoil(batch);
  EXPECT_THAT([&] { check_batch(named_spec(settings), 1, 10, batch); },
              ThrowsMessage<InvalidInput>(HasSubstr("run 'r', chain 1, " + message)));
}

TEST(Validation, ImpossibleSettingsAreRefusedWithTheReason) {
  const std::vector<std::pair<Settings, std::string>> cases{
      {{.imq_beta = 0}, "imq_beta is 0: it must be negative"},
      {{.matern_nu = 1}, "matern_nu is 1: it must be above 1"},
      {{.lengthscale = -1}, "lengthscale is -1: it must be positive"},
      {{.lengthscale = 1e-200}, "lengthscale is 1e-200"},
      {{.moments = -1}, "moments is -1"},
      {{.moments = not_a_number}, "moments is nan: it must be finite"},
      {{.moments = 500}, "moments is 500: it is so large that the sums would overflow"},
      {{.tau = 0}, "tau is 0"},
      {{.diffusion = Diffusion::supplied}, "a supplied diffusion is in the draws' own units"},
      {{.diffusion_nu = infinity}, "diffusion_nu is inf"},
      {{.target_ess = 0}, "target_ess is 0"},
      {{.max_ksd = 0}, "max_ksd is 0"},
      {{.min_draws = 9, .max_draws = 8}, "max_draws (8) is below min_draws (9)"},
      {{.max_divergent_share = 2}, "max_divergent_share is 2"}};
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { check_spec(named_spec(bad.first)); },
                ThrowsMessage<InvalidInput>(HasSubstr("run 'r': " + bad.second)));
  }
}

TEST(Validation, ImpossibleShapesAreRefused) {
  const std::vector<std::pair<RunSpec, std::string>> cases{
      {{.dimension = 0}, "the dimension must be at least 1"},
      {{.dimension = 1, .chains = 0}, "the number of chains"},
      {{.dimension = 2, .parameter_names = {"a"}}, "1 parameter names for dimension 2"},
      {{.dimension = 2, .parameter_names = {"a", "a"}}, "two parameters are named 'a'"}};
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { check_spec(bad.first); }, ThrowsMessage<InvalidInput>(HasSubstr(bad.second)));
  }
}

TEST(Validation, BadDrawsAreRefusedByPlaceAndCause) {
  expect_refusal(
      {}, [](auto& b) { b.scores[3] = not_a_number; }, "draw 11: the score of tau is NaN");
  expect_refusal(
      {}, [](auto& b) { b.positions[4] = -infinity; }, "draw 12: the position of mu is infinite");
  expect_refusal(
      {}, [](auto& b) { b.positions[0] = 1e200; },
      "draw 10: the position of mu is 1e+200, so large");
  expect_refusal(
      {}, [](auto& b) { b.scores.pop_back(); }, "draw 10: wrong length: 5 scores for 3 draws");
  expect_refusal({}, [](auto& b) { b.weights = {1, 1}; }, "draw 10: wrong length: 2 weights");
  expect_refusal({}, [](auto& b) { b.weights = {1, -2, 1}; }, "draw 11: the weight is negative");
  expect_refusal(
      {}, [](auto& b) { b.log_weights = {1, 1, infinity}; }, "draw 12: the log-weight is infinite");
  expect_refusal(
      {}, [](auto& b) { b.weights = b.log_weights = {1, 1, 1}; }, "draw 10: the batch has both");
  expect_refusal(
      {}, [](auto& b) { b.diffusion = {1, 1, 1}; }, "draw 10: the batch has a diffusion, but");
  expect_refusal(
      {.moments = 40, .scale = Scale::none}, [](auto& b) { b.positions[2] = 1e9; },
      "draw 11: its values are so large that the sums would overflow");

  const Settings scalar{.diffusion = Diffusion::supplied,
                        .diffusion_shape = DiffusionShape::scalar,
                        .scale = Scale::none};
  expect_refusal(
      scalar, [](auto&) {}, "draw 10: the run's diffusion is 'supplied', but the batch has no");
  expect_refusal(
      scalar,
      [](auto& b) {
        b.diffusion = {1, 0, 1};
        b.diffusion_divergence.resize(6);
      },
      "draw 11: a scalar diffusion must be positive");
}

void expect_finite(const Report& report) {
  std::vector<std::optional<double>> numbers{report.ksd, report.independent_ksd, report.stein_ess,
                                             report.mixing_ess};
  for (const ChainReport& chain : report.chains) {
    numbers.push_back(chain.ksd);
  }
  for (const ParameterError& error : report.worst_parameters) {
    numbers.insert(numbers.end(), {error.error, error.standard_error});
  }
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    EXPECT_TRUE(std::isfinite(numbers[k].value_or(0))) << "number " << k;
  }
}

// Ordinary draws of any scale, some of them replaced by values of any size.
DrawBatch wild_draws(std::size_t d, std::mt19937& random) {
  const auto magnitude = [&](double low, double high) {
    return std::pow(10, std::uniform_real_distribution<double>(low, high)(random));
  };
  DrawBatch draws = normal_draws(140, d, random());
  for (std::vector<double>* values : {&draws.positions, &draws.scores}) {
    const double unit = random() % 2 == 0 ? 1 : magnitude(random() % 2 == 0 ? -320 : -49, 49);
    for (double& value : *values) {
      value = random() % 150 == 0 ? magnitude(-10, 50) : value * unit;
    }
  }
  for (std::size_t i = 0, kind = random() % 4; i < draws.count && kind == 0; ++i) {
    draws.log_weights.push_back(random() % 9 == 0 ? -magnitude(0, 300) : magnitude(-1, 3));
  }
  return draws;
}

TEST(Validation, WhateverIsAcceptedGivesFiniteNumbers) {
  std::mt19937 random(1);
  const auto one_of = [&](std::initializer_list<double> values) {
    return *(values.begin() + (random() % values.size()));
  };
  int accepted = 0;
  for (int round = 0; round < 150; ++round) {
    const std::size_t d = (round % 10 == 0 ? 32 : 1) + (random() % 3);
    const Settings settings{.base = static_cast<BaseKernel>(random() % 3),
                            .imq_beta = one_of({-0.5, -1e-15, -1e15}),
                            .matern_nu = one_of({1.5, 1.5, 1e15, 1 + 1e-12}),
                            .lengthscale = one_of({1, 1e-15, 1e15}),
                            .moments = one_of({0, 2, 2, 0.01, 4}),
                            .tau = one_of({1, 1e-15, 1e15}),
                            .diffusion = static_cast<Diffusion>(random() % 2),
                            .diffusion_nu = one_of({6, 1e-15}),
                            .scale = random() % 3 == 0 ? Scale::none : Scale::automatic,
                            .exact_draws = random() % 8 == 0 ? 1U : 0U};
    try {
      SCOPED_TRACE(round);
      expect_finite(evaluate({wild_draws(d, random)}, settings));
      ++accepted;
    } catch (const InvalidInput& refusal) {
      EXPECT_THAT(refusal.what(), HasSubstr("overflow"));
    }
  }
  EXPECT_GT(accepted, 100);
}

}  // namespace
}  // namespace ksdmon::core
