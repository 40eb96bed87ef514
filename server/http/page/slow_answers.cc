#include "server/http/page/slow_answers.h"

#include <atomic>
#include <chrono>
#include <exception>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/json/json.h"
#include "server/engine/periodic.h"
#include "server/engine/refusal.h"

namespace ksdmon::server {
namespace {

constexpr std::size_t most_slow_answers = 64;  // Under way, waiting, or not yet fetched.

HttpResponse note_for_page(const nlohmann::json& note) {
  return {"application/json", json_text(note)};
}

}  // namespace

struct SlowAnswers::Job {
  static constexpr std::chrono::seconds patience{5};

  [[nodiscard]] bool wanted() const { return Clock::now() < wanted_until.load(); }

  void run(const Compute& compute, ReaderMemory& memory, InspectionThreads& threads) {
    const auto progress = [&](double done_share) {
      threads.give_way();
      share = done_share;
      if (!wanted()) {
        throw Refusal(Cause::limit, "the work was given up, as the page had stopped asking");
      }
    };
    try {
      progress(0);
      auto loan = std::make_unique<Loan>(memory, Rank::bulk);
      std::string text = compute(*loan, progress);
      loan->resize(text.capacity(), "the answer");
      loan->wait_for_client();
      answer = {
          .content_type = "application/json", .body = std::move(text), .loan = std::move(loan)};
    } catch (const std::exception&) {
      answer = note_for_page({{"error", current_refusal().what()}});
    }
    done = true;
  }

  std::atomic<Clock::time_point> wanted_until{Clock::now() + patience};
  std::atomic<double> share = 0;
  HttpResponse answer;  // Is read only once `done`.
  std::atomic<bool> done = false;
};

SlowAnswers::SlowAnswers(ReaderMemory& memory)
    : memory_(memory),
      sweeper_(repeat_every(std::chrono::milliseconds(500), [this] { drop_unwanted(); })) {}

SlowAnswers::~SlowAnswers() {
  const Lock lock(mutex_);
  for (const auto& [key, job] : jobs_) {
    job->wanted_until = Clock::time_point();
  }
}

void SlowAnswers::drop_unwanted() {
  const Lock lock(mutex_);
  std::erase_if(jobs_, [](const auto& entry) {
    const Job& job = *entry.second;
    return job.done && (!job.wanted() || (job.answer.loan && job.answer.loan->is_recalled()));
  });
}

HttpResponse SlowAnswers::ask(const std::string& key, Compute compute) {
  const Lock lock(mutex_);
  auto found = jobs_.find(key);
  if (found == jobs_.end()) {
    if (jobs_.size() >= most_slow_answers) {
      return note_for_page({{"error", too_many_inspections().what()}});
    }
    found = jobs_.emplace(key, std::make_shared<Job>()).first;
    threads_.submit([this, job = found->second, work = std::move(compute)] {
      job->run(work, memory_, threads_);
    });
  }
  const std::shared_ptr<Job> job = found->second;
  if (job->done) {
    jobs_.erase(found);
    return std::move(job->answer);
  }
  job->wanted_until = Clock::now() + Job::patience;
  return note_for_page({{"pending", job->share.load()}});
}

}  // namespace ksdmon::server
