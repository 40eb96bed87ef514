// Metropolis-adjusted Langevin on a Gaussian, until the monitor says that it has enough draws.
// It talks to the server in $KSDMON_SERVER, or else to 127.0.0.1:50051.
#include <ksdmon/client.h>

#include <Eigen/Core>
#include <cmath>
#include <iostream>
#include <random>
#include <thread>

using Vector = Eigen::Vector3d;

double log_density(const Vector& x) { return -x.squaredNorm() / 2; }
Vector score(const Vector& x) { return -x; }  // The gradient of the log density.

int main(int argc, char** argv) {
  const ksdmon::Client client;
  ksdmon::Run run = client.open_run({.name = argc > 1 ? argv[1] : "example", .dimension = 3});
  ksdmon::Chain chain = run.chain(0);
  chain.on_stop([](const ksdmon::Outcome& stop) { std::cout << "stop: " << stop.reason << '\n'; });

  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  std::uniform_real_distribution<double> uniform;
  const double step = 0.8;
  const auto log_flow = [&](const Vector& from, const Vector& to) {
    return log_density(from) - ((to - from - step * score(from)).squaredNorm() / (4 * step));
  };

  Vector x = Vector::Constant(3.0);
  for (int draw = 0; draw < 100'000 && !chain.should_stop(); ++draw) {
    const Vector noise{normal(random), normal(random), normal(random)};
    const Vector proposal = x + step * score(x) + std::sqrt(2 * step) * noise;
    if (std::log(uniform(random)) < log_flow(proposal, x) - log_flow(x, proposal)) {
      x = proposal;
    }
    chain.push(x, score(x), {.log_density = log_density(x)});
    std::this_thread::sleep_for(ksdmon::Seconds(2e-4));  // A real model takes its time.
  }

  if (const auto report = run.finish()) {
    std::cout << ksdmon::name_of(report->verdict) << " with " << report->draws << " draws; discard "
              << report->first_kept_draw.value_or(0) << " as burn-in\n";
  }
}
