#include "server/http/page/slow_answers.h"

#include <atomic>
#include <chrono>
#include <exception>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/json/json.h"
#include "server/engine/refusal.h"

namespace ksdmon::server {

struct SlowAnswers::Job {
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds patience{5};

  [[nodiscard]] bool wanted() const { return Clock::now() < wanted_until.load(); }

  void run(const Compute& compute) {
    const auto progress = [this](double done_share) {
      share = done_share;
      if (!wanted()) {
        throw Refusal(Cause::limit, "the work was given up, as the page had stopped asking");
      }
    };
    try {
      progress(0);
      answer = json_text(compute(progress));
    } catch (const std::exception&) {
      answer = json_text({{"error", current_refusal().what()}});
    }
    done = true;
  }

  std::atomic<Clock::time_point> wanted_until{Clock::now() + patience};
  std::atomic<double> share = 0;
  std::string answer;  // Is read only once `done`.
  std::atomic<bool> done = false;
};

SlowAnswers::~SlowAnswers() {
  const Lock lock(mutex_);
  for (const auto& [key, job] : jobs_) {
    job->wanted_until = Job::Clock::time_point();
  }
}

std::string SlowAnswers::ask(const std::string& key, Compute compute) {
  const Lock lock(mutex_);
  std::erase_if(jobs_,
                [](const auto& entry) { return entry.second->done && !entry.second->wanted(); });
  auto found = jobs_.find(key);
  if (found == jobs_.end()) {
    if (jobs_.size() >= most_waiting_inspections) {
      return json_text({{"error", too_many_inspections().what()}});
    }
    found = jobs_.emplace(key, std::make_shared<Job>()).first;
    thread_.submit([job = found->second, work = std::move(compute)] { job->run(work); });
  }
  const std::shared_ptr<Job> job = found->second;
  if (job->done) {
    jobs_.erase(found);
    return std::move(job->answer);
  }
  job->wanted_until = Job::Clock::now() + Job::patience;
  return json_text({{"pending", job->share.load()}});
}

}  // namespace ksdmon::server
