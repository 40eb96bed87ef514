#include "client/cli/options/settings_flags.h"

#include <fmt/format.h>
#include <ksdmon/names.h>

#include <concepts>
#include <type_traits>

#include "client/cli/options/flags.h"
#include "client/cli/output/terminal.h"

namespace ksdmon::cli {
namespace {

struct SettingFlag {
  const char* group;
  const char* name;
  const char* help;
};

// Calls visit(flag, pointer to its member of Settings) for each.
void for_each_setting(const auto& visit) {
  const auto stopping = [&](const char* name, auto member, const char* help) {
    visit(SettingFlag{"Stopping", name, help}, member);
  };
  stopping("--target-ess", &Settings::target_ess, "Effective sample size that convergence needs");
  stopping("--max-ksd", &Settings::max_ksd, "Stop once the KSD is at most this");
  stopping("--min-draws", &Settings::min_draws, "No verdict before each chain has this many");
  stopping("--max-draws", &Settings::max_draws, "Stop once each chain has this many");
  stopping("--stop-on", &Settings::stop_on, "Which verdicts stop the sampler");
  stopping("--advisory", &Settings::advisory, "Decide, but leave stopping to a person");
  stopping("--max-divergent-share", &Settings::max_divergent_share,
           "No convergence if more of the kept draws diverged");
  stopping("--ensemble", &Settings::ensemble, "The chains are walkers that interact");
  stopping("--noisy-scores", &Settings::noisy_scores,
           "The scores are estimates, as from minibatches");

  const auto kernel = [&](const char* name, auto member, const char* help) {
    visit(SettingFlag{"Kernel", name, help}, member);
  };
  kernel("--base", &Settings::base, "Base kernel");
  kernel("--imq-beta", &Settings::imq_beta, "Exponent of the IMQ kernel, below 0");
  kernel("--matern-nu", &Settings::matern_nu, "Smoothness of the Matern kernel, above 1");
  kernel("--lengthscale", &Settings::lengthscale, "Of the base kernel [sqrt(dimension)]");
  kernel("--moments", &Settings::moments,
         "Control moments up to this order; 0 is the plain kernel");
  kernel("--tau", &Settings::tau, "Scale of the moment kernel [sqrt(dimension)]");
  kernel("--diffusion", &Settings::diffusion,
         "student-t suits heavy tails; supplied needs --scale none");
  kernel("--diffusion-nu", &Settings::diffusion_nu,
         "Degrees of freedom of the student-t diffusion");
  kernel("--diffusion-shape", &Settings::diffusion_shape,
         "Of a supplied diffusion; checked against the files' columns");
  kernel("--scale", &Settings::scale, "none takes the draws as they are, and gives no verdict");
  kernel("--exact-draws", &Settings::exact_draws,
         "Approximate the sums past this many draws; 0 never does");
}

template <typename Value>
std::string setting_text(const Value& value) {
  if constexpr (std::is_enum_v<Value>) {
    return std::string(name_of(value));
  } else if constexpr (std::same_as<Value, bool>) {
    return "";
  } else if constexpr (std::is_arithmetic_v<Value>) {
    return fmt::to_string(value);
  } else {
    return value ? fmt::to_string(*value) : "";
  }
}

template <typename Enum>
CLI::Option* add_choice_flag(CLI::App& command, const char* name, Enum& value,
                             const std::string& help) {
  const std::string choices = fmt::format("{}", fmt::join(names_of<Enum>, "|"));
  const auto take = [name, choices, &value](const std::string& text) {
    const std::optional<Enum> choice = from_name<Enum>(text);
    if (!choice) {
      throw CLI::ValidationError(name, fmt::format("'{}' is not one of {}", text, choices));
    }
    value = *choice;
  };
  return command.add_option_function<std::string>(name, take, help)->type_name(choices);
}

template <typename Value>
CLI::Option* add_setting_flag(CLI::App& command, const SettingFlag& flag, Value& value) {
  const std::string fallback = setting_text(value);
  const std::string help =
      fallback.empty() ? flag.help : fmt::format("{} [{}]", flag.help, fallback);
  if constexpr (std::is_enum_v<Value>) {
    return add_choice_flag(command, flag.name, value, help);
  } else if constexpr (std::same_as<Value, bool>) {
    return command.add_flag(flag.name, value, help);
  } else if constexpr (std::same_as<Value, double> || std::same_as<Value, std::optional<double>>) {
    return add_real_flag(command, flag.name, [&value](double given) { value = given; }, help);
  } else {
    return add_count_flag(
        command, flag.name, [&value](std::uint64_t given) { value = given; }, help);
  }
}

}  // namespace

void add_settings_flags(CLI::App& command, Settings& settings) {
  for_each_setting([&](const SettingFlag& flag, auto member) {
    add_setting_flag(command, flag, settings.*member)->group(flag.group);
  });
}

std::string as_flags(const Settings& settings) {
  const Settings defaults;
  std::vector<std::string> words;
  for_each_setting([&](const SettingFlag& flag, auto member) {
    if (settings.*member != defaults.*member) {
      const std::string value = setting_text(settings.*member);
      words.push_back(value.empty() ? flag.name : fmt::format("{} {}", flag.name, value));
    }
  });
  return fmt::format("{}", fmt::join(words, " "));
}

void note_unused_settings(const Settings& settings) {
  const Settings defaults;
  const auto note = [&](auto member, bool used, const char* flag, const char* needs) {
    if (!used && settings.*member != defaults.*member) {
      print_note(fmt::format("{} has no effect without {}", flag, needs));
    }
  };
  note(&Settings::imq_beta, settings.base == BaseKernel::imq, "--imq-beta", "--base imq");
  note(&Settings::matern_nu, settings.base == BaseKernel::matern, "--matern-nu", "--base matern");
  note(&Settings::diffusion_nu, settings.diffusion == Diffusion::student_t, "--diffusion-nu",
       "--diffusion student-t");
}

}  // namespace ksdmon::cli
