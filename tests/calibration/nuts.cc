#include "tests/calibration/nuts.h"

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
  Trajectory(const Target& target, Random& random, const Point& x)
      : target_(target), random_(random), origin_{x, random.normals(x.size()), Point(x.size())} {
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
      const double scaled = step * std::sqrt(target_.variance[j]);
      phase.momentum[j] += scaled * phase.score[j] / 2;
      phase.x[j] += scaled * phase.momentum[j];
    }
    const double density = target_.log_density(phase.x, phase.score);
    for (std::size_t j = 0; j < phase.x.size(); ++j) {
      phase.momentum[j] += step * std::sqrt(target_.variance[j]) * phase.score[j] / 2;
    }
    phase.log_weight = density - kinetic(phase);
    return phase;
  }

  [[nodiscard]] bool turns(const Tree& tree, double step) const {
    double at_start = 0;
    double at_end = 0;
    for (std::size_t j = 0; j < tree.pick.size(); ++j) {
      const double span = step * (tree.end.x[j] - tree.start.x[j]) / std::sqrt(target_.variance[j]);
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
      return change > -500 ? std::optional(Tree{next, next, next.x, std::exp(change)})
                           : std::nullopt;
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
  Random& random_;
  Phase origin_;
};

}  // namespace

void nuts_step(const Target& target, double step_size, Random& random, Point& x) {
  x = Trajectory(target, random, x).explore(step_size);
}

}  // namespace ksdmon::calibration
