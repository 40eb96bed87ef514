#include "client/cli/repair/config_json.h"

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "client/cli/readers/input/encoding.h"
#include "client/cli/readers/input/text.h"
#include "client/cli/readers/tables/fields.h"
#include "client/cli/readers/tables/numbers.h"

namespace ksdmon::repair {
namespace {

using Json = nlohmann::ordered_json;

struct Setting {
  std::size_t indent = 0;
  std::string key;
  std::optional<std::string> value;  // A group has none.
};

Setting parse_setting(std::string_view line) {
  std::string_view text = readers::comment_text(line);
  Setting setting{.indent = line.size() - text.size()};
  text = readers::trimmed(text.substr(0, text.rfind("(Default)")));
  const std::size_t equals = text.find('=');
  setting.key = readers::decoded(readers::trimmed(text.substr(0, equals)));
  if (equals != std::string_view::npos) {
    setting.value = readers::decoded(readers::trimmed(text.substr(equals + 1)));
  }
  return setting;
}

Json typed_value(const std::string& key, const std::string& value) {
  if (key.starts_with("stan") || key.ends_with("file") || key == "init") {
    return value;
  }
  if (value == "true" || value == "false") {
    return value == "true";
  }
  if (const auto integer = readers::parse_integer(value)) {
    return *integer;
  }
  const auto number = readers::parse_number(value);
  return number && std::isfinite(number->value) ? Json(number->value) : Json(value);
}

// The settings from `next` on that are indented deeper than `indent`. A choice that has settings
// of its own becomes {"value": "hmc", "hmc": {...}}.
Json read_group(const std::vector<Setting>& settings, std::size_t& next, std::size_t indent) {
  constexpr std::size_t deepest = 40;
  Json group = Json::object();
  while (next < settings.size() && settings[next].indent > indent && indent < deepest) {
    const Setting& setting = settings[next++];
    Json members = read_group(settings, next, setting.indent);
    if (setting.value && members.empty()) {
      members = typed_value(setting.key, *setting.value);
    } else if (setting.value) {
      members["value"] = *setting.value;
    }
    group[setting.key] = std::move(members);
  }
  return group;
}

// Makes way for an object where a damaged comment left something else.
Json& member(Json& parent, const char* key) {
  Json& child = parent[key];
  if (!child.is_object()) {
    child = Json::object();
  }
  return child;
}

}  // namespace

std::string config_json(const std::vector<std::string>& preamble, const std::string& file_name,
                        std::int64_t chain_id) {
  const std::map<std::string, std::string> json_keys = {
      {"stan_version_major", "stan_major_version"},
      {"stan_version_minor", "stan_minor_version"},
      {"stan_version_patch", "stan_patch_version"},
      {"model", "model_name"}};
  std::vector<Setting> settings;
  for (const std::string& line : preamble) {
    Setting setting = parse_setting(line);
    if (const auto renamed = json_keys.find(setting.key); renamed != json_keys.end()) {
      setting.key = renamed->second;
    }
    if (!setting.key.empty()) {
      settings.push_back(std::move(setting));
    }
  }
  std::size_t next = 0;
  Json config = read_group(settings, next, 0);
  member(member(config, "method"), "sample")["num_chains"] = 1;
  member(config, "output")["file"] = readers::decoded(file_name);
  config["id"] = chain_id;
  return config.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace ksdmon::repair
