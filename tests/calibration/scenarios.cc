#include "tests/calibration/scenarios.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "tests/calibration/hard_scenarios.h"

namespace ksdmon::calibration {
namespace {

constexpr Truth correct = Truth::correct;
constexpr Truth wrong = Truth::wrong;
constexpr Truth borderline = Truth::borderline;

Target student_t6(std::size_t d) { return student_t(d, 6); }
Target half_correlated(std::size_t d) { return correlated(d, 0.5); }

// The best product of normals for half_correlated: each variance is the conditional one.
Sampler mean_field() {
  return independent([](Random& random, Point& x, std::size_t) {
    const auto d = static_cast<double>(x.size());
    for (double& value : x) {
      value = std::sqrt((d + 1) / (2 * d)) * random.normal();
    }
  });
}

Sampler contaminated(double share, double deviation) {
  return independent([=](Random& random, Point& x, std::size_t) {
    if (random.uniform() < share) {
      x = random.normals(x.size());
      std::transform(x.begin(), x.end(), x.begin(),
                     [=](double value) { return deviation * value; });
    }
  });
}

Sampler negated() {
  Sampler sampler = independent();
  sampler.spoil_score = [](Random&, Point& score) {
    std::transform(score.begin(), score.end(), score.begin(), std::negate<>());
  };
  return sampler;
}

Sampler with_stuck_chain() {
  Sampler sampler = independent();
  sampler.move = [move = sampler.move](const Target& target, Random& random, Walkers& walkers,
                                       std::size_t chain) {
    if (chain != 1) {
      move(target, random, walkers, chain);
    }
  };
  return sampler;
}

Sampler with_copied_chain() {
  Sampler sampler = independent();
  sampler.move = [move = sampler.move](const Target& target, Random& random, Walkers& walkers,
                                       std::size_t chain) {
    move(target, random, walkers, chain);
    if (chain == 1) {
      walkers.x[1] = walkers.x[0];
    }
  };
  return sampler;
}

// Each chain keeps to one mode. They alternate by 16s too, so that every group of chains has both.
Sampler split_modes() {
  return independent([](Random&, Point& x, std::size_t chain) {
    x[0] += (chain + (chain / 16)) % 2 == 0 ? -4 : 4;
  });
}

std::vector<Scenario> standard_rows() {
  const std::vector<Shape> four_chains{{2, 4}, {10, 4}, {50, 4}};
  const Sampler one_mean_off = independent([](Random&, Point& x, std::size_t) { x[0] += 0.5; });
  std::vector<Scenario> rows{
      {"Independent draws"},
      {"AR(0.5)", correct, standard_normal, autoregressive(0.5)},
      {"MALA", correct, standard_normal, mala()},
      {"Scales from 0.001 to 1,000", correct, badly_scaled},
      {"Correlation 0.99", correct, [](std::size_t d) { return correlated(d, 0.99); }},
      {"Log-gamma", correct, log_gamma},
      {"Student-t, 6 degrees", correct, student_t6},
      {"Banana", correct, banana},
      {"NUTS, eight schools",
       correct,
       [](std::size_t) { return eight_schools(); },
       nuts(),
       {{10, 1}, {10, 4}}},
      {"NUTS, logistic regression",
       correct,
       [](std::size_t) { return logistic_regression(); },
       nuts(),
       {{5, 1}, {5, 4}}},
      {"AR(0.9), started 50 sd away", correct, standard_normal,
       started_at(50, autoregressive(0.9))},
      {"Random-walk Metropolis", correct, standard_normal, random_walk()},
      {"Unadjusted Langevin, step 0.5", wrong, standard_normal, unadjusted_langevin(0.5)},
      {"Variance x 1.5", wrong, standard_normal, rescaled(1.5)},
      {"Variance x 0.7", wrong, standard_normal, rescaled(0.7)},
      {"Mean-field, correlation 0.5", wrong, half_correlated, mean_field()},
      {"Means off by 0.3 sd", wrong, standard_normal, rescaled(1, 0.3)},
      {"One mean off by 0.5 sd", wrong, standard_normal, one_mean_off},
      {"Negated scores", wrong, standard_normal, negated()},
      {"A stuck chain", wrong, standard_normal, with_stuck_chain(), four_chains, 102},
      {"Chains in different modes", wrong, two_modes, split_modes(), four_chains, 102},
      {"One chain sent twice", wrong, standard_normal, with_copied_chain(), four_chains, 30},
      {"Unadjusted Langevin, step 0.2", borderline, standard_normal, unadjusted_langevin(0.2)},
      {"1% of draws from N(0, 100 I)", borderline, standard_normal, contaminated(0.01, 10)},
      {"Half-normal, sent constrained", borderline, half_normal}};
  rows.back().runs = 60;
  const std::map<std::string, std::vector<std::string>> causes{
      {"Unadjusted Langevin, step 0.5", {"the variance"}},
      {"Variance x 1.5", {"the variance"}},
      {"Variance x 0.7", {"the variance"}},
      {"Mean-field, correlation 0.5", {"the variance", "the correlation", "the sum of all"}},
      {"Means off by 0.3 sd", {"the mean of"}},
      {"One mean off by 0.5 sd", {"the mean of x1 "}},
      {"Negated scores", {"sign is probably wrong"}}};
  for (Scenario& row : rows) {
    if (causes.contains(row.name)) {
      row.causes = causes.at(row.name);
    }
  }
  return rows;
}

std::vector<Scenario> long_rows() {
  const std::vector<Shape> shapes{{2, 1}, {10, 4}};
  const Settings demanding{.target_ess = 20'000, .exact_draws = 0};
  const Settings patient{.min_draws = 24'576, .exact_draws = 0};
  return {
      {"MALA, target ESS 20,000", correct, standard_normal, mala(), shapes, 6, 106'496, demanding},
      {"AR(0.99)",
       correct,
       standard_normal,
       autoregressive(0.99),
       shapes,
       6,
       106'496,
       {.exact_draws = 0}},
      {"Banana, judged at 98,304 draws",
       correct,
       banana,
       independent(),
       {{2, 4}},
       3,
       106'496,
       patient},
      {"Variance x 1.05, target ESS 20,000", wrong, standard_normal, rescaled(1.05), shapes, 6,
       106'496, demanding}};
}

std::vector<Scenario> many_chain_rows() {
  std::vector<Scenario> rows;
  for (const auto& [chains, runs] :
       {std::pair<std::size_t, std::size_t>{16, 40}, {64, 20}, {1024, 2}}) {
    const std::string prefix = std::to_string(chains) + " chains: ";
    const std::vector<Shape> shapes{{2, chains}, {10, chains}};
    const std::uint64_t most = std::max<std::uint64_t>(512 * chains, 32'768);
    rows.push_back(
        {prefix + "AR(0.5)", correct, standard_normal, autoregressive(0.5), shapes, runs, most});
    rows.push_back({prefix + "AR(0.97), all started 2 sd off", correct, standard_normal,
                    started_at(2, autoregressive(0.97)), shapes, runs, most});
    rows.push_back(
        {prefix + "variance x 1.5", wrong, standard_normal, rescaled(1.5), shapes, runs, most});
    rows.push_back(
        {prefix + "different modes", wrong, two_modes, split_modes(), shapes, runs, 128 * chains});
  }
  return rows;
}

std::vector<Scenario> special_rows() {
  const std::vector<Shape> walkers{{2, 16}, {5, 32}};
  const std::vector<Shape> small{{2, 1}, {10, 4}, {2, 4}, {10, 1}};
  const Settings ensemble{.ensemble = true};
  const Settings noisy{.noisy_scores = true, .exact_draws = 20'000};
  const auto with_noise = [](Sampler sampler) {
    sampler.spoil_score = sgld(1, 3).spoil_score;
    return sampler;
  };
  return {
      {"Ensemble", correct, standard_normal, stretch_ensemble(1), walkers, 40, 131'072, ensemble},
      {"Ensemble, banana", correct, banana, stretch_ensemble(1), walkers, 10, 131'072, ensemble},
      {"Ensemble, variance x 1.5", wrong, standard_normal, stretch_ensemble(1.5), walkers, 20,
       131'072, ensemble},
      {"Noisy scores (3 sd), right draws", correct, standard_normal, with_noise(independent()),
       small, 100, 30'720, noisy},
      {"Noisy scores, means off by 0.3 sd", wrong, standard_normal, with_noise(rescaled(1, 0.3)),
       small, 100, 30'720, noisy},
      {"Noisy scores, variance x 1.5", wrong, standard_normal, with_noise(rescaled(1.5)), small,
       100, 30'720, noisy},
      {"Noisy scores not declared, right draws", correct, standard_normal,
       with_noise(independent()), small, 60},
      {"Noisy scores not declared, means off by 0.3 sd", borderline, standard_normal,
       with_noise(rescaled(1, 0.3)), small, 60},
      {"SGLD, step 0.005 (variance x 1.03)", correct, standard_normal, sgld(0.005, 3), small, 12,
       491'520, noisy},
      {"SGLD, step 0.1 (variance x 1.5)", wrong, standard_normal, sgld(0.1, 3), small, 40, 30'720,
       noisy},
      {"Importance, proposal variance 1.5", correct, standard_normal, importance(1.5, 1), small,
       100},
      {"Importance, proposal variance 9", correct, standard_normal, importance(9, 1), small, 60},
      {"Importance, proposal variance 0.4", correct, standard_normal, importance(0.4, 1), small,
       60},
      {"Importance, square roots of weights", wrong, standard_normal, importance(2, 0.5), small,
       100}};
}

std::vector<Scenario> kernel_rows() {
  const std::vector<std::pair<std::string, Settings>> kernels{
      {"Plain IMQ", {.moments = 0}},
      {"Moments 1", {.moments = 1}},
      {"Moments 4", {.moments = 4}},
      {"Gaussian", {.base = BaseKernel::gaussian}},
      {"Matern 3/2", {.base = BaseKernel::matern}},
      {"Student-t diffusion", {.diffusion = Diffusion::student_t}}};
  std::vector<Scenario> rows;
  for (const auto& [name, settings] : kernels) {
    rows.push_back({.name = name + ": MALA", .sampler = mala(), .runs = 60, .settings = settings});
    rows.push_back({.name = name + ": variance x 0.7",
                    .truth = wrong,
                    .sampler = rescaled(0.7),
                    .runs = 60,
                    .settings = settings});
  }
  for (const auto& [name, settings] :
       {std::pair<std::string, Settings>{"Langevin", {}}, kernels.back()}) {
    rows.push_back(
        {.name = name + ": Student-t", .target = student_t6, .runs = 60, .settings = settings});
    rows.push_back({.name = name + ": Student-t, 1% far outliers",
                    .truth = borderline,
                    .target = student_t6,
                    .sampler = contaminated(0.01, 100),
                    .runs = 60,
                    .settings = settings});
  }
  return rows;
}

}  // namespace

std::vector<Table> tables() {
  return {{"standard", standard_rows()}, {"subtle", subtle_rows()},   {"awkward", awkward_rows()},
          {"wide", wide_rows()},         {"models", model_rows()},    {"long", long_rows()},
          {"chains", many_chain_rows()}, {"special", special_rows()}, {"kernels", kernel_rows()}};
}

}  // namespace ksdmon::calibration
