#include "client/cli/options/input.h"

#include <fmt/format.h>
#include <ksdmon/names.h>

#include <stdexcept>
#include <utility>

#include "client/cli/options/settings_flags.h"
#include "client/cli/options/stan_targets.h"
#include "client/cli/output/terminal.h"
#include "core/validation.h"

namespace ksdmon::cli {
namespace {

void settle_diffusion(readers::RunFiles& files, Settings& settings, bool shape_given) {
  if (settings.diffusion == Diffusion::supplied) {
    if (!files.diffusion_shape) {
      throw std::runtime_error(files.origins.front().file +
                               ": --diffusion supplied needs the diffusion and its divergence with "
                               "each draw, in columns such as m_1_1 and div_m_1");
    }
    if (shape_given && settings.diffusion_shape != *files.diffusion_shape) {
      throw std::runtime_error(
          fmt::format("{}: its columns give a {} diffusion, but --diffusion-shape is {}",
                      files.origins.front().file, name_of(*files.diffusion_shape),
                      name_of(settings.diffusion_shape)));
    }
    settings.diffusion_shape = *files.diffusion_shape;
  } else if (files.diffusion_shape) {
    print_note("the columns of the diffusion are not used without --diffusion supplied");
    for (DrawBatch& chain : files.chains) {
      chain.diffusion.clear();
      chain.diffusion_divergence.clear();
    }
  }
}

}  // namespace

void add_input_flags(CLI::App& command, InputOptions& options) {
  command
      .add_option("FILE", options.files,
                  "Tables with columns NAME and score_NAME, or CmdStan diagnostic files;\n"
                  "each is a chain unless it has a chain column, and - is standard input")
      ->type_name("")
      ->required();
  command
      .add_option("--scores", options.read.score_files,
                  "Where the scores are, if apart; repeat it for each FILE")
      ->type_name("FILE")
      ->allow_extra_args(false);
  command
      .add_option("--log-density", options.read.log_density_files,
                  "Where the log densities are, if apart; repeat it for each FILE")
      ->type_name("FILE")
      ->allow_extra_args(false);
  command
      .add_option("--ignore-column", options.read.ignored_columns,
                  "A column that is no parameter; may be repeated")
      ->type_name("NAME")
      ->allow_extra_args(false);
  add_settings_flags(command, options.settings);
  command.get_option("--diffusion-shape")->each([&options](const std::string& /*shape*/) {
    options.diffusion_shape_given = true;
  });
}

Input load_input(const InputOptions& options) {
  // Bad settings are refused before a long read.
  core::check_settings(options.settings);
  note_unused_settings(options.settings);

  readers::RunFiles files = readers::read_run(options.files, options.read);
  for (const std::string& note : files.notes) {
    print_note(note);
  }
  Input input{.spec = {.dimension = files.parameter_names.size(),
                       .chains = files.chains.size(),
                       .parameter_names = files.parameter_names,
                       .settings = options.settings,
                       .quantity_names = files.quantity_names}};
  input.spec.settings.fitted = options.settings.fitted || files.is_fitted;
  if (files.from_stan && !options.settings.target_mcse.empty()) {
    add_stan_targets(options, input.spec, files.chains);
  }
  settle_diffusion(files, input.spec.settings, options.diffusion_shape_given);
  core::check_spec(input.spec);
  for (std::size_t chain = 0; chain < files.chains.size(); ++chain) {
    try {
      core::check_batch(input.spec, chain, 0, files.chains[chain]);
    } catch (const core::InvalidDraw& fault) {
      throw std::runtime_error(files.origins[chain].place(fault.draw()) + ": " + fault.cause());
    }
    input.draws += files.chains[chain].count;
  }
  input.chains = std::move(files.chains);
  input.from_stan = files.from_stan;
  input.origins = std::move(files.origins);
  input.rounding_advice = std::move(files.rounding_advice);
  return input;
}

Report with_rounding_advice(Report report, const std::string& advice) {
  for (Notice& warning : report.warnings) {
    if (warning.code == "rounded_draws" && !advice.empty()) {
      warning.message += (warning.message.ends_with('.') ? " " : ". ") + advice + '.';
    }
  }
  return report;
}

}  // namespace ksdmon::cli
