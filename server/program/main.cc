#include <cstdio>
#include <cstdlib>
#include <exception>
#include <optional>
#include <stdexcept>
#include <string>
#include <system_error>
#include <variant>

#include "server/http/http_server.h"
#include "server/program/log.h"
#include "server/program/options.h"
#include "server/program/process.h"
#include "server/rpc/library_logs.h"
#include "server/rpc/rpc_server.h"
#include "server/store/sqlite_store.h"

namespace ksdmon::server {
namespace {

void check_exposure(const char* flag, const Address& address, const Access& access,
                    const Options& options) {
  if (address.is_loopback()) {
    return;
  }
  const std::string place = std::string(flag) + " " + address.text() + " is beyond loopback";
  if (!access.authenticates() && !options.allow_unauthenticated) {
    throw std::invalid_argument(
        place +
        ", and anyone could use it: give --token-file or --tls-client-ca, or "
        "else --allow-unauthenticated");
  }
  if (!access.authenticates() || !access.tls()) {
    const char* risk = access.authenticates() ? ", and without TLS tokens cross the network as text"
                                              : ", and has no authentication";
    write_log(Level::warning, "exposed", {{"message", place + risk}});
  }
}

Address address_of(const char* flag, const std::string& text) {
  try {
    return Address(text);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(std::string(flag) + ": " + error.what());
  }
}

Access access_of(const AccessFiles& files) {
  try {
    return Access(files);
  } catch (const std::runtime_error& error) {
    throw std::invalid_argument(error.what());
  }
}

// 2 for what only a person can mend, so that a supervisor does not try again for ever.
int exit_status(const std::exception& error) {
  const auto* refusal = dynamic_cast<const Refusal*>(&error);
  const auto* system = dynamic_cast<const std::system_error*>(&error);
  const bool lasting = dynamic_cast<const std::invalid_argument*>(&error) != nullptr ||
                       (refusal != nullptr && refusal->cause() == Cause::damaged_store) ||
                       (system != nullptr && system->code() == std::errc::permission_denied);
  return lasting ? 2 : 1;
}

void serve(const Options& options) {
  const Address rpc_address = address_of("--listen", options.listen);
  const Address http_address = address_of("--http", options.http);
  const Access access = access_of(options.access);
  check_exposure("--listen", rpc_address, access, options);
  check_exposure("--http", http_address, access, options);

  Telemetry telemetry(write_log);
  SqliteStore store(options.data_dir, !options.no_fsync);
  Engine engine(options.engine, store, telemetry);
  const bool any_host = access.authenticates() || access.tls() || options.allow_unauthenticated;
  const Listener listener(rpc_address);
  const Health health = [&] {
    const std::optional<Refusal> fault = engine.fault();
    return fault ? fault : listener.fault();
  };
  const HttpServer http(http_address, all_routes(engine), health, access, any_host, telemetry);
  const RpcServer rpc(listener, engine, access, health, http.address());

  write_log(Level::info, "started",
            {{"version", KSDMON_VERSION},
             {"grpc", listener.address()},
             {"http", http.address()},
             {"data_dir", options.data_dir},
             {"runs", std::uint64_t{engine.list().size()}}});
  std::printf("{\"grpc\":\"%s\",\"http\":\"%s\"}\n", listener.address().c_str(),
              http.address().c_str());
  std::fflush(stdout);
  write_log(Level::info, "exiting", {{"cause", wait_for_exit_request(options.exit_with_stdin)}});
}

int run_program(int argc, char** argv) {
  prepare_process();
  int status = 0;
  try {
    const std::variant<Options, int> parsed = parse_options(argc, argv);
    if (const int* early_status = std::get_if<int>(&parsed)) {
      return *early_status;
    }
    route_library_logs(write_log);
    serve(std::get<Options>(parsed));
  } catch (const std::exception& error) {
    write_log(Level::error, "failed", {{"message", error.what()}});
    status = exit_status(error);
  }
  if (!flush_log()) {
    std::_Exit(status);  // An ordinary exit would wait for standard error.
  }
  return status;
}

}  // namespace
}  // namespace ksdmon::server

int main(int argc, char** argv) {
  try {
    return ksdmon::server::run_program(argc, argv);
  } catch (const std::exception& error) {  // The log itself has failed.
    std::fprintf(stderr, "ksdmon-server: %s\n", error.what());
    return 1;
  }
}
