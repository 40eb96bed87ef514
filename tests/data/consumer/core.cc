#include <ksdmon/core.h>
#include <ksdmon/names.h>

#include <iostream>
#include <random>
#include <vector>

int main() {
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  std::vector<double> x;
  std::vector<double> scores;
  for (int draw = 0; draw < 2000; ++draw) {
    x.push_back(normal(random));
    scores.push_back(-x.back());
  }
  const std::vector<ksdmon::DrawsView> chains{
      {.count = x.size(), .positions = x, .scores = scores}};
  std::cout << ksdmon::name_of(ksdmon::evaluate({.dimension = 1}, chains).report.verdict) << '\n';
}
