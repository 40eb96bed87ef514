// The client library: include this header, and link ksdmon::client.
#pragma once

#include <ksdmon/names.h>
#include <ksdmon/run.h>
#include <ksdmon/settings.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

namespace ksdmon {

namespace client {
class Connection;
}  // namespace client

// An empty string takes its value from the environment variable named beside it.
struct ClientOptions {
  std::string server{};      // KSDMON_SERVER, or else 127.0.0.1:50051.
  std::string token{};       // KSDMON_TOKEN
  std::string token_file{};  // KSDMON_TOKEN_FILE
  bool tls = false;          // With the system's authorities. Each file below implies TLS too.
  std::string tls_ca{};      // KSDMON_TLS_CA: the authority that signed the server's certificate.
  std::string tls_cert{};    // KSDMON_TLS_CERT: this client's certificate.
  std::string tls_key{};     // KSDMON_TLS_KEY

  // A server that is silent for this long counts as gone.
  Seconds timeout{10};

  // KSDMON_CONNECTION, unless `server` is set: the file of `ksdmon-server --connection`. It gives
  // the address, the token and the authority, in place of the other variables.
  std::string connection{};
};

struct RunInfo {
  RunSpec spec;
  Report report;
  std::vector<HistoryPoint> history;  // From get_run() only.
  std::string incarnation;            // Tells this run from any other of the same name.
  std::chrono::system_clock::time_point created;
  std::chrono::system_clock::time_point updated;  // When the last draw arrived.
  std::size_t open_streams = 0;
};

struct ServerInfo {
  std::string version;
  std::string simd_target;
  std::size_t threads = 0;
  std::string http_address;
  std::map<std::string, std::uint64_t> limits;  // By the name of the server's flag.
};

// The way to one server. Thread-safe, and cheap to copy.
class Client {
 public:
  // Does not connect yet. Throws Error if a token or a file is unusable.
  explicit Client(const ClientOptions& options = {});

  // Returns at once, whether or not the server is there, and creates the run in the background.
  [[nodiscard]] Run open_run(RunSpec spec, RunOptions options = {}) const;

  // The calls below wait for the server, and throw Error.

  // Call it before open_run() to hear of an absent server or of bad settings before sampling.
  // False if the run was there already, with the same spec.
  bool create_run(const RunSpec& spec) const;

  [[nodiscard]] RunInfo get_run(const std::string& name) const;

  // In order of name, without parameter names and without reports of chains.
  [[nodiscard]] std::vector<RunInfo> list_runs() const;

  // Gives the current report and then newer ones, until `on_report` returns false or `stop` asks.
  void watch_run(const std::string& name, const std::function<bool(const Report&)>& on_report,
                 const std::stop_token& stop = {}) const;

  // The note is shown to the samplers. An earlier verdict or stop stands.
  Report stop_run(const std::string& name, const std::string& note = {}) const;

  void delete_run(const std::string& name) const;

  // Gives the stored draws in order, chain after chain.
  using DrawReader =
      std::function<void(std::size_t chain, std::uint64_t first_draw, const DrawBatch& draws)>;
  void read_draws(const std::string& name, const DrawReader& on_draws) const;

  // Every check of every parameter, on the kept draws. The server computes it on request.
  [[nodiscard]] std::vector<ParameterRow> parameters(const std::string& name) const;

  [[nodiscard]] ServerInfo server_info() const;

  // The server's HOST:PORT, and whether TLS is used, once the environment has had its say.
  [[nodiscard]] const std::string& address() const;
  [[nodiscard]] bool uses_tls() const;
  // The live page's URL, if a connection file has told it.
  [[nodiscard]] const std::string& page() const;

 private:
  std::shared_ptr<client::Connection> connection_;
};

}  // namespace ksdmon
