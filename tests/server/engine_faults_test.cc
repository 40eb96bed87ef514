// The engine when the disk is slow or fails, and when the process dies.
#include "tests/server/engine_rig.h"

namespace ksdmon::server {
namespace {

bool has_stopped(const ChainProgress& progress) {
  return progress.run.summary->report.stop_cause != StopCause::none;
}

TEST(EngineFaults, ADecisionIsStoredBeforeAnyoneSeesIt) {
  EngineRig rig;
  const auto run = rig.create("r", 1, {.target_ess = 50});
  Sender sender(run);
  rig.storage.hold_if(FakeStorage::has_decision);
  sender.send(core::normal_draws(500, 2, 1), 500);
  ASSERT_TRUE(eventually([&] { return rig.storage.holding.load(); }));
  EXPECT_EQ(run->snapshot().report().verdict, Verdict::running);
  EXPECT_FALSE(has_stopped(sender.poll()));
  rig.storage.hold_if(nullptr);
  EXPECT_EQ(sender.wait_until(has_stopped).run.report().verdict, Verdict::converged);
}

TEST(EngineFaults, ADecisionThatCannotBeStoredWaitsForTheDisk) {
  EngineRig rig;
  const auto run = rig.create("r");
  rig.storage.fail_if(FakeStorage::has_decision);
  EXPECT_THAT([&] { run->stop("now"); }, is_refused(Cause::disk, "run 'r'"));
  EXPECT_EQ(run->snapshot().report().verdict, Verdict::running);
  rig.storage.fail_if(nullptr);
  EXPECT_TRUE(eventually([&] { return run->snapshot().report().verdict == Verdict::stopped; }));
}

TEST(EngineFaults, AFailedWriteDropsOnlyUnacknowledgedDrawsOfItsOwnRun) {
  EngineRig rig;
  const DrawBatch draws = core::normal_draws(90, 2, 1);
  const auto run = rig.create("unlucky");
  Sender sender(run);
  Sender neighbour(rig.create("neighbour"));
  sender.send(core::slice(draws, 0, 30), 30);
  sender.wait_until(&ChainProgress::all_stored);

  // The two runs get into one commit, which fails.
  rig.storage.hold_if(FakeStorage::has_draws);
  neighbour.append(0, core::slice(draws, 0, 1));
  ASSERT_TRUE(eventually([&] { return rig.storage.holding.load(); }));
  sender.send(draws, 10);
  neighbour.send(draws, 10);
  rig.storage.fail_if(
      [](const RunChanges& changes) { return changes.run->spec.name == "unlucky"; });
  rig.storage.hold_if(nullptr);

  const ChainProgress end = sender.wait_until([](const ChainProgress&) { return false; });
  EXPECT_THAT(end.ended->what(), testing::HasSubstr("chain 0: draw 30 was not stored"));
  EXPECT_EQ(end.next_draw, 30);
  const Report undisturbed = neighbour.finish();
  EXPECT_TRUE(eventually([&] { return run->snapshot().report().draws == 30; }));

  rig.storage.fail_if(nullptr);
  Sender again(run);
  again.send(draws, 25);
  EXPECT_CLOSE(*again.finish().ksd, *undisturbed.ksd, 1e-10);
}

TEST(EngineFaults, AFailedCreationOrRemovalChangesNothing) {
  EngineRig rig;
  rig.create("kept");
  rig.storage.fail_if([](const RunChanges&) { return true; });
  EXPECT_THAT([&] { rig.create("lost"); }, is_refused(Cause::disk));
  EXPECT_THAT([&] { rig.engine.remove("kept"); }, is_refused(Cause::disk));
  rig.storage.fail_if(nullptr);
  EXPECT_EQ(rig.engine.list().size(), 1);
  EXPECT_TRUE(rig.engine.create({"lost", 5}).is_new);
}

TEST(EngineFaults, SumsThatFailEndTheStreamsAndGetAnotherTry) {
  EngineRig rig;
  const auto run = rig.create("r");
  rig.storage.unreadable = true;
  Sender sender(run);
  sender.send(core::normal_draws(20, 2, 1), 20);
  EXPECT_EQ(sender.finish().backlog, 20);
  EXPECT_EQ(sender.poll().ended->cause(), Cause::damaged_store);
  rig.storage.unreadable = false;
  EXPECT_EQ(Sender(run).finish().draws, 20);
}

TEST(EngineFaults, ACrashAtAnyMomentTakesBackNothingThatWasShown) {
  const DrawBatch draws = core::normal_draws(700, 2, 1);
  const Settings settings{.target_ess = 100};
  const Report undisturbed = core::evaluate({draws}, settings);
  ASSERT_EQ(undisturbed.verdict, Verdict::converged);

  std::mt19937 random(1);
  FakeStorage::Contents disk;
  std::optional<RunSnapshot> shown;
  for (std::size_t sent = 20; sent <= draws.count; sent += 20) {
    EngineRig rig(disk);
    const auto run = rig.create("r", 1, settings);
    if (shown) {
      const RunSnapshot now = run->snapshot();
      EXPECT_GE(now.stored_draws, shown->stored_draws);
      EXPECT_TRUE(shown->report().verdict == Verdict::running ||
                  Outcome(now.report()) == Outcome(shown->report()));
      EXPECT_EQ(std::ranges::mismatch(shown->history(), now.history()).in1, shown->history().end());
    }
    Sender sender(run);
    sender.send(core::slice(draws, 0, sent), 7);
    if (random() % 2 == 0) {
      sender.finish();
    }
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 5000));
    shown = run->snapshot();
    disk = rig.storage.contents();
  }
  EngineRig rig(disk);
  Sender sender(rig.engine.find("r"));
  sender.send(draws, 100);
  const Report report = sender.finish();
  EXPECT_EQ(report.draws, draws.count);
  EXPECT_CLOSE(*report.ksd, *undisturbed.ksd, 1e-10);
  EXPECT_EQ(report.decided_at, undisturbed.decided_at);
}

