#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <ksdmon/client.h>

#include <cmath>
#include <future>
#include <mutex>
#include <numeric>
#include <thread>

#include "proto/wire/convert.h"
#include "tests/client/fake_server.h"

namespace ksdmon {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

bool eventually(const auto& condition) {
  for (int attempt = 0; attempt < 30'000 && !condition(); ++attempt) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return condition();
}

// Draw number i is at position i, so the server's copy shows any loss, repeat or swap.
void push_numbered(Chain chain, int first, int end) {
  for (int draw = first; draw < end; ++draw) {
    chain.push(draw, -draw);
  }
}

std::vector<double> numbers_below(std::size_t end) {
  std::vector<double> numbers(end);
  std::iota(numbers.begin(), numbers.end(), 0.0);
  return numbers;
}

class RunTest : public ::testing::Test {
 protected:
  ksdmon::Run open(RunOptions options = {}) {
    options.on_warning = [this](const std::string& warning) {
      const std::scoped_lock lock(mutex_);
      warnings_.push_back(warning);
    };
    access.server = server.address();
    return Client(access).open_run(spec, options);
  }

  std::vector<std::string> warnings() {
    const std::scoped_lock lock(mutex_);
    return warnings_;
  }

  template <typename Value = double>
  std::vector<Value> stored(std::uint32_t chain,
                            std::vector<Value> DrawBatch::* array = &DrawBatch::positions) const {
    std::vector<Value> values;
    for (const v1::DrawBatch& message : server.batches(chain)) {
      const DrawBatch batch = wire::from_wire(message);
      values.insert(values.end(), (batch.*array).begin(), (batch.*array).end());
    }
    return values;
  }

  void TearDown() override { EXPECT_EQ(server.violations, 0); }

  testing::FakeServer server;
  ClientOptions access{.timeout = Seconds(60)};
  RunSpec spec{.name = "run", .dimension = 1, .chains = 2};

 private:
  std::mutex mutex_;
  std::vector<std::string> warnings_;
};

TEST_F(RunTest, EveryDrawArrivesOnceThroughCutsSmallCreditAndSmallMessages) {
  server.cut_every = 25;
  server.credit = 70;
  server.max_message_bytes = 1000;
  ksdmon::Run run = open();
  {
    const std::jthread other(push_numbered, run.chain(1), 0, 3000);
    push_numbered(run.chain(0), 0, 10'000);
  }
  EXPECT_EQ(run.finish().value().draws, 13'000);
  EXPECT_EQ(stored(0), numbers_below(10'000));
  EXPECT_EQ(stored(1), numbers_below(3000));
  EXPECT_THAT(warnings(), IsEmpty());
}

TEST_F(RunTest, AResetStreamIsNoRefusal) {
  server.cut_every = 1;
  server.cut_by_reset = true;
  server.credit = 4;
  push_numbered(open().chain(0), 0, 10);
  EXPECT_EQ(stored(0), numbers_below(10));
}

TEST_F(RunTest, ALoneDrawIsSentWithoutWaitingForMore) {
  ksdmon::Run run = open();
  for (int draw = 0; draw < 2; ++draw) {
    std::this_thread::sleep_for(Seconds(0.3));  // Long enough for the sender to fall asleep.
    push_numbered(run.chain(0), draw, draw + 1);
    EXPECT_TRUE(eventually([&] { return server.length(0) == draw + 1U; }));
  }
}

TEST_F(RunTest, TheDestructorDeliversWhatIsLeft) {
  push_numbered(open().chain(0), 0, 10);
  EXPECT_EQ(stored(0), numbers_below(10));
}

TEST_F(RunTest, StreamsCarryTheEncodedNameAndTheToken) {
  spec.name = "a b/é";
  access.token = " secret\r\n";
  push_numbered(open().chain(0), 0, 1);
  EXPECT_EQ(server.header("ksdmon-run"), "a%20b%2F%C3%A9");
  EXPECT_EQ(server.header("authorization"), "Bearer secret");
}

TEST_F(RunTest, OnStopFiresOnceForEachChainOnItsOwnThread) {
  server.stop_at = 5;
  ksdmon::Run run = open();
  std::vector<std::string> reasons;
  const auto record = [&, own = std::this_thread::get_id()](const Outcome& stop) {
    EXPECT_EQ(std::this_thread::get_id(), own);
    reasons.push_back(stop.reason);
  };
  run.chain(0).on_stop(record);
  EXPECT_FALSE(run.chain(0).should_stop());
  push_numbered(run.chain(0), 0, 5);
  ASSERT_TRUE(eventually([&] { return run.chain(0).should_stop(); }));
  push_numbered(run.chain(0), 5, 8);
  EXPECT_THAT(reasons, ElementsAre("too wide"));

  run.chain(1).on_stop(record);
  push_numbered(run.chain(1), 0, 2);
  EXPECT_THAT(reasons, ElementsAre("too wide", "too wide"));
  EXPECT_EQ(run.stop().value().verdict, Verdict::biased);
  EXPECT_EQ(run.finish().value().draws, 10);
}

TEST_F(RunTest, ExtrasStayWithTheirDraws) {
  spec.settings = {.diffusion = Diffusion::supplied, .diffusion_shape = DiffusionShape::scalar};
  server.down = true;  // So that the batches do not depend on timing.
  ksdmon::Run run = open();
  Chain chain = run.chain(0);
  chain.push(0, 0, {.diffusion = 10, .diffusion_divergence = 20});
  chain.push(1, 0, {.weight = 0, .divergent = true, .diffusion = 11, .diffusion_divergence = 21});
  chain.push(2, 0, {.diffusion = 12, .diffusion_divergence = 22});
  chain.push({.count = 2,
              .positions = {3, 4},
              .scores = {0, 0},
              .log_weights = {900, -HUGE_VAL},
              .diffusion = {13, 14},
              .diffusion_divergence = {23, 24}});
  server.down = false;
  ASSERT_TRUE(run.finish());
  EXPECT_THAT(stored(0, &DrawBatch::weights), ElementsAre(1, 0, 1));
  EXPECT_THAT(stored(0, &DrawBatch::log_weights), ElementsAre(900, -INFINITY));
  EXPECT_THAT(stored(0, &DrawBatch::divergent), ElementsAre(0, 1, 0));
  EXPECT_THAT(stored(0, &DrawBatch::diffusion), ElementsAre(10, 11, 12, 13, 14));
  EXPECT_THAT(stored(0, &DrawBatch::diffusion_divergence), ElementsAre(20, 21, 22, 23, 24));
}

TEST_F(RunTest, AFullBufferDetachesWithOneWarning) {
  server.credit = 0;
  ksdmon::Run run = open({.buffer_bytes = 2000});
  push_numbered(run.chain(0), 0, 500);
  push_numbered(run.chain(1), 0, 500);
  EXPECT_FALSE(run.chain(0).should_stop());
  EXPECT_FALSE(run.finish());
  EXPECT_EQ(run.error().value().kind(), Error::Kind::limit);
  EXPECT_THAT(warnings(), ElementsAre(AllOf(HasSubstr("'run'"), HasSubstr("2000 bytes is full"))));
}

TEST_F(RunTest, AFullBufferBlocksIfAsked) {
  server.credit = 0;
  ksdmon::Run run = open({.buffer_bytes = 2000, .when_full = WhenFull::block});
  auto pushed = std::async(std::launch::async, push_numbered, run.chain(0), 0, 1000);
  EXPECT_EQ(pushed.wait_for(Seconds(0.2)), std::future_status::timeout);
  server.credit = 50;
  pushed.get();
  EXPECT_TRUE(run.finish());
  EXPECT_EQ(stored(0), numbers_below(1000));
  EXPECT_THAT(warnings(), IsEmpty());
}

TEST_F(RunTest, AnOutageWarnsOnceThoughTheBufferThenFills) {
  server.down = true;
  access.timeout = Seconds(0.1);
  ksdmon::Run run = open({.buffer_bytes = 2000});
  ASSERT_TRUE(eventually([&] { return !warnings().empty(); }));
  EXPECT_FALSE(run.error());
  push_numbered(run.chain(0), 0, 500);
  EXPECT_TRUE(run.error());
  EXPECT_THAT(warnings(), ElementsAre(HasSubstr(server.address())));
}

TEST_F(RunTest, FinishGivesUpOnAServerThatAnswersButNeverTakesDraws) {
  server.credit = 0;
  ksdmon::Run run = open({.finish_timeout = Seconds(0.3)});
  push_numbered(run.chain(0), 0, 5);
  EXPECT_FALSE(run.finish());
  EXPECT_THAT(warnings(), ElementsAre(HasSubstr("did not take all draws")));
}

TEST_F(RunTest, FinishOutwaitsTheTimeoutWhileTheServerIsAlive) {
  server.credit = 0;
  access.timeout = Seconds(3);
  ksdmon::Run run = open();
  push_numbered(run.chain(0), 0, 5);
  auto finished = std::async(std::launch::async, &ksdmon::Run::finish, &run);
  EXPECT_EQ(finished.wait_for(Seconds(3.5)), std::future_status::timeout);
  server.credit = 5;
  EXPECT_EQ(finished.get().value().draws, 5);
}

TEST_F(RunTest, FinishNeedNotWaitForTheSums) {
  server.counts = false;
  ksdmon::Run run = open({.finish_timeout = Seconds::max(), .wait_for_sums = false});
  push_numbered(run.chain(0), 0, 50);
  EXPECT_EQ(run.finish().value().backlog, 50);
  EXPECT_EQ(stored(0), numbers_below(50));
  EXPECT_THAT(warnings(), IsEmpty());
}

TEST_F(RunTest, FinishTellsItsProgressWhileItWaitsForTheSums) {
  server.counts = false;
  const auto count_once_told = [this](std::uint64_t counted, std::uint64_t total) {
    server.counts = server.counts || (counted == 0 && total == 50);
  };
  ksdmon::Run run = open({.on_progress = count_once_told});
  push_numbered(run.chain(0), 0, 50);
  EXPECT_EQ(run.finish().value().draws, 50);
}

TEST_F(RunTest, TheDrawsBeforeARefusedOneStand) {
  ksdmon::Run run = open();
  push_numbered(run.chain(0), 0, 100);
  run.chain(0).push(100, NAN);
  push_numbered(run.chain(0), 101, 200);
  EXPECT_FALSE(run.finish());
  EXPECT_EQ(stored(0), numbers_below(100));
  EXPECT_THAT(warnings(), ElementsAre(HasSubstr("a score is NaN")));
}

TEST_F(RunTest, MisuseLosesTheChainAndNamesItsPlace) {
  const auto warning_after = [&](const auto& misuse) {
    ksdmon::Run run = open();
    push_numbered(run.chain(1), 0, 3);
    misuse(run);
    EXPECT_EQ(run.error().value().kind(), Error::Kind::invalid);
    return warnings().back();
  };
  server.down = true;
  EXPECT_THAT(warning_after([](ksdmon::Run& run) { run.chain(1).push({1, 2}, 1); }),
              HasSubstr("chain 1, draw 3: the position has length 2"));
  EXPECT_THAT(warning_after([](ksdmon::Run& run) { run.chain(1).push(1, 1, {.diffusion = 1}); }),
              HasSubstr("the diffusion has length 1"));
  EXPECT_THAT(warning_after([](ksdmon::Run& run) {
                run.chain(1).push({.count = 1, .positions = {1}, .scores = {1}, .weights = {1, 1}});
              }),
              HasSubstr("weights has length 2"));
  EXPECT_THAT(warning_after([](ksdmon::Run& run) {
                run.chain(1).push(1, 1, {.weight = 1, .log_weight = 0});
              }),
              HasSubstr("both a weight and a log-weight"));
  EXPECT_THAT(warning_after([](ksdmon::Run& run) { run.chain(2).push(1, 1); }),
              HasSubstr("there is no chain 2"));
  EXPECT_THAT(warning_after([](ksdmon::Run& run) {
                run.chain(1).close();
                run.chain(1).push(1, 1);
              }),
              HasSubstr("after close()"));
  EXPECT_EQ(warnings().size(), 6);
}

TEST_F(RunTest, ASecondSamplerIsNotStoppedByTheFirstOnesVerdict) {
  server.stop_at = 5;
  push_numbered(open().chain(0), 0, 10);
  ksdmon::Run again = open();
  push_numbered(again.chain(0), 100, 120);
  EXPECT_FALSE(again.finish());
  EXPECT_FALSE(again.chain(0).should_stop());
  EXPECT_EQ(stored(0), numbers_below(10));
  EXPECT_THAT(warnings(), ElementsAre(HasSubstr("10 draws of chain 0 from another sampler")));
}

TEST_F(RunTest, AResumedChainSkipsWhatIsStoredAndLeavesNoGap) {
  push_numbered(open().chain(0), 0, 10);
  push_numbered(open().resume_chain(0, 6), 6, 20);
  push_numbered(open().resume_chain(0, 2), 2, 4);
  EXPECT_THAT(warnings(), IsEmpty());
  push_numbered(open().resume_chain(0, 21), 21, 30);
  EXPECT_THAT(warnings(), ElementsAre(HasSubstr("would leave a gap")));
  EXPECT_EQ(stored(0), numbers_below(20));
}

TEST_F(RunTest, AWatchEndsWhenAskedFromWithinOrWithout) {
  const Client client({.server = server.address()});
  std::vector<std::uint64_t> seen;
  client.watch_run("run", [&](const Report& report) {
    seen.push_back(report.draws);
    return report.draws < 2;
  });
  EXPECT_THAT(seen, ElementsAre(1, 2));

  std::atomic<int> reports = 0;
  const std::jthread watcher([&](const std::stop_token& stop) {
    client.watch_run("run", [&](const Report& /*report*/) { return ++reports > 0; }, stop);
  });
  EXPECT_TRUE(eventually([&] { return reports == 2; }));
}

}  // namespace
}  // namespace ksdmon
