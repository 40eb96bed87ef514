#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <thread>

#include "core/parallel/mutex.h"
#include "server/engine/inspection.h"
#include "server/http/routes.h"

namespace ksdmon::server {

// Answers that take too long for an HTTP thread. They are computed side by side, and the page asks
// until its own is there. Work that nobody asks for any more is given up. Thread-safe.
class SlowAnswers {
 public:
  // Gives JSON text, and adds what it needs to the loan.
  using Compute = std::function<std::string(Loan&, const InspectionProgress&)>;

  explicit SlowAnswers(ReaderMemory& memory);
  ~SlowAnswers();
  SlowAnswers(const SlowAnswers&) = delete;
  SlowAnswers& operator=(const SlowAnswers&) = delete;

  // {"pending": share}, and then once the result of `compute` or {"error": why}.
  HttpResponse ask(const std::string& key, Compute compute);

 private:
  struct Job;

  void drop_unwanted();

  ReaderMemory& memory_;
  Mutex mutex_;
  std::map<std::string, std::shared_ptr<Job>> jobs_ KSDMON_GUARDED_BY(mutex_);
  InspectionThreads threads_{8};
  std::jthread sweeper_;
};

}  // namespace ksdmon::server
