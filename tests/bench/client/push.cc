// What a push and a poll cost the sampler's thread at d = 10, in wall time, while a real server
// takes the draws. `keep_in_vector` is the yardstick: a sampler that stores its draws and scores.
#include <benchmark/benchmark.h>
#include <ksdmon/client.h>

#include <Eigen/Core>
#include <algorithm>
#include <chrono>
#include <random>
#include <vector>

#include "client/cli/demo/private_server.h"

namespace {

constexpr int dimension = 10;
constexpr int burst_draws = 200'000;
constexpr int paced_draws = 20'000;

using Clock = std::chrono::steady_clock;

const Eigen::MatrixXd& positions() {
  static const Eigen::MatrixXd values = [] {
    std::mt19937_64 random(1);
    std::normal_distribution<double> normal;
    return Eigen::MatrixXd(
        Eigen::MatrixXd::NullaryExpr(dimension, 1024, [&] { return normal(random); }));
  }();
  return values;
}

// A run on a server of its own, which is known to be taking draws.
class LiveChain {
 public:
  LiveChain() {
    push(0);
    while (client_.get_run(spec_.name).report.draws == 0) {
    }
  }

  void push(int draw) {
    const auto position = positions().col(draw % positions().cols());
    score_ = -position;
    chain_.push(position, score_);
    benchmark::DoNotOptimize(chain_.should_stop());
  }

  // A detached run ignores pushes, which would flatter the figure.
  void check(benchmark::State& state) const {
    if (const auto error = run_.error()) {
      state.SkipWithError(error->what());
    }
  }

 private:
  ksdmon::cli::PrivateServer server_;
  ksdmon::Client client_{{.server = server_.address()}};
  ksdmon::RunSpec spec_{.name = "push", .dimension = dimension, .settings = {.advisory = true}};
  bool created_ = client_.create_run(spec_);
  // The draws that the server is behind with are of no interest afterwards.
  ksdmon::Run run_ = client_.open_run(spec_, {.finish_timeout = ksdmon::Seconds(0),
                                              .on_warning = [](const std::string& /*warning*/) {}});
  ksdmon::Chain chain_ = run_.chain(0);
  Eigen::VectorXd score_{dimension};
};

void keep_in_vector(benchmark::State& state) {
  std::vector<double> kept;
  Eigen::VectorXd score(dimension);
  for (int draw = 0; state.KeepRunning(); ++draw) {
    const auto position = positions().col(draw % positions().cols());
    score = -position;
    kept.insert(kept.end(), position.data(), position.data() + dimension);
    kept.insert(kept.end(), score.data(), score.data() + dimension);
    benchmark::DoNotOptimize(kept.data());
  }
}

// Far faster than the server, so the buffer grows into fresh memory.
void push_in_a_burst(benchmark::State& state) {
  LiveChain chain;
  for (int draw = 0; state.KeepRunning(); ++draw) {
    chain.push(draw);
  }
  chain.check(state);
}

// As from a sampler that computes for some microseconds a draw. One reading of the clock is
// included.
void push_between_steps(benchmark::State& state) {
  LiveChain chain;
  std::vector<double> seconds;
  seconds.reserve(paced_draws);
  for (int draw = 0; state.KeepRunning(); ++draw) {
    const auto step_ends = Clock::now() + std::chrono::microseconds(state.range(0));
    Clock::time_point start;
    while ((start = Clock::now()) < step_ends) {
    }
    chain.push(draw);
    seconds.push_back(ksdmon::Seconds(Clock::now() - start).count());
    state.SetIterationTime(seconds.back());
  }
  chain.check(state);
  std::ranges::sort(seconds);
  state.counters["median_ns"] = 1e9 * seconds[seconds.size() / 2];
  state.counters["p99_ns"] = 1e9 * seconds[seconds.size() * 99 / 100];
}

BENCHMARK(keep_in_vector)->Iterations(burst_draws)->UseRealTime();
BENCHMARK(push_in_a_burst)->Iterations(burst_draws)->UseRealTime();
BENCHMARK(push_between_steps)
    ->ArgName("microseconds")
    ->Arg(10)
    ->Arg(100)
    ->Iterations(paced_draws)
    ->UseManualTime();

}  // namespace

BENCHMARK_MAIN();
