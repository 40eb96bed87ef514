#include "proto/wire/convert.h"

#include <ksdmon/names.h>

#include <bit>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "proto/wire/transport.h"

namespace ksdmon::wire {
namespace {

static_assert(std::endian::native == std::endian::little, "arrays are copied as they are");

using NoticeList = google::protobuf::RepeatedPtrField<v1::Notice>;

// The wire's enumerations are ours in the same order, after an UNSPECIFIED at 0.
template <typename WireEnum, typename Enum>
WireEnum enum_to_wire(Enum value) {
  return static_cast<WireEnum>(static_cast<int>(value) + 1);
}

// UNSPECIFIED leaves `value` at its default.
template <typename Enum>
void decode_enum(int number, const char* field, Enum& value) {
  if (number < 0 || std::cmp_greater(number, names_of<Enum>.size())) {
    throw std::invalid_argument(std::string(field) + " has the unknown value " +
                                std::to_string(number));
  }
  if (number > 0) {
    value = static_cast<Enum>(number - 1);
  }
}

template <typename T>
std::optional<T> if_set(bool is_set, T value) {
  return is_set ? std::optional<T>(value) : std::nullopt;
}

std::uint32_t as_uint32(std::size_t value, const char* field) {
  if (!std::in_range<std::uint32_t>(value)) {
    throw std::invalid_argument(std::string(field) + " is too large: " + std::to_string(value));
  }
  return static_cast<std::uint32_t>(value);
}

// `bytes_of` picks the part of each array that is sent.
v1::DrawBatch encode_batch(const DrawBatch& batch, std::size_t count, std::uint64_t first_draw,
                           const auto& bytes_of) {
  v1::DrawBatch message;
  message.set_first_draw(first_draw);
  message.set_count(as_uint32(count, "count"));
  message.set_positions(bytes_of(batch.positions));
  message.set_scores(bytes_of(batch.scores));
  message.set_weights(bytes_of(batch.weights));
  message.set_log_weights(bytes_of(batch.log_weights));
  message.set_divergent(bytes_of(batch.divergent));
  message.set_diffusion(bytes_of(batch.diffusion));
  message.set_diffusion_divergence(bytes_of(batch.diffusion_divergence));
  return message;
}

template <typename T>
std::string encode_array(const std::vector<T>& values, std::size_t first, std::size_t count) {
  return count == 0
             ? std::string()
             : std::string(reinterpret_cast<const char*>(values.data() + first), count * sizeof(T));
}

template <typename T>
void decode_array(const std::string& bytes, const char* field, std::vector<T>& values) {
  if (bytes.size() % sizeof(T) != 0) {
    throw std::invalid_argument(std::string(field) + " has a length of " +
                                std::to_string(bytes.size()) +
                                " bytes, which is no multiple of 8: send float64");
  }
  values.resize(bytes.size() / sizeof(T));
  if (!bytes.empty()) {
    std::memcpy(values.data(), bytes.data(), bytes.size());
  }
}

void encode_notices(const std::vector<Notice>& notices, NoticeList& messages) {
  for (const Notice& notice : notices) {
    v1::Notice& message = *messages.Add();
    message.set_code(notice.code);
    message.set_message(as_utf8(notice.message));
  }
}

std::vector<Notice> decode_notices(const NoticeList& messages) {
  std::vector<Notice> notices;
  for (const v1::Notice& message : messages) {
    notices.push_back({.code = message.code(), .message = message.message()});
  }
  return notices;
}

}  // namespace

v1::Settings to_wire(const Settings& settings) {
  v1::Settings message;
  message.set_base(enum_to_wire<v1::BaseKernel>(settings.base));
  message.set_diffusion(enum_to_wire<v1::Diffusion>(settings.diffusion));
  message.set_diffusion_shape(enum_to_wire<v1::DiffusionShape>(settings.diffusion_shape));
  message.set_scale(enum_to_wire<v1::Scale>(settings.scale));
  message.set_stop_on(enum_to_wire<v1::StopOn>(settings.stop_on));
  message.set_imq_beta(settings.imq_beta);
  message.set_matern_nu(settings.matern_nu);
  message.set_moments(settings.moments);
  message.set_diffusion_nu(settings.diffusion_nu);
  message.set_target_ess(settings.target_ess);
  message.set_max_divergent_share(settings.max_divergent_share);
  message.set_exact_draws(settings.exact_draws);
  message.set_min_draws(settings.min_draws);
  message.set_advisory(settings.advisory);
  message.set_ensemble(settings.ensemble);
  message.set_noisy_scores(settings.noisy_scores);
  if (settings.lengthscale) {
    message.set_lengthscale(*settings.lengthscale);
  }
  if (settings.tau) {
    message.set_tau(*settings.tau);
  }
  if (settings.max_ksd) {
    message.set_max_ksd(*settings.max_ksd);
  }
  if (settings.max_draws) {
    message.set_max_draws(*settings.max_draws);
  }
  return message;
}

Settings from_wire(const v1::Settings& message) {
  Settings settings;
  decode_enum(message.base(), "base", settings.base);
  decode_enum(message.diffusion(), "diffusion", settings.diffusion);
  decode_enum(message.diffusion_shape(), "diffusion_shape", settings.diffusion_shape);
  decode_enum(message.scale(), "scale", settings.scale);
  decode_enum(message.stop_on(), "stop_on", settings.stop_on);
  settings.imq_beta = message.has_imq_beta() ? message.imq_beta() : settings.imq_beta;
  settings.matern_nu = message.has_matern_nu() ? message.matern_nu() : settings.matern_nu;
  settings.moments = message.has_moments() ? message.moments() : settings.moments;
  settings.diffusion_nu =
      message.has_diffusion_nu() ? message.diffusion_nu() : settings.diffusion_nu;
  settings.target_ess = message.has_target_ess() ? message.target_ess() : settings.target_ess;
  settings.max_divergent_share = message.has_max_divergent_share() ? message.max_divergent_share()
                                                                   : settings.max_divergent_share;
  settings.exact_draws = message.has_exact_draws() ? message.exact_draws() : settings.exact_draws;
  settings.min_draws = message.min_draws();
  settings.advisory = message.advisory();
  settings.ensemble = message.ensemble();
  settings.noisy_scores = message.noisy_scores();
  settings.lengthscale = if_set(message.has_lengthscale(), message.lengthscale());
  settings.tau = if_set(message.has_tau(), message.tau());
  settings.max_ksd = if_set(message.has_max_ksd(), message.max_ksd());
  settings.max_draws = if_set(message.has_max_draws(), message.max_draws());
  return settings;
}

v1::RunSpec to_wire(const RunSpec& spec) {
  v1::RunSpec message;
  message.set_name(as_utf8(spec.name));
  message.set_dimension(as_uint32(spec.dimension, "dimension"));
  message.set_chains(as_uint32(spec.chains, "chains"));
  for (const std::string& name : spec.parameter_names) {
    message.add_parameter_names(as_utf8(name));
  }
  *message.mutable_settings() = to_wire(spec.settings);
  return message;
}

RunSpec from_wire(const v1::RunSpec& message) {
  return {.name = message.name(),
          .dimension = message.dimension(),
          .chains = message.chains() == 0 ? 1 : message.chains(),
          .parameter_names = {message.parameter_names().begin(), message.parameter_names().end()},
          .settings = from_wire(message.settings())};
}

v1::DrawBatch to_wire(const DrawBatch& batch, std::uint64_t first_draw) {
  return encode_batch(batch, batch.count, first_draw,
                      [](const auto& values) { return encode_array(values, 0, values.size()); });
}

v1::DrawBatch to_wire(const DrawBatch& batch, std::size_t first_row, std::size_t count,
                      std::uint64_t first_draw) {
  return encode_batch(batch, count, first_draw, [&](const auto& values) {
    const std::size_t width = values.empty() ? 0 : values.size() / batch.count;
    return encode_array(values, first_row * width, count * width);
  });
}

DrawBatch from_wire(const v1::DrawBatch& message) {
  DrawBatch batch;
  batch.count = message.count();
  decode_array(message.positions(), "positions", batch.positions);
  decode_array(message.scores(), "scores", batch.scores);
  decode_array(message.weights(), "weights", batch.weights);
  decode_array(message.log_weights(), "log_weights", batch.log_weights);
  decode_array(message.divergent(), "divergent", batch.divergent);
  decode_array(message.diffusion(), "diffusion", batch.diffusion);
  decode_array(message.diffusion_divergence(), "diffusion_divergence", batch.diffusion_divergence);
  return batch;
}

v1::Outcome to_wire(const Outcome& outcome) {
  v1::Outcome message;
  message.set_verdict(enum_to_wire<v1::Verdict>(outcome.verdict));
  message.set_stop_cause(enum_to_wire<v1::StopCause>(outcome.stop_cause));
  message.set_reason(as_utf8(outcome.reason));
  message.set_stop_message(as_utf8(outcome.stop_message));
  if (outcome.decided_at) {
    message.set_decided_at(*outcome.decided_at);
  }
  if (outcome.last_look) {
    message.set_last_look(*outcome.last_look);
  }
  if (outcome.first_kept_draw) {
    message.set_first_kept_draw(*outcome.first_kept_draw);
  }
  if (outcome.stein_ess) {
    message.set_stein_ess(*outcome.stein_ess);
  }
  if (outcome.mixing_ess) {
    message.set_mixing_ess(*outcome.mixing_ess);
  }
  if (outcome.draws_needed) {
    message.set_draws_needed(*outcome.draws_needed);
  }
  encode_notices(outcome.blockers, *message.mutable_blockers());
  for (const ParameterError& error : outcome.worst_parameters) {
    v1::ParameterError& entry = *message.add_worst_parameters();
    entry.set_parameter(as_utf8(error.parameter));
    entry.set_moment(error.moment);
    entry.set_error(error.error);
    entry.set_standard_error(error.standard_error);
    entry.set_tolerance(error.tolerance);
  }
  return message;
}

Outcome from_wire(const v1::Outcome& message) {
  Outcome outcome;
  decode_enum(message.verdict(), "verdict", outcome.verdict);
  decode_enum(message.stop_cause(), "stop_cause", outcome.stop_cause);
  outcome.reason = message.reason();
  outcome.stop_message = message.stop_message();
  outcome.decided_at = if_set(message.has_decided_at(), message.decided_at());
  outcome.last_look = if_set(message.has_last_look(), message.last_look());
  outcome.first_kept_draw = if_set(message.has_first_kept_draw(), message.first_kept_draw());
  outcome.stein_ess = if_set(message.has_stein_ess(), message.stein_ess());
  outcome.mixing_ess = if_set(message.has_mixing_ess(), message.mixing_ess());
  outcome.draws_needed = if_set(message.has_draws_needed(), message.draws_needed());
  outcome.blockers = decode_notices(message.blockers());
  for (const v1::ParameterError& entry : message.worst_parameters()) {
    outcome.worst_parameters.push_back({.parameter = entry.parameter(),
                                        .moment = entry.moment(),
                                        .error = entry.error(),
                                        .standard_error = entry.standard_error(),
                                        .tolerance = entry.tolerance()});
  }
  return outcome;
}

v1::Report to_wire(const Report& report) {
  v1::Report message;
  *message.mutable_outcome() = to_wire(static_cast<const Outcome&>(report));
  message.set_run(as_utf8(report.run));
  message.set_draws(report.draws);
  message.set_backlog(report.backlog);
  message.set_exact(report.exact);
  message.set_target_ess(report.target_ess);
  if (report.ksd) {
    message.set_ksd(*report.ksd);
  }
  if (report.independent_ksd) {
    message.set_independent_ksd(*report.independent_ksd);
  }
  for (const ChainReport& chain : report.chains) {
    v1::ChainReport& entry = *message.add_chains();
    entry.set_draws(chain.draws);
    entry.set_divergent(chain.divergent);
    if (chain.ksd) {
      entry.set_ksd(*chain.ksd);
    }
  }
  encode_notices(report.warnings, *message.mutable_warnings());
  return message;
}

Report from_wire(const v1::Report& message) {
  Report report;
  static_cast<Outcome&>(report) = from_wire(message.outcome());
  report.run = message.run();
  report.draws = message.draws();
  report.backlog = message.backlog();
  report.exact = message.exact();
  report.target_ess = message.target_ess();
  report.ksd = if_set(message.has_ksd(), message.ksd());
  report.independent_ksd = if_set(message.has_independent_ksd(), message.independent_ksd());
  for (const v1::ChainReport& entry : message.chains()) {
    report.chains.push_back({.draws = entry.draws(),
                             .divergent = entry.divergent(),
                             .ksd = if_set(entry.has_ksd(), entry.ksd())});
  }
  report.warnings = decode_notices(message.warnings());
  return report;
}

v1::HistoryPoint to_wire(const HistoryPoint& point) {
  v1::HistoryPoint message;
  message.set_draws(point.draws);
  message.set_ksd(point.ksd);
  message.set_independent_ksd(point.independent_ksd);
  if (point.stein_ess) {
    message.set_stein_ess(*point.stein_ess);
  }
  if (point.mixing_ess) {
    message.set_mixing_ess(*point.mixing_ess);
  }
  return message;
}

HistoryPoint from_wire(const v1::HistoryPoint& message) {
  HistoryPoint point;
  point.draws = message.draws();
  point.ksd = message.ksd();
  point.independent_ksd = message.independent_ksd();
  point.stein_ess = if_set(message.has_stein_ess(), message.stein_ess());
  point.mixing_ess = if_set(message.has_mixing_ess(), message.mixing_ess());
  return point;
}

}  // namespace ksdmon::wire
