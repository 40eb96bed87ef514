#include "core/json/json.h"

#include <ksdmon/names.h>

#include <algorithm>
#include <concepts>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <type_traits>

namespace ksdmon {
namespace {

using Json = nlohmann::json;

// One list of fields for each type serves both writing (const) and reading.
template <typename Value, typename Type>
concept MaybeConst = std::same_as<std::remove_const_t<Value>, Type>;

void each_field(MaybeConst<Settings> auto& value, auto visit) {
  visit("base", value.base);
  visit("imq_beta", value.imq_beta);
  visit("matern_nu", value.matern_nu);
  visit("lengthscale", value.lengthscale);
  visit("moments", value.moments);
  visit("tau", value.tau);
  visit("diffusion", value.diffusion);
  visit("diffusion_nu", value.diffusion_nu);
  visit("diffusion_shape", value.diffusion_shape);
  visit("scale", value.scale);
  visit("target_ess", value.target_ess);
  visit("max_ksd", value.max_ksd);
  visit("min_draws", value.min_draws);
  visit("max_draws", value.max_draws);
  visit("stop_on", value.stop_on);
  visit("advisory", value.advisory);
  visit("max_divergent_share", value.max_divergent_share);
  visit("ensemble", value.ensemble);
  visit("noisy_scores", value.noisy_scores);
  visit("exact_draws", value.exact_draws);
}

void each_field(MaybeConst<RunSpec> auto& value, auto visit) {
  visit("name", value.name);
  visit("dimension", value.dimension);
  visit("chains", value.chains);
  visit("parameter_names", value.parameter_names);
  visit("settings", value.settings);
}

void each_field(MaybeConst<Notice> auto& value, auto visit) {
  visit("code", value.code);
  visit("message", value.message);
}

void each_field(MaybeConst<ParameterError> auto& value, auto visit) {
  visit("parameter", value.parameter);
  visit("moment", value.moment);
  visit("error", value.error);
  visit("standard_error", value.standard_error);
  visit("tolerance", value.tolerance);
}

void each_field(MaybeConst<Outcome> auto& value, auto visit) {
  visit("verdict", value.verdict);
  visit("reason", value.reason);
  visit("stop_cause", value.stop_cause);
  visit("stop_message", value.stop_message);
  visit("decided_at", value.decided_at);
  visit("last_look", value.last_look);
  visit("first_kept_draw", value.first_kept_draw);
  visit("stein_ess", value.stein_ess);
  visit("mixing_ess", value.mixing_ess);
  visit("blockers", value.blockers);
  visit("draws_needed", value.draws_needed);
  visit("worst_parameters", value.worst_parameters);
}

void each_field(MaybeConst<ChainReport> auto& value, auto visit) {
  visit("draws", value.draws);
  visit("divergent", value.divergent);
  visit("ksd", value.ksd);
}

void each_field(MaybeConst<Report> auto& value, auto visit) {
  visit("run", value.run);
  visit("draws", value.draws);
  visit("backlog", value.backlog);
  visit("ksd", value.ksd);
  visit("independent_ksd", value.independent_ksd);
  visit("exact", value.exact);
  visit("target_ess", value.target_ess);
  visit("chains", value.chains);
  visit("warnings", value.warnings);
}

void each_field(MaybeConst<HistoryPoint> auto& value, auto visit) {
  visit("draws", value.draws);
  visit("ksd", value.ksd);
  visit("independent_ksd", value.independent_ksd);
  visit("stein_ess", value.stein_ess);
  visit("mixing_ess", value.mixing_ess);
}

template <typename T>
Json encode(const T& value) {
  if constexpr (std::is_enum_v<T>) {
    return name_of(value);
  } else {
    return value;
  }
}

Json encode(const std::string& text) {
  const bool ascii = std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
  return ascii ? Json(text) : Json::parse(json_text(text));
}

template <typename T>
Json encode(const std::optional<T>& value) {
  return value ? encode(*value) : Json();
}

template <typename T>
Json encode(const std::vector<T>& values) {
  Json array = Json::array();
  for (const T& value : values) {
    array.push_back(encode(value));
  }
  return array;
}

template <typename T>
void decode(const Json& json, T& value) {
  if constexpr (std::is_enum_v<T>) {
    const auto known = from_name<T>(json.get_ref<const std::string&>());
    if (!known) {
      throw std::invalid_argument("unknown name in JSON: " + json_text(json));
    }
    value = *known;
  } else {
    json.get_to(value);
  }
}

template <typename T>
void decode(const Json& json, std::optional<T>& value) {
  decode(json, value.emplace());
}

template <typename T>
void write_fields(Json& json, const T& value) {
  each_field(value, [&](const char* key, const auto& field) { json[key] = encode(field); });
}

template <typename T>
void read_fields(const Json& json, T& value) {
  const auto& object = json.get_ref<const Json::object_t&>();
  value = T{};
  each_field(value, [&](const char* key, auto& field) {
    const auto found = object.find(key);
    if (found != object.end() && !found->second.is_null()) {
      decode(found->second, field);
    }
  });
}

}  // namespace

void to_json(Json& json, const Settings& value) { write_fields(json, value); }
void to_json(Json& json, const RunSpec& value) { write_fields(json, value); }
void to_json(Json& json, const Notice& value) { write_fields(json, value); }
void to_json(Json& json, const ParameterError& value) { write_fields(json, value); }
void to_json(Json& json, const Outcome& value) { write_fields(json, value); }
void to_json(Json& json, const ChainReport& value) { write_fields(json, value); }
void to_json(Json& json, const HistoryPoint& value) { write_fields(json, value); }
void to_json(Json& json, const Report& value) {
  write_fields<Outcome>(json, value);
  write_fields(json, value);
}

void from_json(const Json& json, Settings& value) { read_fields(json, value); }
void from_json(const Json& json, RunSpec& value) { read_fields(json, value); }
void from_json(const Json& json, Notice& value) { read_fields(json, value); }
void from_json(const Json& json, ParameterError& value) { read_fields(json, value); }
void from_json(const Json& json, Outcome& value) { read_fields(json, value); }
void from_json(const Json& json, ChainReport& value) { read_fields(json, value); }
void from_json(const Json& json, HistoryPoint& value) { read_fields(json, value); }
void from_json(const Json& json, Report& value) {
  read_fields(json, value);
  read_fields<Outcome>(json, value);
}

std::string json_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace ksdmon
