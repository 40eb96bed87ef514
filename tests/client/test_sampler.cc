// A sampler for the end-to-end tests: independent Gaussian draws, whose scores are those of N(0,
// I). Its argument is a JSON object with a "spec" and the options read below. It prints one JSON
// object.
#include <ksdmon/client.h>

#include <iostream>
#include <nlohmann/json.hpp>
#include <random>
#include <thread>
#include <vector>

#include "core/json/json.h"

namespace {

using nlohmann::json;

struct Plan {
  ksdmon::RunSpec spec;
  std::uint64_t draws;  // At most, per chain.
  std::size_t threads;
  double sd;
  ksdmon::Seconds pause;  // After each sweep over a thread's chains.
  std::optional<std::uint64_t> nan_at;
  std::string weights;  // "", "plain" or "log".
};

struct Sampler {
  ksdmon::Chain chain;
  std::mt19937_64 random;
  std::uint64_t draws = 0;
  std::vector<ksdmon::Outcome> stops;
  bool stopped_on_own_thread = false;
};

void draw_once(const Plan& plan, Sampler& sampler) {
  std::normal_distribution<double> normal(0, plan.sd);
  std::vector<double> position;
  std::vector<double> score;
  double log_weight = 0;  // Of importance sampling, from N(0, sd^2) to N(0, 1).
  for (std::size_t index = 0; index < plan.spec.dimension; ++index) {
    const double x = normal(sampler.random);
    position.push_back(x);
    score.push_back(sampler.draws == plan.nan_at ? std::nan("") : -x);
    log_weight += x * x * ((1 / (plan.sd * plan.sd)) - 1) / 2;
  }
  ksdmon::DrawExtras extras;
  if (plan.weights == "plain") {
    extras.weight = std::exp(log_weight);
  } else if (plan.weights == "log") {
    extras.log_weight = log_weight + 5000;
  }
  sampler.chain.push(position, score, extras);
  ++sampler.draws;
}

void sample(const Plan& plan, std::vector<Sampler>& samplers, std::size_t thread) {
  for (std::size_t index = thread; index < samplers.size(); index += plan.threads) {
    Sampler& sampler = samplers[index];
    sampler.chain.on_stop(
        [&sampler, own = std::this_thread::get_id()](const ksdmon::Outcome& stop) {
          sampler.stops.push_back(stop);
          sampler.stopped_on_own_thread = std::this_thread::get_id() == own;
        });
  }
  for (bool busy = true; busy; std::this_thread::sleep_for(plan.pause)) {
    busy = false;
    for (std::size_t index = thread; index < samplers.size(); index += plan.threads) {
      if (samplers[index].stops.empty() && samplers[index].draws < plan.draws) {
        draw_once(plan, samplers[index]);
        busy = true;
      }
    }
  }
}

json run_plan(const json& given) {
  const Plan plan{.spec = given.at("spec"),
                  .draws = given.value("draws", std::uint64_t{1'000'000}),
                  .threads = given.value("threads", std::size_t{1}),
                  .sd = given.value("sd", 1.0),
                  .pause = ksdmon::Seconds(given.value("pause", 0.0)),
                  .nan_at = given.contains("nan_at")
                                ? std::optional<std::uint64_t>(given.at("nan_at"))
                                : std::nullopt,
                  .weights = given.value("weights", "")};
  const ksdmon::Client client({.timeout = ksdmon::Seconds(given.value("timeout", 60.0))});
  ksdmon::Run run = client.open_run(plan.spec, {.finish_timeout = ksdmon::Seconds(100)});
  std::vector<Sampler> samplers;
  samplers.reserve(plan.spec.chains);
  for (std::size_t index = 0; index < plan.spec.chains; ++index) {
    samplers.push_back({.chain = run.chain(index), .random = std::mt19937_64(index + 1)});
  }
  {
    std::vector<std::jthread> threads;
    threads.reserve(plan.threads);
    for (std::size_t thread = 0; thread < plan.threads; ++thread) {
      threads.emplace_back([&, thread] { sample(plan, samplers, thread); });
    }
  }
  const std::optional<ksdmon::Report> report = run.finish();
  json result = {{"report", report ? json(*report) : json()},
                 {"error", run.error() ? json(run.error()->what()) : json()}};
  for (const Sampler& sampler : samplers) {
    result["chains"].push_back({{"draws", sampler.draws},
                                {"stops", sampler.stops},
                                {"stopped_on_own_thread", sampler.stopped_on_own_thread}});
  }
  return result;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    std::cout << run_plan(json::parse(argc > 1 ? argv[1] : "")) << '\n';
    return 0;
  } catch (const std::exception& fault) {
    std::cerr << fault.what() << '\n';
    return 1;
  }
}
