#pragma once

#include <functional>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "core/parallel/mutex.h"
#include "core/parallel/thread_pool.h"
#include "server/engine/inspection.h"

namespace ksdmon::server {

// Answers that take too long for an HTTP thread. They are computed one at a time, and the page asks
// until its own is there. Work that nobody asks for any more is given up. Thread-safe.
class SlowAnswers {
 public:
  using Compute = std::function<nlohmann::json(const InspectionProgress&)>;

  SlowAnswers() = default;
  ~SlowAnswers();
  SlowAnswers(const SlowAnswers&) = delete;
  SlowAnswers& operator=(const SlowAnswers&) = delete;

  // JSON text: {"pending": share}, and then once the result of `compute` or {"error": why}.
  std::string ask(const std::string& key, Compute compute);

 private:
  struct Job;

  Mutex mutex_;
  std::map<std::string, std::shared_ptr<Job>> jobs_ KSDMON_GUARDED_BY(mutex_);
  core::ThreadPool thread_{1};
};

}  // namespace ksdmon::server
