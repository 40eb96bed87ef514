#include "tests/calibration/nuts.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace ksdmon::calibration {
namespace {

struct Phase {
  Point x;
  Point momentum;
  Point score;
  double log_weight = 0;
};

struct Tree {
  Phase start;
  Phase end;  // In the direction of growth.
  Point pick;
  double weight = 0;
};

class Trajectory {
 public:
  Trajectory(const Target& target, const Point& scales, Random& random, const Point& x)
      : target_(target),
        scales_(scales),
        random_(random),
        origin_{x, random.normals(x.size()), Point(x.size())} {
    origin_.log_weight = target.log_density(x, origin_.score) - kinetic(origin_);
  }

  Point explore(double step) {
    Tree tree{origin_, origin_, origin_.x, 1};
    for (int depth = 0; depth < 10; ++depth) {
      if (random_.uniform() < 0.5) {
        std::swap(tree.start, tree.end);
        step = -step;
      }
      const std::optional<Tree> branch = grow(tree.end, step, depth);
      if (!branch) {
        break;
      }
      join(tree, *branch, branch->weight / tree.weight);
      if (turns(tree, step)) {
        break;
      }
    }
    return tree.pick;
  }

  [[nodiscard]] Transition transition() const { return {acceptances_ / steps_, divergent_}; }

 private:
  static double kinetic(const Phase& phase) {
    double sum = 0;
    for (const double p : phase.momentum) {
      sum += p * p / 2;
    }
    return sum;
  }

  [[nodiscard]] Phase leapfrog(Phase phase, double step) const {
    for (std::size_t j = 0; j < phase.x.size(); ++j) {
      const double scaled = step * scales_[j];
      phase.momentum[j] += scaled * phase.score[j] / 2;
      phase.x[j] += scaled * phase.momentum[j];
    }
    const double density = target_.log_density(phase.x, phase.score);
    for (std::size_t j = 0; j < phase.x.size(); ++j) {
      phase.momentum[j] += step * scales_[j] * phase.score[j] / 2;
    }
    phase.log_weight = density - kinetic(phase);
    return phase;
  }

  [[nodiscard]] bool turns(const Tree& tree, double step) const {
    double at_start = 0;
    double at_end = 0;
    for (std::size_t j = 0; j < tree.pick.size(); ++j) {
      const double span = step * (tree.end.x[j] - tree.start.x[j]) / scales_[j];
      at_start += span * tree.start.momentum[j];
      at_end += span * tree.end.momentum[j];
    }
    return at_start < 0 || at_end < 0;
  }

  void join(Tree& tree, const Tree& branch, double chance) {
    if (random_.uniform() < chance) {
      tree.pick = branch.pick;
    }
    tree.end = branch.end;
    tree.weight += branch.weight;
  }

  // Empty if the branch diverges or turns back on itself.
  std::optional<Tree> grow(const Phase& from, double step, int depth) {
    if (depth == 0) {
      const Phase next = leapfrog(from, step);
      const double change = next.log_weight - origin_.log_weight;
      steps_ += 1;
      divergent_ = !(change > -1000);
      acceptances_ += divergent_ ? 0 : std::exp(std::min(change, 0.0));
      return divergent_
                 ? std::nullopt
                 : std::optional(Tree{next, next, next.x, std::exp(std::min(change, 500.0))});
    }
    std::optional<Tree> tree = grow(from, step, depth - 1);
    const std::optional<Tree> branch = tree ? grow(tree->end, step, depth - 1) : std::nullopt;
    if (!branch) {
      return std::nullopt;
    }
    join(*tree, *branch, branch->weight / (tree->weight + branch->weight));
    return turns(*tree, step) ? std::nullopt : tree;
  }

  const Target& target_;
  const Point& scales_;
  Random& random_;
  Phase origin_;
  double acceptances_ = 0;
  double steps_ = 0;
  bool divergent_ = false;
};

// Runs `draws` transitions, steering the step toward the acceptance rate. Returns the draws'
// scales.
Point adapt_step(const Target& target, double acceptance, int draws, Tuning& tuning, Random& random,
                 Point& x) {
  const double anchor = std::log(10 * tuning.step);
  double shortfall = 0;
  double mean_log_step = 0;
  Point means(x.size());
  Point squares(x.size());
  for (int i = 1; i <= draws; ++i) {
    shortfall +=
        (acceptance - nuts_step(target, tuning, random, x).acceptance - shortfall) / (i + 10);
    tuning.step = std::exp(anchor - (20 * std::sqrt(i) * shortfall));
    mean_log_step += (std::log(tuning.step) - mean_log_step) / std::pow(i, 0.75);
    for (std::size_t j = 0; j < x.size(); ++j) {
      const double gap = x[j] - means[j];
      means[j] += gap / i;
      squares[j] += gap * (x[j] - means[j]);
    }
  }
  tuning.step = std::exp(mean_log_step);
  std::ranges::for_each(squares, [=](double& sum) { sum = std::sqrt((sum + 5e-3) / (draws + 5)); });
  return squares;
}

}  // namespace

Transition nuts_step(const Target& target, const Tuning& tuning, Random& random, Point& x) {
  Trajectory trajectory(target, tuning.scales, random, x);
  x = trajectory.explore(tuning.step);
  return trajectory.transition();
}

Tuning warm_up(const Target& target, double acceptance, Random& random, Point& x) {
  Tuning tuning{0.1, Point(x.size(), 1)};
  adapt_step(target, acceptance, 50, tuning, random, x);
  for (const int window : {25, 50, 125}) {
    tuning.scales = adapt_step(target, acceptance, window, tuning, random, x);
  }
  adapt_step(target, acceptance, 50, tuning, random, x);
  return tuning;
}

Tuning tuning_for(const Target& target, double step) {
  Tuning tuning{step, target.variance};
  std::ranges::for_each(tuning.scales, [](double& scale) { scale = std::sqrt(scale); });
  return tuning;
}

}  // namespace ksdmon::calibration
