// What a run declares when it is created. Plain values: copy them freely between threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ksdmon {

enum class BaseKernel : std::uint8_t { imq, gaussian, matern };
enum class Diffusion : std::uint8_t { langevin, student_t, supplied };
enum class DiffusionShape : std::uint8_t { scalar, diagonal, full };
enum class Scale : std::uint8_t { automatic, none };
enum class StopOn : std::uint8_t { either, converged, biased, neither };

struct Settings {
  BaseKernel base = BaseKernel::imq;
  double imq_beta = -0.5;
  double matern_nu = 1.5;
  std::optional<double> lengthscale;  // Unset: sqrt(dimension).
  double moments = 2;                 // Order of the moments controlled; 0 is the plain kernel.
  std::optional<double> tau;          // Unset: sqrt(dimension).
  Diffusion diffusion = Diffusion::langevin;
  double diffusion_nu = 6;
  DiffusionShape diffusion_shape = DiffusionShape::full;  // Of a supplied diffusion.
  Scale scale = Scale::automatic;

  double target_ess = 400;
  std::optional<double> max_ksd;           // Stop once the KSD is at most this.
  std::uint64_t min_draws = 0;             // Per chain: no verdict and no max_ksd stop before.
  std::optional<std::uint64_t> max_draws;  // Per chain: stop once every chain has this many.
  StopOn stop_on = StopOn::either;         // Which verdicts stop the sampler.
  bool advisory = false;                   // Decide, but leave stopping to a person.
  double max_divergent_share = 0.005;      // Of the kept draws; above it, no convergence.
  bool ensemble = false;                   // The chains are walkers that interact.
  bool noisy_scores = false;               // Scores are unbiased estimates, as from minibatches.

  // Past this many draws in all, the sums move to a fixed-size sketch. 0 keeps them exact.
  std::uint64_t exact_draws = 100'000;

  bool operator==(const Settings&) const = default;
};

struct RunSpec {
  std::string name;
  std::size_t dimension = 0;
  std::size_t chains = 1;
  std::vector<std::string> parameter_names;  // Empty: x1, x2, ...
  Settings settings;

  bool operator==(const RunSpec&) const = default;
};

inline std::string parameter_name(const RunSpec& spec, std::size_t index) {
  return spec.parameter_names.empty() ? "x" + std::to_string(index + 1)
                                      : spec.parameter_names[index];
}

// How many numbers describe one draw's diffusion matrix: 0 unless it is supplied.
inline std::size_t diffusion_width(const RunSpec& spec) {
  if (spec.settings.diffusion != Diffusion::supplied) {
    return 0;
  }
  switch (spec.settings.diffusion_shape) {
    case DiffusionShape::scalar:
      return 1;
    case DiffusionShape::diagonal:
      return spec.dimension;
    case DiffusionShape::full:
      break;
  }
  return spec.dimension * spec.dimension;
}

}  // namespace ksdmon
