#include "server/program/log.h"

#include <spdlog/async.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>
#include <chrono>
#include <nlohmann/json.hpp>
#include <thread>

namespace ksdmon::server {
namespace {

struct AsyncLog {
  AsyncLog() {
    logger->set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v)",
                        spdlog::pattern_time_type::utc);
  }

  std::shared_ptr<spdlog::details::thread_pool> queue =
      std::make_shared<spdlog::details::thread_pool>(/*q_max_items=*/4096, /*threads_n=*/1);
  std::shared_ptr<spdlog::logger> logger = std::make_shared<spdlog::async_logger>(
      "ksdmon", std::make_shared<spdlog::sinks::stderr_sink_st>(), queue,
      spdlog::async_overflow_policy::overrun_oldest);
};

// Never destroyed: gRPC's threads may log during exit, and a blocked writer could not be joined.
AsyncLog& async_log() {
  static auto* const log = new AsyncLog;
  return *log;
}

}  // namespace

void write_log(Level level, std::string_view event, const LogFields& fields) {
  nlohmann::ordered_json line = {{"event", event}};
  for (const auto& field : fields) {
    std::visit([&](const auto& value) { line[std::string(field.first)] = value; }, field.second);
  }
  // In ASCII, so that no user's text can steer a terminal.
  const std::string text = line.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
  constexpr std::array levels = {spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  // The pattern has opened the object.
  async_log().logger->log(levels.at(static_cast<std::size_t>(level)),
                          spdlog::string_view_t(text.data() + 1, text.size() - 1));
}

bool flush_log() {
  // The queue is empty only when this, which follows the last line, has been taken from it.
  async_log().logger->flush();
  const auto deadline = Clock::now() + std::chrono::seconds(2);
  while (async_log().queue->queue_size() > 0 && Clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return async_log().queue->queue_size() == 0;
}

}  // namespace ksdmon::server
