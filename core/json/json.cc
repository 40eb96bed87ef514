#include "core/json/json.h"

#include <ksdmon/fields.h>
#include <ksdmon/names.h>
#include <ksdmon/remedies.h>

#include <algorithm>
#include <concepts>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace ksdmon {
namespace {

using Json = nlohmann::json;

template <typename T>
Json encode(const T& value) {
  if constexpr (HasFields<T>) {
    Json object = Json::object();
    each_field(value, [&](const char* key, const auto& field) { object[key] = encode(field); });
    return object;
  } else if constexpr (is_vector<T>) {
    Json array = Json::array();
    for (const auto& item : value) {
      array.push_back(encode(item));
    }
    return array;
  } else if constexpr (is_optional<T>) {
    return value ? encode(*value) : Json();
  } else if constexpr (std::is_enum_v<T>) {
    return name_of(value);
  } else if constexpr (std::same_as<T, std::string>) {
    const bool ascii = std::ranges::all_of(value, [](unsigned char byte) { return byte < 0x80; });
    return ascii ? Json(value) : Json::parse(json_text(value));
  } else {
    return value;
  }
}

template <typename T>
void decode(const Json& json, T& value) {
  if constexpr (HasFields<T>) {
    const auto& object = json.get_ref<const Json::object_t&>();
    value = T{};
    each_field(value, [&](const char* key, auto& field) {
      const auto found = object.find(key);
      if (found != object.end() && !found->second.is_null()) {
        decode(found->second, field);
      }
    });
  } else if constexpr (is_vector<T>) {
    for (const Json& item : json.get_ref<const Json::array_t&>()) {
      decode(item, value.emplace_back());
    }
  } else if constexpr (is_optional<T>) {
    decode(json, value.emplace());
  } else if constexpr (std::is_enum_v<T>) {
    const auto known = from_name<T>(json.get_ref<const std::string&>());
    if (!known) {
      throw std::invalid_argument("unknown name in JSON: " + json_text(json));
    }
    value = *known;
  } else {
    json.get_to(value);
  }
}

}  // namespace

void to_json(Json& json, const Settings& value) { json = encode(value); }
void to_json(Json& json, const RunSpec& value) { json = encode(value); }
void to_json(Json& json, const Notice& value) { json = encode(value); }
void to_json(Json& json, const ParameterError& value) { json = encode(value); }
void to_json(Json& json, const Outcome& value) { json = encode(value); }
void to_json(Json& json, const ChainReport& value) { json = encode(value); }
void to_json(Json& json, const Report& value) { json = encode(value); }
void to_json(Json& json, const HistoryPoint& value) { json = encode(value); }
void to_json(Json& json, const ParameterRow& value) { json = encode(value); }
void to_json(Json& json, const PosteriorSummary& value) { json = encode(value); }
void to_json(Json& json, const Thinning& value) { json = encode(value); }
void to_json(Json& json, const Reweighting& value) { json = encode(value); }
void to_json(Json& json, const Comparison& value) { json = encode(value); }

void from_json(const Json& json, Settings& value) { decode(json, value); }
void from_json(const Json& json, RunSpec& value) { decode(json, value); }
void from_json(const Json& json, Notice& value) { decode(json, value); }
void from_json(const Json& json, ParameterError& value) { decode(json, value); }
void from_json(const Json& json, Outcome& value) { decode(json, value); }
void from_json(const Json& json, ChainReport& value) { decode(json, value); }
void from_json(const Json& json, HistoryPoint& value) { decode(json, value); }
void from_json(const Json& json, Report& value) { decode(json, value); }

std::string json_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace ksdmon
