#include "server/rpc/requests.h"

#include <stdexcept>

#include "proto/wire/convert.h"
#include "server/engine/refusal.h"

namespace ksdmon::server {
namespace {

template <typename Message, typename Place>
auto decoded(const Message& message, std::size_t bytes, const Limits& limits, Place place) {
  try {
    check_message_size(bytes, limits);
    return wire::from_wire(message);
  } catch (const std::invalid_argument& error) {
    throw Refusal(Cause::invalid_input, error.what()).at(place());
  } catch (const Refusal& refusal) {
    throw refusal.at(place());
  }
}

}  // namespace

RunSpec spec_of(const v1::CreateRunRequest& request, const Limits& limits) {
  return decoded(request.spec(), request.ByteSizeLong(), limits,
                 [&] { return run_place(request.spec().name()); });
}

DrawBatch batch_of(const v1::StreamChainRequest& request, const RunSpec& spec, std::size_t chain,
                   const Limits& limits) {
  const auto place = [&] { return run_place(spec.name) + ", chain " + std::to_string(chain); };
  if (!request.has_batch()) {
    throw Refusal(Cause::invalid_input,
                  place() + ": after `open`, every message must be a `batch`");
  }
  return decoded(request.batch(), request.ByteSizeLong(), limits, [&] {
    return place() + ", draw " + std::to_string(request.batch().first_draw());
  });
}

}  // namespace ksdmon::server
