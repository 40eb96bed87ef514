#include "server/engine/refusal.h"

#include <new>

#include "core/validation.h"
#include "server/engine/text.h"

namespace ksdmon::server {

Refusal current_refusal() {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return refusal;
  } catch (const core::InvalidInput& error) {
    return {Cause::invalid_input, error.what()};
  } catch (const std::bad_alloc&) {
    return {Cause::limit, "the server is out of memory; its --max-memory is more than it can get"};
  } catch (const std::exception& error) {
    return {Cause::internal, std::string("internal error: ") + error.what()};
  }
}

std::string run_place(std::string_view name) { return "run '" + printable(name, 256) + "'"; }

Refusal unknown_run(std::string_view name) {
  return {Cause::unknown_run, run_place(name) + " does not exist"};
}

Refusal shutting_down() { return {Cause::shutting_down, "the server is shutting down"}; }

Refusal disk_full() {
  return {Cause::disk, "the server's disk is full; delete old runs or free some space"};
}

}  // namespace ksdmon::server
