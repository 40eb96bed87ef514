#include <ksdmon/client.h>

#include <iostream>
#include <random>
#include <vector>

int main() {
  const ksdmon::Client client;
  ksdmon::Run run = client.open_run({.name = "consumer", .dimension = 1});
  ksdmon::Chain chain = run.chain(0);
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  for (int draw = 0; draw < 2000; ++draw) {
    const double x = normal(random);
    chain.push(std::vector{x}, std::vector{-x});
  }
  std::cout << ksdmon::name_of(run.finish().value().verdict) << '\n';
}
