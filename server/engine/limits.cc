#include "server/engine/limits.h"

#include "core/validation.h"
#include "server/engine/refusal.h"
#include "server/engine/text.h"

namespace ksdmon::server {
namespace {

void check_limit(const std::string& what, std::uint64_t value, std::string_view flag,
                 std::uint64_t limit) {
  if (value > limit) {
    throw Refusal(Cause::limit, what + " is " + std::to_string(value) + ", above the server's " +
                                    std::string(flag) + " of " + std::to_string(limit));
  }
}

void check_names(const RunSpec& spec, const Limits& limits) {
  if (spec.name.empty()) {
    throw Refusal(Cause::invalid_input, "a run needs a name");
  }
  const std::string place = run_place(spec.name) + ": ";
  check_limit(place + "the name's length in bytes", spec.name.size(), "--max-name-length",
              limits.name_length);
  if (has_control_character(spec.name)) {
    throw Refusal(Cause::invalid_input, place + "the name holds a control character");
  }
  const auto check_name = [&](const std::string& kind, const std::string& name) {
    if (name.size() > limits.name_length) {
      check_limit(place + "the length in bytes of " + kind + " name '" + printable(name, 40) + "'",
                  name.size(), "--max-name-length", limits.name_length);
    }
  };
  for (const std::string& name : spec.parameter_names) {
    check_name("parameter", name);
  }
  for (const std::string& name : spec.quantity_names) {
    check_name("quantity", name);
  }
  for (const McseTarget& target : spec.settings.target_mcse) {
    check_name("target", target.name);
  }
}

}  // namespace

std::map<std::string, std::uint64_t> limits_by_flag(const Limits& limits) {
  return {{"max-dimension", limits.dimension},
          {"max-chains", limits.chains},
          {"max-runs", limits.runs},
          {"max-streams", limits.streams},
          {"max-name-length", limits.name_length},
          {"max-message-size", limits.message_size},
          {"max-memory", limits.memory},
          {"max-disk", limits.disk}};
}

void check_new_run(const RunSpec& spec, const Limits& limits) {
  check_names(spec, limits);
  const std::string place = run_place(spec.name) + ": ";
  check_limit(place + "the dimension", spec.dimension, "--max-dimension", limits.dimension);
  check_limit(place + "the number of quantities", spec.quantity_names.size(), "--max-dimension",
              limits.dimension);
  check_limit(place + "the number of chains", spec.chains, "--max-chains", limits.chains);
  core::check_spec(spec);
  check_limit(place + "the size in bytes of one draw", most_draw_bytes(spec), "--max-message-size",
              limits.message_size);
}

void check_message_size(std::uint64_t bytes, const Limits& limits) {
  check_limit("the message's size in bytes", bytes, "--max-message-size", limits.message_size);
}

}  // namespace ksdmon::server
