#include "core/modes/clusters.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

#include "core/draws/window.h"

namespace ksdmon::core {
namespace {

using Members = std::vector<std::size_t>;

constexpr std::size_t most_tried_draws = 600;
constexpr std::size_t most_groups_made = 300;

double square_distance(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0, std::plus<>(),
                               [](double x, double y) { return (x - y) * (x - y); });
}

// Here a row is a draw.
std::vector<double> centre_of(const Matrix& points, const Members& members) {
  std::vector<double> centre(points.columns);
  for (const std::size_t i : members) {
    std::ranges::transform(centre, points[i], centre.begin(), std::plus<>());
  }
  for (double& value : centre) {
    value /= static_cast<double>(members.size());
  }
  return centre;
}

// Around draws of which every other is taken at random, and the rest by their squared distance
// from the earlier ones, so that small modes get a cell too.
std::vector<Members> small_cells(const Matrix& points) {
  const std::size_t count = std::clamp<std::size_t>(points.rows / 24, 2, 16 + (2 * points.columns));
  std::vector<double> distances(points.rows, std::numeric_limits<double>::max());
  std::vector<std::size_t> nearest(points.rows);
  std::vector<double> running(points.rows);
  for (std::size_t cell = 0; cell < count; ++cell) {
    std::size_t seed = scrambled(cell + 1) % points.rows;
    if (cell % 2 == 1) {
      std::partial_sum(distances.begin(), distances.end(), running.begin());
      const double mark =
          running.back() * static_cast<double>(seed) / static_cast<double>(points.rows);
      seed = static_cast<std::size_t>(std::ranges::lower_bound(running, mark) - running.begin());
    }
    for (std::size_t i = 0; i < points.rows; ++i) {
      if (const double distance = square_distance(points[i], points[seed]);
          distance < distances[i]) {
        distances[i] = distance;
        nearest[i] = cell;
      }
    }
  }
  std::vector<Members> cells(count);
  for (std::size_t i = 0; i < points.rows; ++i) {
    cells[nearest[i]].push_back(i);
  }
  std::erase_if(cells, [](const Members& cell) { return cell.empty(); });
  return cells;
}

class Merger {
 public:
  Merger(const Subspace& space, std::span<const double> weights, const ValleySearch& search)
      : values_(transposed(space.values)),
        scores_(transposed(space.scores)),
        offsets_(transposed(space.offsets)),
        weights_(weights),
        search_(search) {
    for (Members& cell : small_cells(offsets_)) {
      groups[next_++] = group_of(std::move(cell));
    }
    while (const auto pair = nearest_untried()) {
      try_pair(*pair);
    }
  }

  struct Group {
    Members members;
    std::vector<double> offset;
    std::vector<double> centre;
    Matrix scatter;
  };
  using Pair = std::pair<std::size_t, std::size_t>;

  std::map<std::size_t, Group> groups;
  std::map<Pair, std::vector<double>> valleys;  // The direction across each.

 private:
  [[nodiscard]] Group group_of(Members members) const {
    Group group{.offset = centre_of(offsets_, members), .centre = centre_of(values_, members)};
    Matrix gaps(members.size(), values_.columns);
    for (std::size_t k = 0; k < members.size(); ++k) {
      std::ranges::transform(values_[members[k]], group.centre, gaps[k].begin(), std::minus<>());
    }
    gaps = transposed(gaps);
    group.scatter = row_products(gaps, gaps);
    group.members = std::move(members);
    return group;
  }

  [[nodiscard]] std::optional<Pair> nearest_untried() const {
    std::optional<Pair> nearest;
    double least = std::numeric_limits<double>::infinity();
    for (auto a = groups.begin(); a != groups.end(); ++a) {
      for (auto b = std::next(a); b != groups.end(); ++b) {
        const double distance = square_distance(a->second.offset, b->second.offset);
        if (distance < least && !valleys.contains({a->first, b->first})) {
          least = distance;
          nearest = {a->first, b->first};
        }
      }
    }
    return nearest;
  }