TEST(EngineFaults, AFinalReportIsStoredBeforeItIsGiven) {
  EngineRig rig;
  const auto run = rig.create("r");
  const DrawBatch draws = core::normal_draws(300, 2, 1);
  for (std::size_t count = 290; count <= draws.count; ++count) {  // Mostly without new history.
    Sender sender(run);
    sender.send(core::slice(draws, 0, count), 100);
    EXPECT_EQ(sender.finish().draws, count);
    EXPECT_EQ(rig.storage.contents().begin()->second.run.summary->report.draws, count);
  }
}

TEST(EngineFaults, AFinalReportComesEvenIfItCannotBeStored) {
  EngineRig rig;
  Sender sender(rig.create("r"));
  rig.storage.fail_if([](const RunChanges& changes) { return changes.summary != nullptr; });
  sender.append(0, core::normal_draws(20, 2, 1));
  EXPECT_EQ(sender.finish().draws, 20);
  EXPECT_TRUE(sender.poll().complete);
}

TEST(EngineFaults, AfterARestartTheSumsCatchUpUnaskedAndAStopStands) {
  EngineRig before;
  before.create("r", 1, {.target_ess = 50})->stop("by hand");
  FakeStorage::Contents disk = before.storage.contents();
  disk.begin()->second.draws.append(0, core::normal_draws(500, 2, 1));
  disk.begin()->second.checkpoint = "of another release";

  const EngineRig rig(disk);
  const auto run = rig.engine.find("r");
  ASSERT_TRUE(eventually([&] { return run->snapshot().report().draws == 500; }));
  EXPECT_EQ(run->snapshot().report().verdict, Verdict::stopped);
}

TEST(EngineFaults, ARestartGoesOnFromTheCheckpoint) {
  // The checkpoint is of other draws, so the KSD tells whether the sums came from it.
  const RunSpec spec{.name = "r", .dimension = 2, .settings = {.scale = Scale::none}};
  core::Rig other(spec);
  other.push(0, core::normal_draws(100, 2, 2));
  const double ksd = *other.report().ksd;

  EngineRig before;
  before.engine.create(spec);
  FakeStorage::Contents disk = before.storage.contents();
  disk.begin()->second.draws.append(0, core::normal_draws(100, 2, 1));
  disk.begin()->second.checkpoint = other.monitor.checkpoint().joined();
  const EngineRig rig(disk);
  EXPECT_EQ(Sender(rig.engine.find("r")).finish().ksd, ksd);
}

TEST(EngineFaults, ACheckpointThatThrowsIsIgnored) {
  EngineRig rig;
  rig.storage.checkpoint_unreadable = true;
  Sender sender(rig.create("r"));
  sender.send(core::normal_draws(100, 2, 1), 100);
  EXPECT_EQ(sender.finish().draws, 100);
  EXPECT_FALSE(sender.poll().ended);
}

TEST(EngineFaults, SumsThatKeepFailingAreTriedWithoutTheirCheckpoint) {
  EngineRig rig;
  const auto run = rig.create("r");
  rig.storage.unreadable = true;
  for (int attempt = 0; attempt < 2; ++attempt) {
    Sender sender(run);
    if (attempt == 0) {
      sender.append(0, core::normal_draws(20, 2, 1));
    }
    EXPECT_TRUE(sender.wait_until([](const ChainProgress&) { return false; }).ended);
  }
  rig.storage.unreadable = false;
  EXPECT_EQ(Sender(run).finish().draws, 20);
  EXPECT_EQ(rig.storage.checkpoint_reads, 2);
}

TEST(EngineFaults, LongWorkIsCheckpointedWhileItGoesOn) {
  EngineRig rig;
  Sender sender(
      rig.create("slow", 1, {.base = BaseKernel::matern, .matern_nu = 1.7, .exact_draws = 0}));
  sender.append(0, core::normal_draws(200'000, 2, 1));
  EXPECT_TRUE(eventually([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    return !rig.storage.contents().begin()->second.checkpoint.empty();
  }));
  EXPECT_GT(sender.poll().run.backlog(), 0);
}

}  // namespace
}  // namespace ksdmon::server
