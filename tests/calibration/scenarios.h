#pragma once

#include <ksdmon/settings.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tests/calibration/samplers.h"

namespace ksdmon::calibration {

enum class Truth : std::uint8_t {
  correct,     // Must not be called biased.
  wrong,       // Must not converge.
  borderline,  // Wrong by about the tolerance, or in a known blind spot: reported only.
};

struct Shape {
  std::size_t dimension;
  std::size_t chains;
};

// One row of the calibration table. Its runs take the shapes in turn.
struct Scenario {
  std::string name;
  Truth truth = Truth::correct;
  std::function<Target(std::size_t)> target = standard_normal;
  Sampler sampler = independent();
  std::vector<Shape> shapes{{2, 1}, {10, 4}, {50, 1}, {2, 4}, {10, 1}, {50, 4}};
  std::size_t runs = 180;
  std::uint64_t most_draws = 7680;  // Over all chains.
  Settings settings;
  std::vector<std::string> causes;       // The reason for `biased` should hold one of these.
  std::string warning;                   // The code that a run should end with.
  std::function<Target(Random&)> model;  // Instead of `target`, with new data for each run.
};

struct Table {
  std::string name;
  std::vector<Scenario> rows;
};

std::vector<Table> tables();

}  // namespace ksdmon::calibration
