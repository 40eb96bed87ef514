// The engine with many threads at work.
#include <future>

#include "tests/server/engine_rig.h"

namespace ksdmon::server {
namespace {

TEST(Engine, ConcurrentChainsGiveWhatTheCoreGivesAlone) {
  const core::Chains chains = core::normal_chains(4, 700, 2);
  const Report alone = core::evaluate(chains);
  EngineRig rig;
  {
    std::array<std::jthread, 8> senders;
    for (std::size_t i = 0; i < senders.size(); ++i) {
      senders.at(i) = std::jthread([&, i] {
        Sender sender(rig.create(i < 4 ? "a" : "b", 4), i % 4);
        sender.send(chains[i % 4], 1 + (i * i));
        EXPECT_EQ(sender.finish().chains[i % 4].draws, 700);
      });
    }
  }
  for (const char* name : {"a", "b"}) {
    const Report report = rig.engine.find(name)->snapshot().report();
    EXPECT_EQ(report.draws, 2800);
    EXPECT_CLOSE(*report.ksd, *alone.ksd, 1e-10);
    EXPECT_EQ(report.verdict, Verdict::converged);
    EXPECT_EQ(report.decided_at, alone.decided_at);
  }
}

TEST(Engine, AThousandChainsAtOnceAllFinish) {
  EngineRig rig;
  const auto run = rig.create("wide", 1024);
  std::deque<Sender> senders;
  for (unsigned chain = 0; chain < 1024; ++chain) {
    senders.emplace_back(run, chain).send(core::normal_draws(2, 2, chain), 1);
  }
  for (Sender& sender : senders) {
    sender.finish();
  }
  EXPECT_EQ(run->snapshot().report().draws, 2048);
}

TEST(Engine, AChainAloneGetsCreditPastItsFirstWindow) {
  EngineRig rig;
  Sender sender(rig.create("one by one", 4096), 9);
  const std::uint64_t window = sender.poll().credit_until;
  sender.send(core::normal_draws(3 * window, 2, 1), 50);
  EXPECT_EQ(sender.finish().draws, 3 * window);
}

TEST(Engine, WhatArrivesDuringACommitSharesTheNextOne) {
  EngineRig rig;
  Sender first(rig.create("a"));
  Sender second(rig.create("b"));
  const DrawBatch draws = core::normal_draws(50, 2, 1);
  rig.storage.hold_if(FakeStorage::has_draws);
  first.send(core::slice(draws, 0, 1), 1);
  ASSERT_TRUE(eventually([&] { return rig.storage.holding.load(); }));
  first.send(draws, 1);
  second.send(draws, 1);
  EXPECT_EQ(first.poll().next_draw, 0) << "acknowledged before it was stored";
  rig.storage.hold_if(nullptr);
  EXPECT_EQ(first.finish().draws + second.finish().draws, 100);
  EXPECT_EQ(rig.storage.commits_with_draws, 2);
}

TEST(Engine, OneOfManyCreatorsCreates) {
  EngineRig rig;
  std::vector<std::future<Engine::Created>> creators(8);
  for (auto& creator : creators) {
    creator = std::async(std::launch::async, &Engine::create, &rig.engine, RunSpec{"same", 1});
  }
  EXPECT_EQ(std::ranges::count_if(creators, [](auto& creator) { return creator.get().is_new; }), 1);
  EXPECT_EQ(rig.storage.contents().size(), 1);
}

TEST(Engine, RacingCallsLeaveNothingBehind) {
  EngineRig rig;
  const DrawBatch draws = core::normal_draws(200, 2, 1);
  const std::vector<std::function<void(std::size_t)>> actions = {
      [&](std::size_t chain) { Sender(rig.create("r", 2), chain).send(draws, 30); },
      [&](std::size_t chain) { Sender(rig.create("r", 2), chain).finish(); },
      [&](std::size_t) { rig.engine.find("r")->stop(""); },
      [&](std::size_t) { rig.engine.remove("r"); },
      [&](std::size_t) {
        for (const RunSnapshot& run : rig.engine.list()) {
          EXPECT_LE(run.summary->report.draws, run.stored_draws);
        }
      }};
  const auto race = [&](unsigned seed) {
    std::mt19937 random(seed);
    for (int round = 0; round < 150; ++round) {
      try {
        actions[random() % actions.size()](random() % 2);
      } catch (const Refusal& refusal) {
        EXPECT_THAT(refusal.cause(), testing::AnyOf(Cause::unknown_run, Cause::displaced))
            << refusal.what();
      }
    }
  };
  {
    const std::array racers = {std::jthread(race, 1), std::jthread(race, 2), std::jthread(race, 3)};
  }
  rig.create("r", 2);
  rig.engine.remove("r");
  const Services& services = rig.engine.services();
  EXPECT_TRUE(eventually([&] { return services.memory.used() == 0; }));
  EXPECT_EQ(services.streams.used() + services.unstored_bytes.used(), 0);
  EXPECT_TRUE(rig.storage.contents().empty());
}

TEST(Engine, MemoryIsRefusedBeforeItIsTakenAndComesBack) {
  const RunSpec spec{"large", 100};
  const DrawBatch draws = core::normal_draws(2000, 100, 1);
  EngineRig rig({}, {.memory = core::memory_bound(spec, 200)});
  const auto run = rig.engine.create(spec).run;
  const std::uint64_t at_rest = rig.engine.services().memory.used();
  {
    Sender sender(run);
    sender.append(0, core::slice(draws, 0, 10));
    EXPECT_THAT([&] { sender.append(0, draws); }, is_refused(Cause::limit, "--max-memory"));
    EXPECT_EQ(sender.finish().draws, 10);
    EXPECT_GT(rig.engine.services().memory.used(), at_rest);
  }
  EXPECT_TRUE(eventually([&] { return rig.engine.services().memory.used() == at_rest; }));
  EXPECT_FALSE(run->snapshot().in_memory);
}

TEST(Engine, ClosingEndsStreamsAndRefusesChanges) {
  EngineRig rig;
  const auto run = rig.create("r");
  Sender sender(run);
  rig.engine.close();
  EXPECT_EQ(sender.poll().ended->cause(), Cause::shutting_down);
  EXPECT_THAT([&] { rig.create("late"); }, is_refused(Cause::shutting_down));
  EXPECT_THAT([&] { run->stop(""); }, is_refused(Cause::shutting_down));
}

}  // namespace
}  // namespace ksdmon::server
