#include "client/cli/demo/demo_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "core/statistics/rank_diagnostics.h"

namespace ksdmon::cli {
namespace {

constexpr std::size_t demo_chains = 4;
constexpr std::uint64_t demo_max_draws = 5000;

}  // namespace

DemoRun::DemoRun(const Client& client, const std::string& stem, std::uint64_t round,
                 bool metropolis)
    : name_(claim_name(client, stem, round)),
      address_(client.address()),
      run_(client.open_run(
          spec_named(name_),
          {.on_warning = [this](const std::string& /*warning*/) { warned_ = true; },
           .on_progress = [](std::uint64_t /*counted*/, std::uint64_t /*total*/) {}})) {
  for (std::size_t index = 0; index < demo_chains; ++index) {
    samplers_.push_back({.langevin = {target_, metropolis, (round * demo_chains) + index},
                         .chain = run_.chain(index)});
    samplers_.back().chain.on_stop(
        [this, index](const Outcome& /*stop*/) { samplers_[index].stopped = true; });
  }
}

RunSpec DemoRun::spec_named(const std::string& name) const {
  // Bias shows long before R-hat has settled, and the demo wants to show R-hat passing.
  return {.name = name,
          .dimension = target_.names.size(),
          .chains = demo_chains,
          .parameter_names = target_.names,
          .settings = {.min_draws = 500, .max_draws = demo_max_draws}};
}

std::string DemoRun::claim_name(const Client& client, const std::string& stem,
                                std::uint64_t round) const {
  for (std::uint64_t number = round;; ++number) {
    std::string name = number == 1 ? stem : fmt::format("{}-{}", stem, number);
    try {
      if (client.create_run(spec_named(name))) {
        return name;
      }
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::conflict) {
        throw;
      }
    }
  }
}

bool DemoRun::sampling() const { return !std::ranges::all_of(samplers_, &Sampler::stopped); }

void DemoRun::step() {
  for (Sampler& sampler : samplers_) {
    if (sampler.chain.should_stop()) {
      sampler.chain.close();
    } else if (sampler.draws.size() < demo_max_draws) {
      sampler.langevin.step();
      sampler.draws.push_back(sampler.langevin.position());
      sampler.chain.push(sampler.draws.back(), sampler.langevin.score(),
                         {.log_density = sampler.langevin.log_density()});
    }
  }
  // A user's sampler would go on without the monitor, but these have no other purpose.
  if (warned_) {
    throw run_.error().value_or(Error(Error::Kind::unavailable, "lost the server at " + address_));
  }
}

DemoResult DemoRun::finish() {
  const std::optional<Report> report = run_.finish();
  if (!report) {
    throw Error(run_.error().value());
  }
  std::size_t end = report->decided_at.value_or(std::numeric_limits<std::size_t>::max());
  for (const Sampler& sampler : samplers_) {
    end = std::min(end, sampler.draws.size());
  }
  const std::size_t first = std::min(report->first_kept_draw.value_or(0), end);

  DemoVector rhats;
  DemoVector sizes;
  DemoVector variances;
  Eigen::MatrixXd kept(end - first, demo_chains);
  for (Eigen::Index parameter = 0; parameter < DemoVector::SizeAtCompileTime; ++parameter) {
    Eigen::Index filled = 0;
    for (const Sampler& sampler : samplers_) {
      for (std::size_t draw = first; draw < end; ++draw) {
        kept(filled++) = sampler.draws[draw](parameter) / target_.sd(parameter);
      }
    }
    const auto count = static_cast<double>(kept.size());
    const core::RankDiagnostics usual =
        core::rank_diagnostics({{kept.data(), static_cast<std::size_t>(kept.size())}, demo_chains});
    rhats(parameter) = std::max(usual.r_hat, usual.folded_r_hat);
    sizes(parameter) = usual.bulk_ess;
    variances(parameter) = (kept.array() - (kept.sum() / count)).square().sum() / count;
  }
  return {.report = *report,
          .split_rhat = rhats.maxCoeff<Eigen::PropagateNaN>(),
          .bulk_ess = sizes.minCoeff<Eigen::PropagateNaN>(),
          .variance_ratio = variances.mean()};
}

}  // namespace ksdmon::cli
