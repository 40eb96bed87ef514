#include "core/stein/feature_sums.h"

#include <algorithm>
#include <utility>

#include "core/kernels/simd/loops.h"
#include "core/parallel/parallel_if_long.h"

namespace ksdmon::core {
namespace {

void add_features_to(std::vector<double>& sum, const std::vector<double>& term) {
  sum.resize(std::max(sum.size(), term.size()));
  const double one = 1;
  multiply_add({.rows = 1, .depth = 1, .columns = term.size()}, &one, term.data(), sum.data());
}

void add_features_to(SharedArray& sum, const std::vector<double>& term) {
  auto next = std::make_shared<std::vector<double>>(*sum.values);
  add_features_to(*next, term);
  sum.values = std::move(next);
}

double feature_product(const std::vector<double>& a, const std::vector<double>& b) {
  return a.empty() || b.empty() ? 0 : inner_product(a, b.data());
}

}  // namespace

FeatureSums::FeatureSums(std::unique_ptr<FeatureMap> map, std::size_t blocks, std::size_t chains)
    : map_(std::move(map)), block_sums_(blocks), chain_sums_(chains), chain_norms_(chains) {}

void FeatureSums::add(const Points& points, ThreadPool& pool) {
  constexpr std::size_t longest_stretch = 512;
  constexpr std::size_t stretches_at_once = 32;
  std::vector<Features> sums(stretches_at_once);
  for (std::size_t end = 0; end < points.size();) {
    std::vector<std::size_t> cuts{end};
    while (end < points.size() && cuts.size() <= stretches_at_once) {
      const std::size_t limit = std::min(points.size(), end + longest_stretch);
      while (end < limit && points.bins[end] == points.bins[cuts.back()]) {
        ++end;
      }
      cuts.push_back(end);
    }
    const double cost = nanoseconds_per_point() * static_cast<double>(end - cuts.front());
    parallel_if_long(pool, cuts.size() - 1, cost, [&](std::size_t k) {
      sums[k].assign(map_->size(), 0.0);
      map_->add_features(points, cuts[k], cuts[k + 1] - cuts[k], sums[k].data());
    });
    for (std::size_t k = 0; k + 1 < cuts.size(); ++k) {
      const Bin bin = points.bins[cuts[k]];
      add_features_to(block_sums_[bin.block], sums[k]);
      add_features_to(chain_sums_[bin.chain], sums[k]);
      add_features_to(total_, sums[k]);
      chain_norms_[bin.chain].reset();
    }
  }
}

void FeatureSums::scale_weights(double factor) {
  const auto scale = [factor](Features& features) {
    for (double& feature : features) {
      feature *= factor;
    }
  };
  for (auto* sums : {&block_sums_, &chain_sums_}) {
    for (SharedArray& sum : *sums) {
      auto scaled = std::make_shared<Features>(*sum.values);
      scale(*scaled);
      sum.values = std::move(scaled);
    }
  }
  scale(total_);
  std::fill(chain_norms_.begin(), chain_norms_.end(), std::nullopt);
}

double FeatureSums::total() const { return feature_product(total_, total_); }

double FeatureSums::of_chain(std::size_t chain) const {
  if (!chain_norms_[chain]) {
    chain_norms_[chain] = feature_product(*chain_sums_[chain].values, *chain_sums_[chain].values);
  }
  return *chain_norms_[chain];
}

void FeatureSums::add_gram(const Grouping& grouping, GroupGram& gram) const {
  std::vector<Features> sums(grouping.groups);
  for (std::size_t block = 0; block < block_sums_.size(); ++block) {
    if (grouping.group_of[block] != Grouping::left_out) {
      add_features_to(sums[grouping.group_of[block]], *block_sums_[block].values);
    }
  }
  for (std::size_t a = 0; a < sums.size(); ++a) {
    gram(a, a) += feature_product(sums[a], sums[a]);
    for (std::size_t b = 0; b < a; ++b) {
      const double product = feature_product(sums[a], sums[b]);
      gram(a, b) += product;
      gram(b, a) += product;
    }
  }
}

double FeatureSums::nanoseconds_per_point() const {
  return 50 + (0.3 * static_cast<double>(map_->size()));
}

}  // namespace ksdmon::core