  // Along Fisher's discriminant, with the scores of a move from one centre to the other.
  void try_pair(const Pair& pair) {
    Group& a = groups[pair.first];
    Group& b = groups[pair.second];
    Matrix step(1, values_.columns);
    std::ranges::transform(b.centre, a.centre, step.values.begin(), std::minus<>());
    Matrix scatter = a.scatter;
    std::ranges::transform(scatter.values, b.scatter.values, scatter.values.begin(), std::plus<>());
    for (std::size_t j = 0; j < scatter.rows; ++j) {
      scatter[j][j] += static_cast<double>(scatter.rows);
    }
    const std::vector<double> across = product(step, inverse_of(scatter).value_or(scatter)).values;
    const auto dot = [](std::span<const double> x, const std::vector<double>& y) {
      return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
    };
    const double length = dot(across, step.values);
    // Some hundred draws of each group show a valley as well as all would.
    std::vector<ScoredValue> line;
    for (const Members* members : {&a.members, &b.members}) {
      const std::size_t stride = 1 + (members->size() / most_tried_draws);
      for (std::size_t k = 0; k < members->size() && length > 0; k += stride) {
        const std::size_t i = (*members)[k];
        line.push_back({dot(values_[i], across), dot(scores_[i], step.values) / length,
                        static_cast<double>(stride) * weights_[i]});
      }
    }
    const std::optional<Valley> valley = find_valley(std::move(line), search_);
    Members both = a.members;
    both.insert(both.end(), b.members.begin(), b.members.end());
    std::array<Members, 2> sides;
    for (std::size_t k = 0; k < both.size() && valley; ++k) {
      sides[dot(values_[both[k]], across) > valley->cut ? 1 : 0].push_back(both[k]);
    }
    if (!sides[0].empty() && !sides[1].empty()) {
      // Groups that have traded many draws are new, and must be tried against the others again.
      const auto has_changed = [](const Members& now, const Members& before) {
        return 4 * std::min(now.size(), before.size()) < 3 * std::max(now.size(), before.size());
      };
      Pair kept = pair;
      if (next_ < most_groups_made &&
          (has_changed(sides[0], a.members) || has_changed(sides[1], b.members))) {
        groups.erase(pair.first);
        groups.erase(pair.second);
        kept = {next_, next_ + 1};
        next_ += 2;
      }
      groups[kept.first] = group_of(std::move(sides[0]));
      groups[kept.second] = group_of(std::move(sides[1]));
      valleys[kept] = across;
      return;
    }
    groups[next_++] = merged(a, b, std::move(both));
    groups.erase(pair.first);
    groups.erase(pair.second);
  }

  static Group merged(const Group& a, const Group& b, Members both) {
    const double share = static_cast<double>(b.members.size()) / static_cast<double>(both.size());
    const double pull = share * static_cast<double>(a.members.size());
    Group group{std::move(both), a.offset, a.centre, a.scatter};
    for (std::size_t i = 0; i < a.centre.size(); ++i) {
      group.offset[i] = std::lerp(a.offset[i], b.offset[i], share);
      group.centre[i] = std::lerp(a.centre[i], b.centre[i], share);
      for (std::size_t j = 0; j < a.centre.size(); ++j) {
        group.scatter[i][j] +=
            b.scatter[i][j] + (pull * (b.centre[i] - a.centre[i]) * (b.centre[j] - a.centre[j]));
      }
    }
    return group;
  }

  Matrix values_;
  Matrix scores_;
  Matrix offsets_;
  std::span<const double> weights_;
  ValleySearch search_;
  std::size_t next_ = 0;
};

}  // namespace

Clusters clusters_in(const Subspace& space, std::span<const double> weights,
                     const ValleySearch& search) {
  Merger merger(space, weights, search);
  Matrix across(0, space.directions.rows);
  for (const auto& [pair, direction] : merger.valleys) {
    if (merger.groups.contains(pair.first) && merger.groups.contains(pair.second)) {
      across.append(direction);
    }
  }
  Clusters clusters{.directions = product(orthonormal_rows(across), space.directions)};
  for (auto& [id, group] : merger.groups) {
    clusters.groups.push_back(std::move(group.members));
  }
  return clusters;
}

}  // namespace ksdmon::core
