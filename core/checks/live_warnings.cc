#include "core/checks/live_warnings.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "core/epoch/block_layout.h"
#include "core/epoch/epoch.h"

namespace ksdmon::core {
namespace {

// Cuts the chains that can be inspected to the length of the shortest of them.
std::vector<std::uint64_t> equalised(std::vector<std::uint64_t> lengths) {
  std::uint64_t shortest = std::numeric_limits<std::uint64_t>::max();
  for (const std::uint64_t length : lengths) {
    shortest = length >= least_inspected_length ? std::min(shortest, length) : shortest;
  }
  for (std::uint64_t& length : lengths) {
    length = length >= least_inspected_length ? shortest : 0;
  }
  return lengths;
}

}  // namespace

std::vector<Notice> LiveWarnings::about(const std::vector<std::uint64_t>& lengths,
                                        std::uint64_t divergent) {
  // With very many chains, one or another of them is always passing a mark.
  std::vector<std::uint64_t> marks =
      lengths.size() > max_chain_groups ? equalised(lengths) : lengths;
  std::transform(marks.begin(), marks.end(), marks.begin(), look_at_or_before);
  if (marks != inspected_) {
    inspect(marks);
  }
  std::vector<Finding> all = findings_;
  all.push_back(find_missing_chains(lengths));
  if (divergent > 0) {
    all.emplace_back(Notice{
        "divergences", fmt::format("{} of {} draws {} divergent: the sampler may be missing a "
                                   "narrow region, which the KSD cannot see",
                                   divergent, total_of(lengths), divergent == 1 ? "is" : "are")});
  }
  all.push_back(tails_);
  std::vector<Notice> warnings;
  for (const Finding& finding : all) {
    if (finding) {
      warnings.push_back(*finding);
    }
  }
  return warnings;
}

void LiveWarnings::inspect(const std::vector<std::uint64_t>& lengths) {
  const auto sample_of = [this](const std::vector<std::uint64_t>& ends, double skipped) {
    return sample_chains(source_, spec_.dimension, ends, skipped);
  };
  const ChainSample latest = sample_of(lengths, 0.5);
  const std::vector<std::uint64_t> equal = equalised(lengths);
  findings_ = {find_negated_scores(spec_, latest),
               find_stuck_chains(latest, first_look / 2),
               find_disagreement(spec_, latest),
               equal == lengths ? find_duplicate_chains(latest)
                                : find_duplicate_chains(sample_of(equal, 0.5)),
               find_constant_parameters(spec_, latest),
               find_bounded_support(spec_, latest)};
  inspected_ = lengths;

  // This one estimates a frame, so it waits for a doubling.
  std::vector<std::uint64_t> doublings = lengths;
  std::transform(doublings.begin(), doublings.end(), doublings.begin(),
                 std::bit_floor<std::uint64_t>);
  if (doublings != tails_inspected_) {
    tails_ = find_weak_diffusion(spec_, sample_of(doublings, 0.25));
    tails_inspected_ = doublings;
  }
}

}  // namespace ksdmon::core
