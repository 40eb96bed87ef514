// The search for a field whose Stein identity fails: a witness that the draws are not the target's.
// Everything about a field, its coordinates included, is chosen on one half of the draws and tested
// on the other, and then the halves swap. So a wide search costs the test nothing. Cross-fitting is
// from Chernozhukov et al. (2018); witnesses on held-out draws from Jitkrittum et al. (2017).
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "core/parallel/thread_pool.h"
#include "core/statistics/density_gaps.h"
#include "core/statistics/field_choice.h"
#include "core/statistics/split_sample.h"
#include "core/statistics/subject.h"

namespace ksdmon::core {

struct Witness {
  [[nodiscard]] bool is_tail() const {
    return aspect == Aspect::lower_tail || aspect == Aspect::upper_tail;
  }
  [[nodiscard]] bool is_unreached_tail() const { return is_tail() && sign <= 0; }

  Aspect aspect = Aspect::mean;
  TestedMean mean;   // Of a unit field that was chosen to make it positive.
  double width = 1;  // How many separate errors add up in it.
  bool is_rotated = false;
  bool drives_itself = false;   // Its driver includes the coordinates that it moves.
  bool is_conditional = false;  // Its coordinates keep their correlations.

  // The rest is from the half on which it fails more.
  Subject subject;  // Of a bend or joint tails, the one that sets the other's centre or spread.
  Subject other;
  double sign = 1;      // Positive where the draws have too much of the aspect.
  double of_draws = 0;  // As in FieldTerms, as shares of the mean.
  double of_target = 0;
  double linearity = 0;  // The squared correlation of u and t in the coordinates that it moves.
};

struct SlowDirection {
  Subject subject;
  double ess = 1e18;            // The least of its mean's and its variance's.
  double correlation_time = 1;  // The longest of any direction, going by lag 1.
};

struct Search {
  std::vector<Witness> witnesses;
  SlowDirection slowest;  // Of the directions that were found.
  // By what factor all identities scatter more than their errors say, if surely they do.
  double scatter = 1;
  std::vector<DensityGap> gaps;  // Where log densities seem to contradict the scores.
};

Search search_for_witnesses(const SplitSample& sample, ThreadPool& pool);

}  // namespace ksdmon::core
