// The JSON form of the plain types, shared by `--json`, the live page and the store. Keys are the
// fields' names and enumerators are spelled by name_of(). What is undefined is null, and a
// missing key takes its default. Safe to call from any thread.
#pragma once

#include <ksdmon/report.h>
#include <ksdmon/settings.h>

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace ksdmon {

// Of ksdmon/remedies.h.
struct PosteriorSummary;
struct Thinning;
struct Reweighting;
struct Comparison;

// Bytes that are not UTF-8 become U+FFFD, so the result can always be dumped.
void to_json(nlohmann::json& json, const Settings& value);
void to_json(nlohmann::json& json, const RunSpec& value);
void to_json(nlohmann::json& json, const Notice& value);
void to_json(nlohmann::json& json, const Mode& value);
void to_json(nlohmann::json& json, const ParameterError& value);
void to_json(nlohmann::json& json, const Outcome& value);
void to_json(nlohmann::json& json, const ChainReport& value);
void to_json(nlohmann::json& json, const Report& value);  // Flat: with the Outcome's keys.
void to_json(nlohmann::json& json, const HistoryPoint& value);
void to_json(nlohmann::json& json, const ParameterRow& value);
void to_json(nlohmann::json& json, const PosteriorSummary& value);
void to_json(nlohmann::json& json, const Thinning& value);
void to_json(nlohmann::json& json, const Reweighting& value);
void to_json(nlohmann::json& json, const Comparison& value);

// These throw a std::exception for a value of the wrong type or an unknown enumerator.
void from_json(const nlohmann::json& json, Settings& value);
void from_json(const nlohmann::json& json, RunSpec& value);
void from_json(const nlohmann::json& json, Notice& value);
void from_json(const nlohmann::json& json, Mode& value);
void from_json(const nlohmann::json& json, ParameterError& value);
void from_json(const nlohmann::json& json, Outcome& value);
void from_json(const nlohmann::json& json, ChainReport& value);
void from_json(const nlohmann::json& json, Report& value);
void from_json(const nlohmann::json& json, HistoryPoint& value);

// Like json.dump(indent), but bytes that are not UTF-8 become U+FFFD instead of an exception.
std::string json_text(const nlohmann::json& json, int indent = -1);

}  // namespace ksdmon
