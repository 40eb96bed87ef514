#include "core/monitor/live_warnings.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <string_view>
#include <utility>

#include "core/epoch/block_layout.h"
#include "core/epoch/epoch.h"
#include "core/statistics/broken_chains.h"
#include "core/statistics/funnel.h"
#include "core/statistics/heavy_tails.h"
#include "core/verdict/rule.h"
#include "core/wording/findings.h"
#include "core/wording/warnings.h"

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

// Notes what is inspected, and says whether that is news.
bool is_new(std::vector<std::uint64_t> lengths, std::uint64_t burn_in,
            std::vector<std::uint64_t>& last) {
  lengths.push_back(burn_in);
  return std::exchange(last, lengths) != lengths;
}

bool has_code(const std::vector<Notice>& notices, std::string_view code) {
  return std::ranges::count(notices, code, &Notice::code) > 0;
}

}  // namespace

std::vector<Notice> LiveWarnings::about(const std::vector<std::uint64_t>& lengths,
                                        const Report& report, std::vector<Notice> known,
                                        bool is_behind) {
  // With very many chains, one or another of them is always passing a mark.
  std::vector<std::uint64_t> marks =
      lengths.size() > max_chain_groups ? equalised(lengths) : lengths;
  std::ranges::transform(marks, marks.begin(), look_at_or_before);
  // Before the first look, no burn-in is known.
  const std::uint64_t burn_in = report.first_kept_draw.value_or(std::ranges::max(marks) / 2);
  const bool is_seen =
      std::ranges::all_of(marks, [&](std::uint64_t mark) { return mark == report.last_look; }) &&
      report.verdict == Verdict::running;
  std::vector<Notice> warnings = std::move(known);
  if (!is_seen) {
    if (!is_behind) {
      inspect(marks, burn_in);
    }
    const bool has_cause = !warnings.empty() && report.verdict == Verdict::running;
    for (const Notice& fault : faults_) {
      // Of the causes that exclude each other, the look's stands.
      const bool rival = has_cause && (fault.code == "funnel" || fault.code == "bounded_support");
      if (!rival && !has_code(warnings, fault.code)) {
        warnings.push_back(fault);
      }
    }
  }
  // Any other cause, and chains that have hardly mixed, can pass for heavy tails.
  const auto is_cause = [](const Notice& warning) { return warning.code != "unknown_quantities"; };
  if (std::ranges::none_of(warnings, is_cause) &&
      report.mixing_ess.value_or(100) >= std::min(100.0, report.target_mixing_ess)) {
    if (const std::optional<Notice>& tails =
            is_behind ? tails_ : heavy_tails(marks, report.first_kept_draw.value_or(0))) {
      warnings.push_back(*tails);
    }
  }
  if (const Indices missing = missing_chains(lengths, usual_first_look); !missing.empty()) {
    warnings.push_back({"missing_chains", say::missing(spec_, missing)});
  }
  std::uint64_t divergent = 0;
  for (const ChainReport& chain : report.chains) {
    divergent += chain.divergent;
  }
  if (divergent > 0) {
    warnings.push_back({"divergences", say::divergences(divergent, total_of(lengths),
                                                        has_code(warnings, "funnel"))});
  }
  return warnings;
}

void LiveWarnings::inspect(const std::vector<std::uint64_t>& lengths, std::uint64_t burn_in) {
  if (!is_new(lengths, burn_in, inspected_)) {
    return;
  }
  faults_.clear();
  ChainSample sample = sample_chains(source_, lengths, burn_in, rough_sampling(spec_));
  if (sample.empty()) {
    return;
  }
  for (const Found& found : core::inspect(Inspection(spec_, std::move(sample)))) {
    if (found.check->is_warning) {
      faults_.push_back({std::string(found.check->code), say::finding(spec_, found.finding)});
    }
  }
}

// This one estimates a frame, so it waits for a doubling.
const std::optional<Notice>& LiveWarnings::heavy_tails(std::vector<std::uint64_t> lengths,
                                                       std::uint64_t burn_in) {
  std::ranges::transform(lengths, lengths.begin(), std::bit_floor<std::uint64_t>);
  if (is_new(lengths, burn_in, tails_inspected_)) {
    const ChainSample sample = sample_chains(source_, lengths, burn_in, rough_sampling(spec_));
    std::optional<HeavyTails> found = find_heavy_tails(spec_, sample);
    // A funnel's wide mouth gives what it governs heavy tails, which no diffusion mends.
    if (found &&
        steepest_funnel(sample, marginals_of(sample, spec_.dimension)).value_or(Funnel()).slope >
            0.3) {
      found.reset();
    }
    tails_ = found ? std::optional(Notice{"not_dissipative", say::heavy_tails(spec_, *found)})
                   : std::nullopt;
  }
  return tails_;
}

}  // namespace ksdmon::core
